"""Writing and deleting many rows in transactions so short that annotators never wait for them."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Any

from django.db import connection, models

BATCH = 2000
BRIEF_SECONDS = 0.2  # a write that is over by then is not worth slowing down
GAP_SECONDS = 0.05  # a writer that has waited so briefly tries again at least this often


def insert_rows(model: type[models.Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Several times faster than `bulk_create`. Values go in as they are, and a row that exists is left alone."""
    quote = connection.ops.quote_name
    head = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, fields))}) VALUES "
    slots = f"({', '.join(['?' if connection.vendor == 'sqlite' else '%s'] * len(fields))})"
    for batch in paced(rows):
        statement = f"{head}{', '.join([slots] * len(batch))} ON CONFLICT DO NOTHING"
        connection.ensure_connection()
        # The driver's own cursor: Django's would spend a fifth of the time on translating placeholders.
        with connection.wrap_database_errors, closing(connection.connection.cursor()) as cursor:
            cursor.execute(statement, [*chain(*batch)])


def delete_rows(rows: models.QuerySet[Any]) -> None:
    """Nothing cascades: the database refuses to delete a row that another still points to."""
    table = connection.ops.quote_name(rows.model._meta.db_table)
    with connection.cursor() as cursor:
        for batch in paced(list(rows.values_list("pk", flat=True))):
            cursor.execute(f"DELETE FROM {table} WHERE id IN ({', '.join(['%s'] * len(batch))})", batch)


def paced(rows: Iterable[Any], rows_each: int = 1) -> Iterator[list[Any]]:
    """Batches to write one after another. `rows_each` is what one item costs, in plain inserted rows."""
    takes_turns = connection.vendor == "sqlite" and not connection.in_atomic_block
    version = _data_version() if takes_turns else None
    rows, took, rested = iter(rows), 0.0, time.monotonic()
    while batch := list(islice(rows, max(1, BATCH // rows_each))):
        # SQLite's waiting writers poll for the lock, so they need gaps to find it free: few, until one turns up.
        if takes_turns and time.monotonic() - rested > BRIEF_SECONDS:
            if _data_version() == version:
                time.sleep(GAP_SECONDS)
                rested = time.monotonic()
            else:
                time.sleep(took)
        started = time.monotonic()
        yield batch
        took = time.monotonic() - started


def _data_version() -> int:
    """Changes whenever another connection commits."""
    with connection.cursor() as cursor:
        return cursor.execute("PRAGMA data_version").fetchone()[0]
