"""Plain SQL, for the few queries between one screen and the next.

The ORM takes ten times as long to build one of them as the database takes to answer it, and on SQLite every other
annotator waits meanwhile. Each statement runs unchanged on SQLite and PostgreSQL.
"""

from datetime import datetime
from typing import Any, TypeVar

from django.db import connection, models

Row = TypeVar("Row", bound=models.Model)


def select(statement: str, *values: object) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, _adapted(values))
        return cursor.fetchall()


def change(statement: str, *values: object) -> int:
    """Returns how many rows it changed."""
    with connection.cursor() as cursor:
        cursor.execute(statement, _adapted(values))
        return cursor.rowcount


def first(model: type[Row], condition: str, *values: object) -> Row | None:
    statement = f"SELECT * FROM {model._meta.db_table} WHERE {condition} LIMIT 1"
    return next(iter(model._default_manager.raw(statement, _adapted(values))), None)


def _adapted(values: tuple[object, ...]) -> list[Any]:
    return [connection.ops.adapt_datetimefield_value(v) if isinstance(v, datetime) else v for v in values]
