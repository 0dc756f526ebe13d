"""Hands out seats on demand, under a lease, and takes back those that are abandoned."""

from datetime import datetime
from uuid import uuid4

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from evaluation.models import Annotator, Assignment, Item, Reply, Study
from evaluation.rating import sql
from evaluation.rating.course import Course
from evaluation.rating.design import design_of
from evaluation.studies.ordering import seat_order

# A scalar subquery, which PostgreSQL must answer from the index; given NOT EXISTS it may read all of a person's rows.
FREE_SEAT = """
    SELECT id FROM evaluation_assignment WHERE study_id = %s AND annotator_id IS NULL AND item_id = (
      SELECT item_id FROM evaluation_assignment free
      WHERE study_id = %s AND annotator_id IS NULL AND item_id >= %s
        AND (SELECT 1 FROM evaluation_assignment WHERE annotator_id = %s AND item_id = free.item_id) IS NULL
      ORDER BY item_id LIMIT 1)
    ORDER BY seat <> %s, seat LIMIT 1"""
# No joins here: with one, PostgreSQL lets two claimers both win.
TAKE_SEAT = """
    UPDATE evaluation_assignment SET annotator_id = %s, step = %s, token = %s, claimed_at = %s, expires_at = %s
    WHERE id = %s AND annotator_id IS NULL"""
LAST_SEAT = """
    SELECT item_id FROM evaluation_assignment WHERE annotator_id = %s AND step > 0 AND seat IS NOT NULL
    ORDER BY step DESC LIMIT 1"""
HAS_RATED = """
    SELECT 1 FROM evaluation_assignment
    WHERE annotator_id = %s AND step > 0 AND seat IS NOT NULL AND finished_at IS NOT NULL ORDER BY step LIMIT 1"""


@transaction.atomic(savepoint=False)
def claim_next(annotator: Annotator) -> Assignment | None:
    """The assignment that they have in hand, or else their next one; None if there is none for them now."""
    return next_assignment(annotator) if lock(annotator) else None


def next_assignment(annotator: Annotator) -> Assignment | None:
    """For a caller who holds their `lock`."""
    if annotator.study.state != Study.State.OPEN:
        return None
    last = latest(annotator)
    if last and in_hand(last):
        return last
    steps = steps_taken(last)
    course = Course.of(annotator)
    if item := course.next_unseated(steps):
        return _assign_unseated(annotator, item, steps + 1)
    if not course.quota_met(steps) and _take_seat(annotator, steps + 1):
        return latest(annotator)
    if item := course.next_unseated(steps, last_chance=True):
        return _assign_unseated(annotator, item, steps + 1)
    return None


def lock(annotator: Annotator) -> bool:
    """Makes this person's other requests wait for the transaction, and says whether they may be given work."""
    clause = " FOR NO KEY UPDATE" if connection.features.has_select_for_no_key_update else ""
    query = "SELECT NOT revoked AND excluded_because = '' FROM evaluation_annotator WHERE id = %s"
    return any(allowed for (allowed,) in sql.select(query + clause, annotator.pk))


def latest(annotator: Annotator) -> Assignment | None:
    return sql.first(Assignment, "annotator_id = %s AND step > 0 ORDER BY step DESC", annotator.pk)


def in_hand(assignment: Assignment) -> bool:
    return not assignment.finished_at and not assignment.retired


def steps_taken(last: Assignment | None) -> int:
    return (last and last.step) or 0


def has_rated(annotator: Annotator) -> bool:
    return bool(sql.select(HAS_RATED, annotator.pk))


def lease_end(annotator: Annotator, now: datetime) -> datetime:
    """Anyone can make up ids for the open link, so a newcomer from it keeps a seat only until another needs it."""
    return now if annotator.from_open_link and not has_rated(annotator) else now + annotator.study.lease


def renew(annotator: Annotator, assignment: Assignment) -> None:
    """For someone back from a break. Reloading buys no time from the open link, where a script could do it for ever."""
    now = timezone.now()
    if assignment.expires_at and assignment.expires_at <= now and not annotator.from_open_link:
        Assignment.objects.filter(pk=assignment.pk).update(expires_at=lease_end(annotator, now))


def retire(assignment: Assignment, why: str) -> None:
    """The row keeps its scores, which no longer count, and a fresh one takes its seat."""
    retire_all(Assignment.objects.filter(pk=assignment.pk), why)
    assignment.refresh_from_db(fields=["retired"])


@transaction.atomic(savepoint=False)
def retire_all(assignments: QuerySet[Assignment], why: str) -> None:
    live = list(assignments.filter(retired="", annotator__isnull=False).select_for_update(of=["self"], no_key=True))
    Assignment.objects.filter(pk__in=[row.pk for row in live]).update(retired=why)
    Assignment.objects.bulk_create(
        Assignment(study_id=row.study_id, item_id=row.item_id, seat=row.seat, seats=row.seats, order=row.order)
        for row in live
        if row.seat is not None
    )


def leased_to_others(study: Study, annotator: Annotator | None) -> QuerySet[Assignment]:
    """The seats that could come to this person, or to a newcomer; the first to expire first."""
    leased = Assignment.objects.filter(study=study, expires_at__isnull=False, finished_at=None, retired="")
    if annotator:
        leased = leased.exclude(Exists(annotator.assignments.filter(item=OuterRef("item"))))
    return leased.order_by("expires_at")


def has_room(study: Study) -> bool:
    """Whether a newcomer would get a seat now."""
    free = Assignment.objects.filter(study=study, annotator=None)
    return free.exists() or leased_to_others(study, None).filter(expires_at__lte=timezone.now()).exists()


def _take_seat(annotator: Annotator, step: int) -> bool:
    now = timezone.now()
    start, until = _search_start(annotator), lease_end(annotator, now)
    while seat := _free_seat(annotator, start) or _free_seat(annotator, 0) or _reopened_seat(annotator, now):
        if sql.change(TAKE_SEAT, annotator.pk, step, uuid4().hex, now, until, seat):
            return True
    return False


def _search_start(annotator: Annotator) -> int:
    """The search goes on from their last item, so that it never passes again over the seats that they left behind."""
    if last := sql.select(LAST_SEAT, annotator.pk):
        return last[0][0] + 1
    study = annotator.study
    if not study.quota:
        return 0
    # Each starts where the one before will stop. Were all to start at the top, the last seats would be k to a
    # dialogue, and the last people, who may take one of each, could not fill their quota.
    position = (annotator.number - 1) * study.quota % design_of(study).dialogues
    items = study.items.filter(kind=Item.Kind.RATED, position__gte=position).order_by("position")
    return items.values_list("pk", flat=True).first() or 0


def _free_seat(annotator: Annotator, start: int) -> int | None:
    study = annotator.study
    usual = (annotator.number - 1) % study.ratings_per_response  # who keeps one seat sees exactly balanced orders
    found = sql.select(FREE_SEAT, study.pk, study.pk, start, annotator.pk, usual)
    return found[0][0] if found else None


def _reopened_seat(annotator: Annotator, now: datetime) -> int | None:
    # A locked row is being saved or taken. Waiting for it could deadlock two people who want each other's.
    expired = leased_to_others(annotator.study, annotator).filter(expires_at__lte=now)
    row = expired.select_for_update(skip_locked=True, of=["self"], no_key=True).first()
    if row is None:
        return None
    retire(row, Assignment.Retired.EXPIRED)
    return _free_seat(annotator, row.item_id)


def _assign_unseated(annotator: Annotator, item: int, step: int) -> Assignment:
    study = annotator.study
    replies = list(Reply.objects.filter(item=item).order_by("pk").values_list("pk", flat=True))
    return Assignment.objects.create(
        study=study,
        item_id=item,
        seats=study.ratings_per_response,
        order=seat_order(replies, annotator.number),
        annotator=annotator,
        step=step,
        token=uuid4(),
        claimed_at=timezone.now(),
    )
