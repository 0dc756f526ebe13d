import pytest

from evaluation.models import Assignment
from evaluation.studies.recruiting import invite
from tests.evaluation.builders import launched_study
from tests.evaluation.studies.pages.forms import press, words
from tests.evaluation.studies.work import attentive, counted, rate

pytestmark = pytest.mark.django_db


@pytest.fixture
def study(researcher):
    study = launched_study(5, owner=researcher, instructed_checks=1, degraded_controls=1)
    honest, careless, _ = invite(study, 3, ["Ada", "<b>Bo</b>"])
    rate(honest, attentive)
    rate(careless, 3, seconds=0.5)
    return study


def test_the_monitor_puts_flagged_people_first_with_their_figures(signed_in, study):
    page = words(signed_in.get(f"/studies/{study.pk}/"))
    flagged = "A002 <b>Bo</b> Failed an instructed check Implausibly fast Constant answers 5 0 0.5 s 0.00 – 0 of 1"
    assert page.index(flagged) < page.index("A001 Ada 5 0 5.0 s")
    for phrase in ("Done100%", "too few checks", "1 link not used yet", "Every response has all its ratings"):
        assert phrase in page


def test_a_study_that_nobody_has_begun_says_what_it_needs(signed_in, researcher):
    page = words(signed_in.get(f"/studies/{launched_study(owner=researcher).pk}/"))
    assert "Nobody has started yet" in page and "needs at least 2 more" in page


def test_exclusion_takes_a_reason_and_can_be_undone(signed_in, study):
    page = press(signed_in.get(f"/studies/{study.pk}/annotators/2/"), "Exclude A002")
    assert "This field is required" in words(page) and "A002" in counted(study)
    page = press(page, "Exclude A002", {"reason": "too fast"})
    assert "Excluded: too fast" in words(page) and "A002" not in counted(study)
    assert "A002's ratings count again." in words(press(page, "Undo the exclusion"))
    assert counted(study) == {"A001": 5, "A002": 5}


def test_an_identity_is_erased_from_the_annotators_page(signed_in, study):
    page = signed_in.get(f"/studies/{study.pk}/annotators/1/")
    assert "Ada" in words(page)
    assert "Ada" not in words(press(page, "Erase identity"))


@pytest.mark.parametrize("address", ["", "notes/", "annotators/1/"])
def test_what_annotators_wrote_is_shown_as_text(signed_in, study, address):
    Assignment.objects.filter(annotator__number=1, step=1).update(comment="<script>odd</script>")
    assert "&lt;script&gt;odd" in signed_in.get(f"/studies/{study.pk}/{address}").text
