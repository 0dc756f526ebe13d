from datetime import timedelta

import pytest

from evaluation.studies.exclusion import exclude
from evaluation.studies.lifecycle import raise_ratings, set_state
from tests.evaluation.builders import launched_study
from tests.evaluation.rating.people import PRACTICE, Person, invited, started

pytestmark = pytest.mark.django_db
COMPLETION = "https://panel.example/complete?cc=SECRET"


def test_done_waiting_and_full_are_different_pages(clock):
    first, second, third = invited(launched_study(2, ratings_per_response=1), 3)
    first.start(), second.start()
    clock.shift(timedelta(minutes=10))
    assert first.rate().heading == third.get().heading == "The rest is with others"
    assert "about 20 minutes" in first.page
    assert second.rate().heading == first.get().heading == "You are done"
    assert third.get().heading == "The study is full"


def test_nobody_waits_for_a_dialogue_that_they_have_rated_or_past_their_quota():
    assert started(launched_study(1), 2)[0].rate().ending == "done"
    assert started(launched_study(2, ratings_per_response=1, quota=1), 2)[0].rate().ending == "done"


def test_only_someone_who_has_rated_and_has_no_work_left_sees_the_completion_link():
    study = launched_study(2, ratings_per_response=1, completion_url=COMPLETION, practice=[PRACTICE])
    skipper, worker, latecomer = invited(study, 3)
    skipper.start().rate().rate().skip().skip()
    worker.start().rate_all()
    assert COMPLETION in worker.page
    others = skipper.replies + worker.replies[:-1] + latecomer.start().replies
    assert not any(b"SECRET" in reply.content for reply in others)


def test_an_excluded_annotator_is_thanked_and_never_shown_the_reason():
    (person,) = started(launched_study(completion_url=COMPLETION), 1)
    exclude(person.rate().annotator, "Careless", None)
    assert person.rate().ending == "done"
    assert COMPLETION in person.page
    assert "Careless" not in person.page


def test_a_full_study_that_is_extended_has_room_again():
    study = launched_study(1, ratings_per_response=1)
    first, second = invited(study, 2)
    first.start().rate()
    assert second.start().ending == "full"
    raise_ratings(study, 2, None)
    assert (first.get().ending, second.start().heading) == ("done", "Dialogue 1 of 1")


@pytest.mark.parametrize(("quota", "checks", "ending"), [(1, 0, "done"), (2, 0, "paused"), (1, 1, "paused")])
def test_a_pause_keeps_the_completion_link_only_from_those_with_work_left(quota, checks, ending):
    study = launched_study(quota=quota, instructed_checks=checks, completion_url=COMPLETION)
    (person,) = started(study, 1)
    set_state(study, "paused", None)
    assert Person(person.annotator).get().ending == "paused"
    assert (person.rate().ending, COMPLETION in person.page) == (ending, ending == "done")
    assert "Review your answers" not in person.page
