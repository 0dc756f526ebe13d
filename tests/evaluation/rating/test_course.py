from collections import Counter
from datetime import timedelta

import pytest

from evaluation.rating.design import design_of
from tests.evaluation.builders import launched_study
from tests.evaluation.rating.people import PRACTICE, Person, rows, started

pytestmark = pytest.mark.django_db


def test_practice_comes_first_and_shows_its_right_scores_only_after_an_answer():
    study = launched_study(practice=[PRACTICE])
    (person,) = started(study, 1)
    assert person.heading == "Practice 1 of 1"
    assert PRACTICE["feedback"] not in person.page
    person.post(person.filled(4), script=False)
    for said in (PRACTICE["feedback"], "your 4 is as expected", "you gave 4; we would give 1 to 2"):
        assert said in person.page
    assert person.rate(4).heading == "Dialogue 1 of 3"
    assert [row.reason for row in rows(study)] == ["practice"] * 3


def test_practice_cannot_be_skipped():
    (person,) = started(launched_study(practice=[PRACTICE]), 1)
    assert person.skip().heading == "Practice 1 of 1"


def test_everyone_meets_every_check_once_at_places_of_their_own_and_never_first():
    study = launched_study(8, ratings_per_response=4, instructed_checks=2)
    places = set()
    for person in started(study, 4):
        screens = []
        while person.form:
            screens.append(any("you are reading" in text for text in person.texts))
            assert person.heading == f"Dialogue {len(screens)} of 10"
            person.rate()
        assert (sum(screens), screens[0]) == (2, False)
        places.add(tuple(screens))
    assert len(places) > 1
    assert Counter(row.reason for row in rows(study)) == {"": 4 * 8 * 6, "check": 4 * 2 * 6}


def test_someone_whose_work_runs_out_early_still_meets_the_checks():
    study = launched_study(20, ratings_per_response=1, instructed_checks=2)
    slow, quick = started(study, 2)
    quick.rate_all()
    slow.rate_all()
    assert Counter(row.reason for row in rows(study) if row.annotator == "A001") == {"": 6, "check": 12}


def test_the_total_is_hedged_where_it_depends_on_the_others():
    person, _ = started(launched_study(4, ratings_per_response=1), 2)
    assert [person.heading, person.rate().heading, person.rate().heading] == [
        "Dialogue 1 of about 2",
        "Dialogue 2 of about 2",
        "Dialogue 3 of up to 4",
    ]


def test_a_skipped_dialogue_leaves_the_count_and_earlier_ones_keep_their_numbers():
    (person,) = started(launched_study(4), 1)
    assert person.rate().skip().heading == "Dialogue 2 of 3"
    assert person.back().heading == "Dialogue 1 of 3"


def test_time_left_follows_the_usual_pace_and_not_a_break(clock):
    (person,) = started(launched_study(13), 1)
    assert " left<" not in person.page
    for minutes in (2, 300, 2):
        clock.shift(timedelta(minutes=minutes))
        person.rate()
    assert "about 20 min left" in person.page


@pytest.mark.parametrize("contexts", [1, 3])
def test_a_dialogue_that_was_given_up_keeps_its_number_in_a_tab_that_still_shows_it(contexts):
    (person,) = started(launched_study(contexts, layout="single"), 1)
    stale = Person(person.rate().annotator).get()
    person.skip()
    assert stale.rate(9).heading.startswith("Dialogue 1 of")
    assert stale.back().heading.startswith("Dialogue 1 of")


def test_every_process_puts_the_checks_in_one_order_though_their_positions_tie():
    study = launched_study(instructed_checks=2, degraded_controls=2)
    kinds = dict(study.items.values_list("pk", "kind"))
    assert [kinds[check] for check in design_of(study).checks] == ["degraded", "instructed"] * 2
