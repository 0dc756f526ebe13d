"""Writing many rows quickly, without keeping annotators waiting."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

from django.db import connection, models

T = TypeVar("T")
ROWS_PER_STATEMENT = 500
ROWS_PER_TRANSACTION = 4000
UNPACED_SECONDS = 0.25


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[int]:
    """The new ids, in the order of the rows. Values go to the database as they are: JSON as text, and no defaults.

    `bulk_create` spends most of its time on model instances that nobody reads.
    """
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    placeholders = f"({', '.join(['%s'] * len(columns))})"
    ids: list[int] = []
    with connection.cursor() as cursor:
        for start in range(0, len(rows), ROWS_PER_STATEMENT):
            part = rows[start : start + ROWS_PER_STATEMENT]
            statement = f"INSERT INTO {target} VALUES {', '.join([placeholders] * len(part))} RETURNING id"
            cursor.execute(statement, list(chain.from_iterable(part)))
            ids += sorted(row[0] for row in cursor.fetchall())  # ids ascend, but SQLite may return them in any order
    return ids


def paced(things: Sequence[T], rows_each: int = 1) -> Iterator[Sequence[T]]:
    """Batches that each fit one short transaction, with a rest between them once the work has run for a while.

    SQLite has no queue for its write lock: a waiting annotator gets it only by finding it free.
    """
    size = max(1, ROWS_PER_TRANSACTION // rows_each)
    began = time.monotonic()
    for start in range(0, len(things), size):
        batch_began = time.monotonic()
        yield things[start : start + size]
        now = time.monotonic()
        if connection.vendor == "sqlite" and now - began > UNPACED_SECONDS and not connection.in_atomic_block:
            time.sleep(min(now - batch_began, 0.1))
