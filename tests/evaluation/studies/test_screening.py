import statistics
from collections import Counter

import pytest

from evaluation.studies.screening import Conduct, Tally, as_expected, flags, scored_lower, usual_pace

VARIED = [1, 2, 3, 4, 5, 3, 4, 4, 5, 2]


def conduct(scores=VARIED, seconds=8.0, **tallies):
    return Conduct(
        {name: Counter(scores) for name in ("Fluency", "Coherence", "Informativeness")}, [seconds], **tallies
    )


@pytest.mark.parametrize(
    ("person", "usual", "raised"),
    [
        (conduct(instructed=Tally(2, 2), degraded=Tally(2, 3), practice=Tally(0, 3)), 8, []),
        (conduct(instructed=Tally(1, 2)), 8, ["Failed an instructed check"]),
        (conduct(degraded=Tally(1, 3)), 8, ["Degraded responses not scored lower"]),
        (conduct(degraded=Tally(2, 4)), 8, ["Degraded responses not scored lower"]),
        (conduct(degraded=Tally(0, 2)), 8, []),
        (conduct(seconds=1.9), None, ["Implausibly fast"]),
        (conduct(seconds=2.0), None, []),
        (conduct(seconds=4.9), 20, ["Implausibly fast"]),
        (conduct(seconds=5.0), 20, []),
        (conduct([4] * 19 + [3]), 8, ["Constant answers"]),
        (conduct([4] * 18 + [3] * 2), 8, []),
        (conduct([4] * 9, seconds=0.1), 8, []),
        (Conduct(), None, []),
    ],
)
def test_each_flag_is_raised_just_past_its_threshold(person, usual, raised):
    assert flags(person, usual) == raised


def test_a_ceiling_on_one_criterion_is_not_constant_answering():
    person = conduct()
    person.scores["Fluency"] = Counter([5] * 10)
    assert flags(person, 8) == []


def test_spread_is_the_sample_standard_deviation():
    assert conduct().spread == pytest.approx(statistics.stdev(VARIED))
    assert conduct([3]).spread is None


def test_the_usual_pace_takes_three_people_who_have_rated_enough():
    people = [conduct(seconds=4), conduct(seconds=6), conduct([3], seconds=1)]
    assert usual_pace(people) is None
    assert usual_pace([*people, conduct(seconds=50)]) == 6


def test_an_instructed_check_must_be_right_on_every_criterion():
    expected = {"Fluency": [2, 2], "Coherence": [2, 2]}
    assert as_expected(expected, {"Fluency": 2, "Coherence": 2})
    assert not as_expected(expected, {"Fluency": 2, "Coherence": 1})


@pytest.mark.parametrize(
    ("usual", "given", "passed"),
    [([1], 2, True), ([4, 5], 4, True), ([3], 3, False), ([4, 5], 5, False), ([], 3, False)],
)
def test_a_degraded_reply_must_be_low_on_the_scale_or_low_for_this_person(usual, given, passed):
    person = conduct(usual) if usual else Conduct()
    assert scored_lower({"Fluency": [1, 2]}, {"Fluency": given, "Coherence": 5}, person) == passed
