from collections import Counter
from datetime import timedelta

import pytest
import time_machine
from django.db import transaction
from django.utils import timezone
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from evaluation.studies.exclusion import exclude, include
from evaluation.studies.lifecycle import raise_ratings
from tests.evaluation.builders import launched_study
from tests.evaluation.rating.people import Person, counted_raters, invited, rows, started

pytestmark = pytest.mark.django_db
MOMENT = timedelta(seconds=1)


def test_an_abandoned_seat_goes_to_the_next_annotator_and_the_late_submit_is_kept_uncounted(clock):
    study = launched_study(1, ratings_per_response=1)
    slow, second = started(study, 2)
    assert second.ending == "waiting"
    clock.shift(study.lease + MOMENT)
    assert second.start().texts == slow.texts
    assert slow.rate(1).ending == second.rate(5).ending == "done"
    assert {(row.annotator, row.score, row.reason) for row in rows(study)} == {("A001", 1, "late"), ("A002", 5, "")}


def test_a_slow_submit_counts_while_nobody_needs_its_seat(clock):
    study = launched_study(2, ratings_per_response=1)
    slow, second = invited(study, 2)
    slow.start()
    clock.shift(study.lease * 10)
    assert second.start().turns != slow.turns
    slow.rate()
    assert [row.counted for row in rows(study)] == [True] * 6


@pytest.mark.parametrize("sign_of_life", [Person.get, Person.rate])
def test_coming_back_or_rating_a_part_renews_the_lease(clock, sign_of_life):
    study = launched_study(1, ratings_per_response=1, layout="single")
    first, second = started(study, 2)
    clock.shift(study.lease + MOMENT)
    sign_of_life(first)
    assert second.start().ending == "waiting"


def test_half_a_dialogue_does_not_count_and_its_successor_rates_the_whole(clock):
    study = launched_study(1, ratings_per_response=1, layout="single")
    leaver, second = started(study, 2)
    leaver.rate()
    clock.shift(study.lease + MOMENT)
    second.start().rate_all()
    assert Counter((row.annotator, row.counted) for row in rows(study)) == {("A001", False): 3, ("A002", True): 6}


def test_someone_who_never_comes_blocks_nothing():
    study = launched_study(4, ratings_per_response=2)
    for person in invited(study, 5)[3:]:
        person.start().rate_all()
    assert list(counted_raters(study).values()) == [["A004", "A005"]] * 24


def test_the_fewest_people_that_a_quota_allows_fill_the_study_one_after_another():
    study = launched_study(6, ratings_per_response=2, quota=4)
    for person in invited(study, 3):
        assert "Your ratings of 4 dialogues are saved" in person.start().rate_all().page
    assert [len(set(raters)) for raters in counted_raters(study).values()] == [2] * 36


@pytest.mark.parametrize("layout", ["together", "single"])
def test_each_annotator_meets_each_system_equally_often_in_each_position(layout):
    study = launched_study(4, tuple("abcd"), layout=layout)
    for person in started(study, 2):
        person.rate_all()
    met = Counter((row.annotator, row.system, row.position) for row in rows(study) if row.criterion == "Fluency")
    assert list(met.values()) == [1] * 2 * 4 * 4


ACTIONS = ["rate"] * 5 + ["open"] * 2 + ["wait", "wait", "repeat", "skip", "exclude", "include", "extend"]


class Crowd:
    """People who do anything at any time, and what the server has told them is saved."""

    def __init__(self, study, clock):
        self.study, self.clock = study, clock
        self.people, self.sent, self.acknowledged = started(study, 4), [], Counter()

    def rate(self, person, score):
        form, scales = person.filled(score), person.form.scales
        assert person.post(form).status == 200
        self.sent.append((person.annotator, form))
        self.acknowledged.update((person.annotator.pseudonym, s.text, s.criterion, score) for s in scales)

    def act(self, action, person, score):
        if action == "wait":
            self.clock.shift(self.study.lease * 0.6)
        elif action == "exclude":
            exclude(person.annotator, "A test.", None)
        elif action == "include":
            include(person.annotator, None)
        elif action == "extend":
            raise_ratings(self.study, min(self.study.ratings_per_response + 1, 3), None)
        elif action == "repeat" and self.sent:
            annotator, form = self.sent[score % len(self.sent)]
            assert Person(annotator).post(form).status == 200
        elif action == "open" or not person.form:
            person.start()
        elif action == "skip":
            person.skip()
        else:
            self.rate(person, score)

    def check(self):
        for raters in counted_raters(self.study).values():
            assert len(set(raters)) == len(raters) <= self.study.ratings_per_response
        stored = Counter((row.annotator, row.shown, row.criterion, row.score) for row in rows(self.study))
        assert stored == self.acknowledged


@settings(max_examples=25, derandomize=True, deadline=None, phases=[Phase.generate])
@given(
    contexts=st.integers(1, 3),
    k=st.integers(1, 3),
    layout=st.sampled_from(["together", "single"]),
    quota=st.none() | st.integers(1, 3),
    events=st.lists(
        st.tuples(st.sampled_from(ACTIONS), st.integers(0, 3), st.integers(1, 5)), min_size=15, max_size=30
    ),
)
def test_whatever_people_do_nothing_is_lost_and_newcomers_can_bring_every_response_to_exactly_k(
    contexts, k, layout, quota, events
):
    with transaction.atomic(), time_machine.travel(timezone.now(), tick=True) as clock:
        study = launched_study(contexts, ratings_per_response=k, layout=layout, quota=quota)
        crowd = Crowd(study, clock)
        for action, who, score in events:
            crowd.act(action, crowd.people[who], score)
        crowd.check()

        clock.shift(study.lease + MOMENT)
        while (newcomer := started(study, 1)[0]).form:
            while newcomer.form:
                crowd.rate(newcomer, 3)
        assert newcomer.ending == "full"
        for person in crowd.people:
            if person.form:  # the tab that they left open
                crowd.rate(person, 1)
        crowd.check()
        assert [len(raters) for raters in counted_raters(study).values()] == [study.ratings_per_response] * contexts * 6
        dialogues = Counter(row.annotator for row in rows(study) if row.counted)
        assert max(dialogues.values()) <= 6 * (quota or contexts)
        transaction.set_rollback(True)
