"""Deleting a study, in steps short enough not to hold up the annotators of others."""

from collections.abc import Iterator, Sequence

from django.contrib.auth.models import User
from django.db import transaction

from csrr_model.errors import Refusal
from evaluation.models import Assignment, Entry, Item, Reply, Revision, Score, Study
from evaluation.studies.batches import batches
from generation import audit


def count_ratings(study: Study) -> int:
    return Score.objects.filter(criterion__study=study).count()


def delete_study(study: Study, by: User | None, confirmation: str = "") -> None:
    """A study with ratings goes only if `confirmation` is its name."""
    with transaction.atomic():
        ratings = count_ratings(study)
        if ratings and confirmation.strip() != study.name:
            raise Refusal(f"{study.name!r} holds {ratings:,} ratings. To delete them for good, confirm with its name.")
        # Should this be interrupted, what is left is a draft, and never part of a study's results.
        Study.objects.filter(pk=study.pk).update(
            state=Study.State.DRAFT, launched_at=None, launch_attempt=None, open_token=None
        )
        study.annotators.update(revoked=True)
        audit.record(by, "delete study", study, f"{ratings} ratings")
    remove_study(study, ratings)


def remove_study(study: Study, ratings: int = 0) -> None:
    for batch in item_batches(study, ratings):
        with transaction.atomic():
            remove_items(batch)
    study.delete()


def item_batches(study: Study, ratings: int = 0) -> Iterator[Sequence[int]]:
    items = list(study.items.order_by("pk").values_list("pk", flat=True))
    rows_each = 2 * study.systems.count() + study.ratings_per_response + ratings // len(items) if items else 1
    return batches(items, 2 * rows_each)


def remove_items(item_ids: Sequence[int]) -> None:
    # `delete()` would first load every row, to look for dependants that are already gone.
    for rows in (
        Revision.objects.filter(score__reply__item__in=item_ids),
        Score.objects.filter(reply__item__in=item_ids),
        Assignment.objects.filter(item__in=item_ids),
        Entry.objects.filter(reply__item__in=item_ids),
        Reply.objects.filter(item__in=item_ids),
        Item.objects.filter(pk__in=item_ids),
    ):
        rows._raw_delete(rows.db)
