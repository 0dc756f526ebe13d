import pytest

from csrr_model.errors import Refusal
from evaluation.studies.freezing import freeze
from generation.models import Job
from tests.evaluation.builders import drafted_study
from tests.evaluation.studies.work import PRACTICE

pytestmark = pytest.mark.django_db


def texts(item):
    return sorted((reply.text, len(reply.response_ids)) for reply in item.replies)


def test_identical_responses_are_one_reply():
    said = {"a": "Yes.", "b": "No.", "c": "Yes.", "d": "Yes. "}
    (item,) = freeze(drafted_study(1, tuple(said), lambda key, system: said[system])).rated
    assert texts(item) == [("No.", 1), ("Yes.", 3)]


@pytest.mark.parametrize(
    ("surface", "shown"),
    [
        ("auto", [("i don't know.", 2)]),
        ("level", [("i don't know.", 2)]),
        ("keep", [("I don't know.", 1), ("i do n't know .", 1)]),
    ],
)
def test_systems_that_differ_in_surface_are_levelled_before_merging_unless_the_researcher_says_not(surface, shown):
    said = {"alpha": "I don't know.", "beta": "i do n't know ."}
    frozen = freeze(drafted_study(reply=lambda key, system: said[system], surface=surface, practice=[PRACTICE]))
    assert [texts(item) for item in frozen.rated] == [shown] * 3
    assert frozen.levelled == (surface != "keep")
    assert frozen.practice[0].replies[0].text == ("i swim." if frozen.levelled else "I Swim .")
    assert frozen.rated[0].turns[1] == "Which one do you mean?"


def test_otherwise_text_is_untouched():
    frozen = freeze(drafted_study(1, reply=lambda key, system: f"Odd ,  <b>{system}</b>\n"))
    assert not frozen.levelled
    assert texts(frozen.rated[0]) == [("Odd ,  <b>alpha</b>\n", 1), ("Odd ,  <b>beta</b>\n", 1)]


def test_the_seed_decides_the_sample():
    first, again, other = ([i.key for i in freeze(drafted_study(30, sample_size=5, seed=s)).rated] for s in (1, 1, 2))
    assert first == again != other
    assert len(set(first)) == 5


def test_a_preview_of_a_large_draft_is_the_beginning_of_what_launch_freezes():
    study = drafted_study(1100, instructed_checks=1, degraded_controls=3)
    part, whole = freeze(study, limit=10), freeze(study)
    assert (len(part.rated), part.contexts, len(whole.rated)) == (300, 1100, 1100)
    assert part.rated == whole.rated[:300]
    assert part.checks == whole.checks


def test_a_failed_or_missing_response_stops_the_launch_or_leaves_its_context_out():
    study = drafted_study(4)
    study.job.responses.filter(system__name="beta", context__key="c1").update(error="timed out")
    study.job.responses.filter(system__name="alpha", context__key="c2").delete()
    with pytest.raises(Refusal, match="'beta' has no response to context 'c1', and 1 more"):
        freeze(study)
    study.drop_incomplete = True
    frozen = freeze(study)
    assert ({item.key for item in frozen.rated}, frozen.dropped) == ({"c0", "c3"}, 2)
    study.job.responses.filter(system__name="beta").delete()
    with pytest.raises(Refusal, match="No context was answered by every system"):
        freeze(study)


def test_a_gap_in_a_system_that_is_not_rated_does_not_matter():
    study = drafted_study()
    study.job.responses.filter(system__name="beta").delete()
    study.systems.set(study.systems.filter(name="alpha"))
    assert len(freeze(study).rated) == 3


def test_too_large_a_sample_and_a_running_job_are_refused():
    study = drafted_study(sample_size=4)
    with pytest.raises(Refusal, match="sample is of 4 contexts, but every system answered only 3"):
        freeze(study)
    study.job.state = Job.State.RUNNING
    with pytest.raises(Refusal, match="still generating"):
        freeze(study)
