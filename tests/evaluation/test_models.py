"""What the database itself refuses, whatever the code above it does."""

import pytest
from django.core.management import call_command
from django.db import IntegrityError
from django.db.models import ProtectedError

from evaluation.models import Annotator, Assignment, Criterion, Score, Study
from evaluation.rating.leases import claim_next
from evaluation.studies.recruiting import invite
from tests.evaluation.builders import finish, launched_study

pytestmark = pytest.mark.django_db


@pytest.fixture
def taken():
    """A finished seat, of the two that its context has."""
    return finish(claim_next(*invite(launched_study(contexts=2), 1)))


def copy_of(row, **changes):
    values = type(row).objects.filter(pk=row.pk).values().get()
    return type(row).objects.create(**values | {"id": None} | changes)


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param({"annotator_id": None}, id="a second live row for a seat"),
        pytest.param({"annotator_id": None, "seat": 2}, id="seat k + 1"),
        pytest.param({"retired": "expired", "step": 2}, id="one person twice on a context"),
    ],
)
def test_no_row_can_take_a_context_past_k_different_people(taken, changes):
    with pytest.raises(IntegrityError):
        copy_of(taken, **changes)


def test_a_retired_row_leaves_its_seat_to_another(taken):
    Assignment.objects.filter(pk=taken.pk).update(retired="expired")
    assert copy_of(taken, annotator_id=None, retired="").seat == taken.seat


def test_a_person_has_one_assignment_at_each_step(taken):
    with pytest.raises(IntegrityError):
        Assignment.objects.exclude(item=taken.item).filter(seat=0).update(annotator=taken.annotator, step=taken.step)


def test_a_question_has_one_score(taken):
    with pytest.raises(IntegrityError):
        copy_of(taken.scores.first(), value=1)


@pytest.mark.parametrize("changes", [{"value": 0}, {"value": 6}, {"value": 12, "points": 12}])
def test_a_score_is_on_its_scale(taken, changes):
    assert Score.objects.update(value=1) == Score.objects.update(value=5) == 6
    with pytest.raises(IntegrityError):
        Score.objects.update(**changes)


def test_a_study_has_one_criterion_of_a_name(taken):
    with pytest.raises(IntegrityError):
        copy_of(Criterion.objects.first(), position=3)


@pytest.mark.parametrize("owned", [True, False])
def test_an_owner_has_one_study_of_a_name(taken, researcher, outsider, owned):
    Study.objects.update(owner=researcher if owned else None)
    copy_of(taken.study, owner_id=outsider.pk)
    with pytest.raises(IntegrityError):
        copy_of(taken.study)


def test_a_participant_id_is_one_annotator_but_erased_ids_and_typed_names_may_repeat(taken):
    def add(number, identity, from_open_link):
        Annotator.objects.create(study=taken.study, number=number, identity=identity, from_open_link=from_open_link)

    for number, person in enumerate([("", True), ("", True), ("Sam", False), ("Sam", False), ("Sam", True)], 2):
        add(number, *person)
    with pytest.raises(IntegrityError):
        add(7, "Sam", True)


def test_the_responses_of_a_launched_study_cannot_be_deleted(taken):
    with pytest.raises(ProtectedError):
        taken.study.job.responses.all().delete()


def test_the_migration_matches_the_models():
    call_command("makemigrations", "evaluation", "--check", "--dry-run", verbosity=0)
