"""Copying a whole database to and from an SQLite file, which is the form that every backup holds."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db.migrations.loader import MigrationLoader

from csrr_model.errors import BadFile
from generation.snapshot import snapshot

FILE = "file"
BATCH = 1000


def dump(path: Path) -> None:
    """The site's database at one moment, while others go on writing to it."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(path)) as target:
            connection.connection.backup(target)
        return
    with _attached(path), snapshot():
        _replace_rows(source=DEFAULT_DB_ALIAS, target=FILE)


def load(path: Path) -> None:
    """Replaces all that the site's database holds, in one transaction. A file of an older release is migrated."""
    with _attached(path):
        if connection.vendor == "sqlite":
            connection.ensure_connection()
            connections[FILE].connection.backup(connection.connection)
        else:
            _replace_rows(source=FILE, target=DEFAULT_DB_ALIAS)


@contextmanager
def _attached(path: Path) -> Iterator[None]:
    wanted = {DEFAULT_DB_ALIAS: {"ENGINE": settings.SQLITE["ENGINE"], "NAME": path}}
    connections.settings[FILE] = connections.configure_settings(wanted)[DEFAULT_DB_ALIAS]
    try:
        history = MigrationLoader(connections[FILE])
        if unknown := history.applied_migrations.keys() - history.disk_migrations.keys():
            raise BadFile(f"This data is from a later Rejoinder (it has {'.'.join(min(unknown))}). Upgrade first.")
        call_command("migrate", database=FILE, verbosity=0, interactive=False, skip_checks=True)
        yield
    finally:
        connections[FILE].close()
        del connections[FILE], connections.settings[FILE]


def _replace_rows(source: str, target: str) -> None:
    tables = apps.get_models(include_auto_created=True)
    database = connections[target]
    # Foreign keys are checked at the commit, so the order of the tables does not matter.
    with transaction.atomic(using=target), database.cursor() as cursor:
        for statement in database.ops.sql_flush(no_style(), [table._meta.db_table for table in tables]):
            cursor.execute(statement)
        for table in tables:
            _copy_table(table, source, target)
        for statement in database.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)


def _copy_table(table: type[models.Model], source: str, target: str) -> None:
    """Plain inserts, because `bulk_create` would stamp every `auto_now_add` field anew."""
    database, fields = connections[target], table._meta.concrete_fields
    quote = database.ops.quote_name
    head = f"INSERT INTO {quote(table._meta.db_table)} ({', '.join(quote(str(f.column)) for f in fields)}) VALUES "
    slots = f"({', '.join(['%s'] * len(fields))})"
    stored = table._base_manager.using(source).order_by("pk").values_list(*(field.attname for field in fields))
    rows = stored.iterator(BATCH)
    with database.cursor() as cursor:
        while batch := list(islice(rows, BATCH)):
            cells = chain.from_iterable(zip(fields, row, strict=True) for row in batch)
            values = [field.get_db_prep_save(value, database) for field, value in cells]
            cursor.execute(head + ", ".join([slots] * len(batch)), values)
