"""Writing and deleting many rows in transactions so short that annotators never wait for them."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from django.db import connection, models

BATCH = 2000
BRIEF_SECONDS = 0.2  # a write that is over by then is not worth slowing down


def insert_rows(model: type[models.Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Several times faster than `bulk_create`. Values go in as they are, and a row that exists is left alone."""
    quote = connection.ops.quote_name
    head = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, fields))}) VALUES "
    slots = f"({', '.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        for batch in paced(rows):
            cursor.execute(f"{head}{', '.join([slots] * len(batch))} ON CONFLICT DO NOTHING", [*chain(*batch)])


def delete_rows(rows: models.QuerySet[Any]) -> None:
    """Nothing cascades: the database refuses to delete a row that another still points to."""
    table = connection.ops.quote_name(rows.model._meta.db_table)
    with connection.cursor() as cursor:
        for batch in paced(list(rows.values_list("pk", flat=True))):
            cursor.execute(f"DELETE FROM {table} WHERE id IN ({', '.join(['%s'] * len(batch))})", batch)


def paced(rows: Iterable[Any], rows_each: int = 1) -> Iterator[list[Any]]:
    """Batches to write one after another. `rows_each` is what one item costs, in plain inserted rows."""
    rows, took, began = iter(rows), 0.0, time.monotonic()
    while batch := list(islice(rows, max(1, BATCH // rows_each))):
        if (
            connection.vendor == "sqlite"
            and not connection.in_atomic_block
            and time.monotonic() - began > BRIEF_SECONDS
        ):
            time.sleep(took)  # SQLite's waiting writers poll for the lock, so they need gaps to find it free
        started = time.monotonic()
        yield batch
        took = time.monotonic() - started
