from datetime import timedelta

import pytest

from csrr_model.errors import Refusal
from evaluation.models import Study
from evaluation.studies.description import DesignSerializer
from evaluation.studies.drafts import FROZEN_FIELDS, clone, draft_study, revise, unused_name
from evaluation.studies.launch import launch
from evaluation.studies.protocol import questions_of
from tests.evaluation.builders import drafted_study, launched_study
from tests.evaluation.studies.work import OVERALL, PRACTICE, exported, rate, rated_study
from tests.generation.builders import imported_job

pytestmark = pytest.mark.django_db
FROZEN = {
    "sample_size": 2,
    "drop_incomplete": True,
    "seed": 9,
    "ratings_per_response": 3,
    "layout": "single",
    "surface": "level",
    "guidelines": "Be fair.",
    "consent": "I agree.",
    "practice": [PRACTICE],
    "instructed_checks": 1,
    "degraded_controls": 1,
}


def test_a_new_draft_has_the_papers_design():
    study = draft_study(" my  study ", imported_job(), None)
    assert (study.name, study.state, study.ratings_per_response, study.layout) == ("my study", "draft", 7, "together")
    scales = [(criterion.name, len(criterion.labels)) for criterion in study.criteria.all()]
    assert scales == [("Fluency", 5), ("Coherence", 5), ("Informativeness", 5)]
    assert study.systems.count() == 2


@pytest.mark.parametrize("points", [2, 11])
def test_criteria_are_the_researchers_to_edit(points):
    criteria = [OVERALL | {"labels": [f"Level {number}" for number in range(points)]}, OVERALL | {"name": "Kind"}]
    revise(study := drafted_study(), criteria=criteria)
    assert questions_of(study) == criteria


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"name": " "}, "must have some text"),
        ({"ratings_per_response": 0}, "Ratings per response: .* greater than or equal to 1"),
        ({"quota": 0}, "Quota"),
        ({"seed": 2**31}, "Seed"),
        ({"layout": "grid"}, "Layout"),
        ({"completion_url": "javascript:alert(1)"}, "Completion url"),
        ({"id_parameter": "a b"}, "Id parameter"),
        ({"systems": []}, "at least one system"),
        ({"criteria": []}, "1 to 12 criteria"),
        ({"criteria": [OVERALL | {"labels": ["Yes"]}]}, "2 to 11 points"),
        ({"criteria": [OVERALL | {"labels": ["Yes"] * 12}]}, "2 to 11 points"),
        ({"criteria": [OVERALL | {"labels": ["Yes", " "]}]}, "needs a label"),
        ({"criteria": [OVERALL | {"question": ""}]}, "and a question"),
        ({"criteria": [OVERALL, OVERALL | {"name": "overall"}]}, "Two criteria are named"),
        ({"criteria": [OVERALL], "degraded_controls": 3}, "Degraded controls need a criterion"),
        ({"criteria": [OVERALL], "practice": [PRACTICE]}, "'Coherence', which is not a criterion"),
        ({"practice": [PRACTICE | {"expected": {"Fluency": [4, 6]}}]}, "from 1 to 5"),
        ({"practice": [PRACTICE | {"expected": {}}]}, "needs right scores"),
        ({"practice": [PRACTICE | {"feedback": ""}]}, "needs a dialogue and feedback"),
    ],
)
def test_a_bad_design_is_refused_with_its_cause_and_nothing_changes(changes, cause):
    study = drafted_study()
    before = DesignSerializer(study).data
    with pytest.raises(Refusal, match=cause):
        revise(study, **{"consent": "New."} | changes)
    assert DesignSerializer(Study.objects.get()).data == before


def test_a_system_of_another_job_is_refused():
    with pytest.raises(Refusal, match="'gamma' is not a system of the job"):
        revise(drafted_study(), systems=imported_job(systems=("gamma",)).systems.all())


def test_a_taken_name_is_refused_only_to_its_owner(researcher, outsider):
    drafted_study(owner=researcher, name="pilot")
    drafted_study(owner=outsider, name="pilot")
    with pytest.raises(Refusal, match="already a study named 'pilot'"):
        drafted_study(owner=researcher, name="pilot")
    assert (unused_name("pilot", researcher), unused_name("pilot", None)) == ("pilot 2", "pilot")


def test_the_human_reference_is_rated_like_any_system():
    launch(study := drafted_study(1, add_reference=True), None, 1)
    rate(study.annotators.get())
    assert {(row["system"], row["shown"]) for row in exported(study) if row["is_reference"]} == {
        ("Human reference", "The red one.")
    }


def test_a_refused_design_does_not_add_the_reference_to_the_job():
    study = drafted_study()
    with pytest.raises(Refusal):
        revise(study, add_reference=True, criteria=[])
    assert study.job.systems.count() == 2


def test_launch_freezes_all_that_is_rated_or_asked():
    study = launched_study()
    assert set(FROZEN) == set(FROZEN_FIELDS)
    for field, value in (FROZEN | {"criteria": [OVERALL], "systems": study.systems.all()[:1]}).items():
        with pytest.raises(Refusal, match=f"frozen this study's {field}. Clone it"):
            revise(study, **{field: value})
    with pytest.raises(Refusal, match="frozen this study's systems"):
        revise(study, add_reference=True)
    assert study.job.systems.count() == 2


def test_a_page_opened_before_the_launch_cannot_unfreeze_it():
    stale = drafted_study()
    launch(Study.objects.get(), None)
    with pytest.raises(Refusal, match="frozen"):
        revise(stale, seed=1)
    revise(stale, quota=2)
    assert (stale.state, stale.quota) == ("open", 2)


def test_name_and_workload_change_while_it_runs_and_no_rating_is_touched():
    study = rated_study()
    before, changes = exported(study), {"name": "main", "lease": timedelta(hours=1), "quota": 9, "id_parameter": "id"}
    revise(study, **changes, criteria=questions_of(study), seed=study.seed)
    assert Study.objects.values(*changes).get() == changes
    assert exported(study) == before


def test_a_clone_is_a_draft_of_the_same_design_without_people_or_the_completion_link(researcher):
    study = rated_study(owner=researcher, quota=3, completion_url="https://panel.example/done", **FROZEN)
    copy = clone(study, researcher)
    assert DesignSerializer(copy).data == {**DesignSerializer(study).data, "name": "pilot 2", "completion_url": ""}
    assert (copy.state, copy.annotators.count(), copy.items.count()) == ("draft", 0, 0)


def test_cloning_does_not_open_a_job_that_is_not_shared(researcher, outsider):
    with pytest.raises(Refusal, match="its job is not"):
        clone(launched_study(owner=researcher), outsider)
