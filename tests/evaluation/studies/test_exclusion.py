from collections import Counter
from random import Random

import pytest

from csrr_model.errors import Refusal
from evaluation.rating.leases import claim_next
from evaluation.studies.exclusion import exclude, include
from evaluation.studies.lifecycle import raise_ratings
from evaluation.studies.monitor import progress
from evaluation.studies.recruiting import invite
from tests.evaluation.builders import finish, launched_study
from tests.evaluation.studies.work import counted, exported, log, rate, rated_study, scores, seated_systems

pytestmark = pytest.mark.django_db


def test_exclusion_deletes_nothing_reopens_the_seats_and_is_logged(researcher, small_batches):
    study = rated_study()
    before, orders, person = scores(study), seated_systems(study), study.annotators.get(number=1)
    exclude(person, " too fast ", researcher)
    assert (scores(study), seated_systems(study)) == (before, orders)
    assert {(r["counted"], r["excluded_because"]) for r in exported(study) if r["annotator"] == "A001"} == {
        (False, "too fast")
    }
    assert claim_next(person) is None
    rate(*invite(study, 1))
    assert counted(study) == {"A002": 3, "A003": 3}
    assert ("researcher", "exclude", "pilot", "A001: too fast") in log()


@pytest.mark.parametrize("reason", ["", " \n", "x" * 501])
def test_exclusion_takes_a_reason(reason):
    study = rated_study()
    with pytest.raises(Refusal, match="reason"):
        exclude(study.annotators.first(), reason, None)
    assert counted(study) == {"A001": 3, "A002": 3}


def test_undoing_it_restores_the_study_exactly(researcher):
    study = rated_study()
    before, person = (exported(study), progress(study)), study.annotators.get(number=1)
    exclude(person, "a mistake", None)
    assert include(person, researcher) == include(person, researcher) == 0
    assert (exported(study), progress(study)) == before
    assert [line for line in log() if "undo" in line[1]] == [("researcher", "undo exclusion", "pilot", "A001")]


def test_undoing_it_never_takes_a_context_past_k_but_the_work_counts_once_there_is_room():
    study = rated_study()
    person = study.annotators.get(number=1)
    exclude(person, "a mistake", None)
    substitute = rate(*invite(study, 1), screens=2)
    assert include(person, None) == 2
    assert counted(study) == {"A001": 1, "A002": 3, "A003": 2}
    exclude(substitute, "careless", None)
    assert counted(study) == {"A001": 3, "A002": 3}
    assert include(substitute, None) == 2
    raise_ratings(study, 3, None)
    assert counted(study) == {"A001": 3, "A002": 3, "A003": 2}


def test_the_dialogue_in_hand_comes_back_with_the_person():
    (person,) = invite(study := launched_study(), 1)
    in_hand = claim_next(person)
    exclude(person, "a mistake", None)
    include(person, None)
    assert claim_next(person) == in_hand
    finish(in_hand)
    assert counted(study) == {"A001": 1}


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_rating_excluding_and_undoing_ends_with_exactly_k_on_every_context(seed):
    study, draw = launched_study(4), Random(seed)
    people, kept = invite(study, 4), []
    for _ in range(30):
        person, luck = draw.choice(people), draw.random()
        if luck < 0.6:
            rate(person, screens=1)
        elif luck < 0.8:
            exclude(person, "a doubt", None)
        else:
            include(person, None)
        before, kept = kept, scores(study)
        assert kept[: len(before)] == before
    for person in invite(study, 2):
        rate(person)
    times = Counter((row["context_id"], row["system"], row["criterion"]) for row in exported(study) if row["counted"])
    assert list(times.values()) == [2] * 4 * 2 * 3
    assert progress(study).left == 0
