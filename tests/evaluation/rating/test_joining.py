from urllib.parse import urlencode

import pytest

from evaluation.studies.lifecycle import set_state
from evaluation.studies.recruiting import invite, set_open_link
from tests.evaluation.builders import launched_study
from tests.evaluation.rating.people import Person, counted_raters, rows, started

pytestmark = pytest.mark.django_db


def open_study(*arguments, **design):
    study = launched_study(*arguments, **design)
    set_open_link(study, True)
    return study


def visitor(study, participant):
    return Person(path=f"/join/{study.open_token}/?{urlencode({'PROLIFIC_PID': participant, 'STUDY_ID': 's'})}")


def test_a_participant_id_is_stored_only_after_consent_and_never_exported():
    study = open_study(consent="May we?")
    person = visitor(study, "5f3a9c")
    assert person.get().start().status == 400
    assert not study.annotators.exists()
    person.start(agree="on").rate()
    assert study.annotators.get().identity == "5f3a9c"
    assert {row.annotator for row in rows(study)} == {"A001"}
    assert "5f3a9c" not in str(rows(study))


def test_the_same_id_comes_back_to_the_same_place():
    study = open_study()
    first = visitor(study, "5f3a9c").start().rate()
    assert visitor(study, "5f3a9c").get().texts == visitor(study, "5f3a9c").start().texts == first.texts
    assert study.annotators.count() == 1


def test_an_outsider_does_not_reach_a_personal_link_by_giving_its_owners_name():
    study = open_study()
    (anna,) = invite(study, names=["anna"])
    assert anna.token not in visitor(study, "anna").start().path


@pytest.mark.parametrize("given", ["", "{{%PROLIFIC_PID%}}", "a\0b", "x" * 201, "<b>"])
def test_a_missing_or_unexpanded_id_is_asked_for(given):
    study = open_study()
    person = visitor(study, given)
    assert "Your participant ID" in person.get().page
    assert (person.start().status, study.annotators.count()) == (400, 0)
    assert person.start(participant=" typed-1 ").form
    assert study.annotators.get().identity == "typed-1"


@pytest.mark.parametrize("layout", ["together", "single"])
def test_made_up_ids_cannot_hold_the_seats_however_often_they_reload(layout):
    study = open_study(layout=layout)
    idlers = [visitor(study, f"made-up-{number}").start() for number in range(10)]
    assert not study.assignments.filter(annotator=None).exists()
    for person in (visitor(study, "honest"), *started(study, 1)):
        for idler in idlers:
            idler.get()
        person.start().rate_all()
    assert list(counted_raters(study).values()) == [["A011", "A012"]] * 18


def test_a_participant_who_has_rated_keeps_their_seat_for_one_lease_and_reloading_adds_nothing(clock):
    study = open_study(2, ratings_per_response=1)
    person = visitor(study, "first").start().rate()
    assert visitor(study, "second").start().ending == "waiting"
    clock.shift(study.lease * 2)
    assert person.get().texts == visitor(study, "second").start().texts


def test_a_full_study_turns_people_away_without_storing_them():
    study = open_study(1, ratings_per_response=1)
    visitor(study, "first").start().rate()
    assert (visitor(study, "second").start().ending, study.annotators.count()) == ("full", 1)


def test_turning_the_link_off_stops_newcomers_only():
    study = open_study()
    inside, outside = visitor(study, "first").start(), visitor(study, "second")
    set_open_link(study, False)
    assert (outside.start().status, inside.rate().status) == (404, 200)


@pytest.mark.parametrize("state", ["open", "paused", "closed"])
def test_someone_who_typed_their_id_can_type_it_again_when_newcomers_are_turned_away(state):
    study = open_study(1, ratings_per_response=1)
    own_link = visitor(study, "").start(participant="typed-1").rate().path
    set_state(study, state, None)
    assert 'name="PROLIFIC_PID"' in visitor(study, "").get().page
    assert visitor(study, "typed-1").get().path == own_link
    assert 'name="PROLIFIC_PID"' in visitor(study, "mistyped").get().page
