import pytest

from evaluation.studies.recruiting import link, open_link
from tests.evaluation.builders import launched_study
from tests.evaluation.studies.pages.forms import path, press, words
from tests.evaluation.studies.work import rate

pytestmark = pytest.mark.django_db


@pytest.fixture
def study(researcher):
    return launched_study(owner=researcher)


@pytest.fixture
def recruit(signed_in, study):
    return signed_in.get(f"/studies/{study.pk}/annotators/")


def test_the_links_that_are_lacking_are_one_press_away_and_can_be_revoked(recruit, study):
    page = press(recruit, "Make links")
    first, second = study.annotators.order_by("number")
    assert "Made links for A001 to A002" in words(page) and link(first) in words(page)
    page = press(page, "Revoke")
    assert path(page) == path(recruit)
    assert link(first) not in page.text and link(second) in page.text


def test_ratings_are_raised_but_not_lowered(recruit, study):
    assert "can only go up" in words(press(recruit, "Raise", {"ratings_per_response": 1}))
    press(recruit, "Raise", {"ratings_per_response": 3})
    assert study.assignments.count() == 9


def test_the_open_link_is_turned_on_only_with_sound_settings(recruit, study):
    refused = press(recruit, "Save", {"enabled": "on", "completion_url": "javascript:alert(1)"})
    study.refresh_from_db()
    assert "Enter a valid URL" in words(refused) and not study.open_token
    page = press(refused, "Save", {"completion_url": "https://panel.example/done", "id_parameter": "pid"})
    study.refresh_from_db()
    assert f"{open_link(study)}The panel adds ?pid=" in words(page)
    assert study.completion_url == "https://panel.example/done"


def test_the_lists_name_people_until_their_identities_are_erased(signed_in, recruit, study):
    page = press(recruit, "Make links", {"names": "Ada\r\nBo\r\n", "count": ""})
    rate(study.annotators.get(identity="Ada"))
    files = [f"/studies/{study.pk}/{name}.csv" for name in ("links", "payment")]
    assert all(b"A001,Ada," in signed_in.get(file).getvalue() for file in files)
    press(page, "Erase 2 identities")
    assert all(b"A001,," in signed_in.get(file).getvalue() for file in files)
