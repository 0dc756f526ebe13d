"""Handing out work. Its holder renews a lease for as long as it lives, so slow work is never taken for lost."""

import logging
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

from django.db import InterfaceError, OperationalError, connection
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from generation.models import Chunk, Scoring, Trial, Upload, Work
from generation.waking import SILENCE

MAX_ATTEMPTS = 4
PAUSE_AFTER_CRASH = timedelta(seconds=2)
OUTAGE_PAUSE_SECONDS = 2
OUTAGE_PATIENCE_SECONDS = 600
Result = TypeVar("Result")
log = logging.getLogger(__name__)


def next_waiting(queues: Sequence[str]) -> Work | None:
    """What somebody is watching a page for goes before the chunks of long jobs."""
    kinds: list[QuerySet[Any]] = [
        Trial.objects.select_related("system"),
        Upload.objects.all(),
        Scoring.objects.all(),
        Chunk.objects.filter(job__whole=True).select_related("job", "system"),
    ]
    for rows in kinds:
        if work := rows.filter(_free(), queue__in=queues).order_by("pk").first():
            return work
    return None


def claim(work: Work) -> bool:
    """The attempt is counted before it is made, so that work that kills its worker is not tried for ever."""
    if not held(work).filter(_free()).update(attempts=work.attempts + 1, leased_until=Now() + SILENCE):
        return False
    work.attempts += 1
    return True


def renew(work: Work) -> None:
    held(work).update(leased_until=Now() + SILENCE)


def put_back(work: Work, error: str) -> None:
    held(work).update(error=error, leased_until=Now() + PAUSE_AFTER_CRASH)


def held(work: Work) -> QuerySet[Any]:
    """The work's row, unless it has been finished, withdrawn or claimed again since."""
    # No joins here: with one, PostgreSQL lets two claimers both win.
    return type(work)._default_manager.filter(pk=work.pk, pending=True, attempts=work.attempts)


def outlast_outage(action: Callable[[], Result]) -> Result:
    """An outage is not the work's fault, so it costs no attempt and no finished response."""
    deadline = time.monotonic() + OUTAGE_PATIENCE_SECONDS
    while True:
        try:
            return action()
        except (OperationalError, InterfaceError) as error:
            if time.monotonic() > deadline:
                raise
            log.warning("Waiting for the database: %s", str(error).strip())
            connection.close()
            time.sleep(OUTAGE_PAUSE_SECONDS)


def _free() -> Q:
    return Q(pending=True) & (Q(leased_until=None) | Q(leased_until__lt=Now()))
