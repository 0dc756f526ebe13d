"""Plain SQL, for the few queries between one screen and the next.

The ORM takes ten times as long to build one of them as the database takes to answer it, and on SQLite every other
annotator waits meanwhile. Each statement runs unchanged on SQLite and PostgreSQL.
"""

import fcntl
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.models.sql import Query

Row = TypeVar("Row", bound=models.Model)


@contextmanager
def queued_transaction() -> Iterator[None]:
    """SQLite's waiting writers sleep for ever longer, while newcomers pass them. A file lock wakes them at once."""
    with ExitStack() as stack:
        if connections[DEFAULT_DB_ALIAS].vendor == "sqlite":
            folder = os.open(settings.HOME, os.O_RDONLY)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX)
        with transaction.atomic():
            yield


def select(statement: str, *values: object) -> list[tuple[Any, ...]]:
    return _execute(statement, values, lambda cursor: cursor.fetchall())


def change(statement: str, *values: object) -> int:
    """Returns how many rows it changed."""
    return _execute(statement, values, lambda cursor: cursor.rowcount)


def first(model: type[Row], condition: str, *values: object) -> Row | None:
    statement, as_models = _reader(model)
    return next(as_models(select(f"{statement} WHERE {condition} LIMIT 1", *values)), None)


def _execute(statement: str, values: Sequence[Any], read: Callable[[Any], Any]) -> Any:
    connection = connections[DEFAULT_DB_ALIAS]
    adapt = connection.ops.adapt_datetimefield_value
    with connection.cursor() as cursor:
        cursor.execute(statement, [adapt(value) if isinstance(value, datetime) else value for value in values])
        return read(cursor)


@cache
def _reader(model: type[Row]) -> tuple[str, Callable[[list[Any]], Any]]:
    """The model's SELECT, and what turns its rows into instances. `raw()` would work both out for every query."""
    compiler = Query(model).get_compiler(DEFAULT_DB_ALIAS)
    statement, _ = compiler.as_sql()
    converters = compiler.get_converters([column for column, _, _ in compiler.select])
    names = [field.attname for field in model._meta.concrete_fields]

    def as_models(rows: list[Any]) -> Any:
        return (model.from_db(DEFAULT_DB_ALIAS, names, row) for row in compiler.apply_converters(rows, converters))

    return statement, as_models
