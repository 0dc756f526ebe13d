from uuid import uuid4

import pytest

from csrr_model.errors import Refusal
from evaluation.models import Annotator, Item, Study
from evaluation.studies.batches import watcher
from evaluation.studies.from_file import create_study
from evaluation.studies.launch import launch
from generation.models import Context, Corpus, Job, Response, System
from tests.evaluation.builders import drafted_study
from tests.generation.builders import response_set

pytestmark = pytest.mark.django_db


def stored():
    return [model.objects.count() for model in (Study, Item, Job, Corpus, Context, System, Response)]


@pytest.mark.parametrize(
    ("annotators", "design", "cause"),
    [
        (0, {}, "1 to 1,000 annotators"),
        (2, {"ratings_per_response": 3}, "need at least 3 annotators, not 2"),
        (7, {"quota": 2}, "with a quota of 2 need at least 11 annotators"),
        (7, {"systems": ["gamma"]}, "no system 'gamma'"),
        (7, {"sample_size": 4}, "answered only 3"),
        (7, {"seed": -1}, "Seed"),
    ],
)
def test_a_refusal_leaves_nothing_behind(annotators, design, cause):
    with pytest.raises(Refusal, match=cause):
        create_study("pilot", response_set(), annotators, **design)
    assert not any(stored())


def test_a_taken_name_leaves_the_first_study_alone():
    create_study("pilot", response_set(), 7)
    before = stored()
    with pytest.raises(Refusal, match="already a study named 'pilot'"):
        create_study("pilot", response_set(), 7)
    assert stored() == before


def test_a_gap_is_refused_unless_its_context_or_its_system_is_left_out():
    responses = response_set()
    del responses.responses["c1", "beta"]
    with pytest.raises(Refusal, match=r"'beta' has no response to context 'c1'\. Add --drop-incomplete"):
        create_study("pilot", responses, 7)
    assert create_study("fewer contexts", responses, 7, drop_incomplete=True).frozen.contexts == 2
    assert create_study("fewer systems", responses, 7, systems=["alpha"]).frozen.contexts == 3


def test_ctrl_c_during_the_launch_leaves_nothing_behind(small_batches):
    def press(done, total):
        watcher.reset(before)
        raise KeyboardInterrupt

    before = watcher.set(press)
    with pytest.raises(KeyboardInterrupt):
        create_study("pilot", response_set(), 7)
    assert not any(stored())


def test_what_a_killed_command_left_is_replaced(small_batches):
    marks = set()
    before = watcher.set(lambda done, total: marks.update(Study.objects.values_list("launch_attempt", flat=True)))
    create_study("outputs", response_set(), 7)
    watcher.reset(before)
    Annotator.objects.all().delete()
    Study.objects.update(state="draft", launch_attempt=marks.pop())
    assert create_study("outputs", response_set(5), 7).study.state == "open"
    assert stored() == [1, 5, 1, 1, 5, 2, 10]


def test_a_draft_whose_launch_was_refused_is_not_taken_for_what_a_killed_command_left():
    with pytest.raises(Refusal, match="answered only 3"):
        launch(drafted_study(name="outputs", sample_size=4), None)
    before = stored()
    with pytest.raises(Refusal, match="already a study named 'outputs'"):
        create_study("outputs", response_set(5), 7)
    assert stored() == before


def test_a_draft_whose_own_launch_was_killed_is_not_replaced():
    drafted_study(name="outputs", launch_attempt=uuid4())
    before = stored()
    with pytest.raises(Refusal, match="already a study named 'outputs'"):
        create_study("outputs", response_set(5), 7)
    assert stored() == before
