"""Leaving an annotator's ratings out of the results, and taking them back in. Nothing is deleted either way."""

from collections import defaultdict
from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction

from csrr_model.errors import Refusal
from evaluation.models import Annotator, Assignment, Study
from evaluation.rating.leases import retire_all
from evaluation.studies.batches import batches
from evaluation.studies.lookup import hold
from generation import audit

Retired = Assignment.Retired
MAX_REASON = 500
ROWS_TO_RETIRE = 20  # what retiring one assignment costs, counted in inserted rows
ROWS_TO_RESEAT = 80


def exclude(annotator: Annotator, reason: str, by: User | None) -> None:
    """Their seats go to others. Excluding again changes the reason, and completes an exclusion that was interrupted."""
    if not (reason := reason.strip()):
        raise Refusal("Give a reason for the exclusion. It is logged, and exported with the ratings.")
    if len(reason) > MAX_REASON:
        raise Refusal(f"A reason may have {MAX_REASON} characters at most.")
    with transaction.atomic():
        annotator.excluded_because = reason
        annotator.save(update_fields=["excluded_because"])
        audit.record(by, "exclude", annotator.study, f"{annotator.pseudonym}: {reason}")
    seats = annotator.assignments.filter(retired=Retired.LIVE, seat__isnull=False)
    for batch in batches(list(seats.values_list("pk", flat=True)), ROWS_TO_RETIRE):
        with transaction.atomic():
            hold(annotator.study)
            retire_all(seats.filter(pk__in=batch, annotator__excluded_because__gt=""), Retired.EXCLUDED)
    reseat(annotator.study)


def include(annotator: Annotator, by: User | None) -> int:
    """Undoes an exclusion. Returns the number of contexts on which others have taken their place meanwhile."""
    with transaction.atomic():
        hold(annotator.study)
        if Annotator.objects.filter(pk=annotator.pk).exclude(excluded_because="").update(excluded_because=""):
            audit.record(by, "undo exclusion", annotator.study, annotator.pseudonym)
        annotator.assignments.filter(retired=Retired.EXCLUDED).update(retired=Retired.REPLACED)
    annotator.excluded_because = ""
    reseat(annotator.study)
    replaced = annotator.assignments.filter(retired=Retired.REPLACED)
    replaced.filter(finished_at=None).update(retired=Retired.EXPIRED)
    return replaced.count()


def reseat(study: Study) -> None:
    """Gives work that lost its seat to an exclusion, since undone, a seat that nobody has taken."""
    waiting = study.assignments.filter(retired=Retired.REPLACED, annotator__excluded_because="")
    for batch in batches(list(waiting.order_by("pk").values_list("pk", flat=True)), ROWS_TO_RESEAT):
        with transaction.atomic():
            hold(study)
            _take_free_seats(list(waiting.filter(pk__in=batch).order_by("pk")))


def _take_free_seats(rows: Sequence[Assignment]) -> None:
    free: dict[int, list[Assignment]] = defaultdict(list)
    for seat in Assignment.objects.filter(item__in={row.item_id for row in rows}, annotator=None):
        free[seat.item_id].append(seat)
    for row in rows:
        for seat in sorted(free[row.item_id], key=lambda seat: seat.seat != row.seat):  # their own first
            # One statement, so that it fails if an annotator has just claimed the seat: `delete()` looks first.
            unclaimed = Assignment.objects.filter(pk=seat.pk, annotator=None)
            if unclaimed._raw_delete(unclaimed.db):
                Assignment.objects.filter(pk=row.pk).update(retired=Retired.LIVE, seat=seat.seat, seats=seat.seats)
                break
