"""Work on a whole study, cut into transactions that annotators never wait long for."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from django.db import connection

T = TypeVar("T")
ROWS_PER_TRANSACTION = 4000
BURST_SECONDS = 0.25


def batches(things: Sequence[T], rows_each: int = 1) -> Iterator[Sequence[T]]:
    """After a first burst, rests as long as each batch took: SQLite's writers get the lock only by finding it free."""
    size = max(1, ROWS_PER_TRANSACTION // rows_each)
    began = time.monotonic()
    for start in range(0, len(things), size):
        batch_began = time.monotonic()
        yield things[start : start + size]
        now = time.monotonic()
        if connection.vendor == "sqlite" and now - began > BURST_SECONDS and not connection.in_atomic_block:
            time.sleep(now - batch_began)
