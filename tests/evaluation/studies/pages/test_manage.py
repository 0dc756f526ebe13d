from datetime import timedelta

import pytest
from django.test import Client

from evaluation.models import Study
from evaluation.studies.recruiting import invite
from tests.evaluation.builders import launched_study
from tests.evaluation.studies.pages.forms import path, press, words
from tests.evaluation.studies.work import rate, rated_study

pytestmark = pytest.mark.django_db


def test_a_study_is_paused_resumed_closed_and_reopened(signed_in, researcher):
    page = signed_in.get(f"/studies/{launched_study(owner=researcher).pk}/")
    for button, state in [("Pause", "paused"), ("Resume", "open"), ("Close study", "closed"), ("Reopen", "open")]:
        page = press(page, button)
        assert Study.objects.get().state == state
        assert ("Annotators get no work" in words(page)) == (state != "open")


def test_name_and_workload_change_while_it_runs(signed_in, researcher):
    page = signed_in.get(f"/studies/{launched_study(owner=researcher).pk}/settings/")
    press(page, "Save", {"name": "main", "quota": 2, "lease": 5})
    assert Study.objects.values_list("name", "quota", "lease").get() == ("main", 2, timedelta(minutes=5))


def test_deleting_ratings_takes_the_studys_name(signed_in, researcher):
    page = press(signed_in.get(f"/studies/{rated_study(owner=researcher).pk}/settings/"), "Delete this study")
    assert "holds 36 ratings" in words(page) and Study.objects.exists()
    assert path(press(page, "Delete this study", {"confirmation": "pilot"})) == "/studies/"
    assert not Study.objects.exists()


def test_a_rating_given_after_the_page_was_opened_is_not_deleted_unasked(signed_in, researcher):
    study = launched_study(owner=researcher)
    page = signed_in.get(f"/studies/{study.pk}/settings/")
    rate(*invite(study, 1), screens=1)
    assert "holds 6 ratings" in words(press(page, "Delete this study"))


def test_a_colleague_may_run_a_shared_study_but_not_share_or_delete_it(signed_in, researcher, outsider):
    study, colleague = launched_study(owner=researcher), Client()
    colleague.force_login(outsider)
    address = f"/studies/{study.pk}/settings/"
    assert colleague.get(address).status_code == 404
    press(signed_in.get(address), "Save", {"usernames": "outsider"})
    page = colleague.get(address)
    assert "Delete this study" not in page.text
    press(page, "Pause")
    assert [colleague.post(address, {"form": form}).status_code for form in ("share", "delete")] == [404, 404]
    assert Study.objects.values_list("state", "shared_with").get() == ("paused", outsider.pk)
