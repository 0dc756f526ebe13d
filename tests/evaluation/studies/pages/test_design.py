import pytest

from evaluation.models import Score, Study
from evaluation.studies.description import to_toml
from evaluation.studies.launch import launch
from evaluation.studies.protocol import questions_of
from generation.imports import add_reference
from tests.evaluation.builders import drafted_study
from tests.evaluation.studies.pages.forms import path, press, words
from tests.evaluation.studies.work import OVERALL, PRACTICE

pytestmark = pytest.mark.django_db
NEW_CRITERION = {
    "criteria-3-name": "Overall",
    "criteria-3-question": "Is it good?",
    "criteria-3-labels": "No\r\n\r\nYes",
}


@pytest.fixture
def draft(researcher):
    return drafted_study(owner=researcher, practice=[PRACTICE], consent="One.\nTwo.")


@pytest.fixture
def design(signed_in, draft):
    return signed_in.get(f"/studies/{draft.pk}/design/")


def test_saving_an_untouched_design_changes_nothing(design, draft):
    before = to_toml(draft)
    assert "Saved." in words(press(design, "Save"))
    assert to_toml(Study.objects.get()) == before


def test_criteria_are_added_renamed_and_removed_and_practice_follows_them(design, draft):
    typed = NEW_CRITERION | {"criteria-0-DELETE": "on", "criteria-1-name": "Relevance", "layout": "single"}
    assert path(press(design, "Save and check", typed)) == f"/studies/{draft.pk}/"
    draft.refresh_from_db()
    assert [criterion["name"] for criterion in questions_of(draft)] == ["Relevance", "Informativeness", "Overall"]
    assert (questions_of(draft)[2], draft.layout) == (OVERALL, "single")
    assert draft.practice[0]["expected"] == {"Relevance": [1, 2]}


def test_a_refused_design_keeps_all_that_was_typed(design, draft):
    typed = NEW_CRITERION | {"criteria-3-labels": "Yes", "guidelines": "Mine.", "add_reference": "on"}
    refused = press(design, "Save", typed)
    assert "Not saved. 'Overall' needs 2 to 11 points" in words(refused)
    press(refused, "Save", {"criteria-3-labels": "No\nYes"})
    draft.refresh_from_db()
    assert (draft.guidelines, draft.criteria.count(), draft.systems.count()) == ("Mine.", 4, 3)


def test_the_reference_is_added_even_if_the_job_gained_it_meanwhile(design, draft):
    add_reference(draft.job)
    press(design, "Save", {"add_reference": "on"})
    assert draft.systems.count() == 3


def test_a_design_left_open_during_the_launch_is_refused(design, draft):
    launch(draft, None)
    assert "Launch has frozen this study's seed" in words(press(design, "Save", {"seed": 4}))


def test_practice_is_added_and_removed(design, draft):
    typed = {"turns": "Hi.\r\nHello.", "response": "Bye.", "feedback": "Abrupt."}
    refused = press(press(design, "Add a practice item"), "Save", typed)
    assert "needs right scores" in words(refused)
    design = press(refused, "Save", {"from0": 4, "to2": 2})
    press(press(design, "Edit"), "Remove")
    expected = {"Fluency": [4, 5], "Informativeness": [1, 2]}
    assert Study.objects.get().practice == [typed | {"turns": ["Hi.", "Hello."], "expected": expected}]


def test_the_check_shows_the_blinding_choice_and_lets_it_be_changed(signed_in, researcher):
    said = {"alpha": "It is <i>red</i>.", "beta": "the <unk> ."}
    study = drafted_study(owner=researcher, reply=lambda key, system: said[system], instructed_checks=1)
    page = signed_in.get(f"/studies/{study.pk}/")
    assert "Case and spacing Levelled" in words(page)
    assert "Unknown-word marks alpha 0%beta 100% “the <unk>.”" in words(page)
    assert "give this response a 2" in words(page) and "A true gap of" in words(page)
    assert "<i>" not in page.text
    page = press(page, "Show text untouched instead")
    assert "Gives systems away" in words(page)
    press(page, "Launch study")
    assert Study.objects.values_list("state", "levelled").get() == ("open", False)


def test_the_plan_is_recalculated_and_sets_the_number_of_links(signed_in, draft):
    page = signed_in.get(f"/studies/{draft.pk}/", {"annotators": 5})
    assert "each for 5 annotators" in words(page)
    for _ in range(2):  # a double click
        assert path(press(page, "Launch study")) == f"/studies/{draft.pk}/annotators/"
    assert (draft.annotators.count(), Score.objects.count()) == (5, 0)
    assert "Frozen at launch" in words(signed_in.get(f"/studies/{draft.pk}/design/"))


def test_a_draft_that_cannot_be_launched_says_why(signed_in, draft):
    draft.job.responses.filter(system__name="beta").update(error="timed out")
    page = words(signed_in.get(f"/studies/{draft.pk}/"))
    assert "Not ready to launch 'beta' has no response" in page and "Launch study" not in page
    assert signed_in.post(f"/studies/{draft.pk}/launch/", {"links": 2}).status_code == 400
