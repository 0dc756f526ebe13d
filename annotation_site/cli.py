"""The `rejoinder` console script."""

import atexit
import gc
import io
import sqlite3
import sys

import django
from django.conf import settings
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import DatabaseError

OUR_APPS = {"annotation_site": "The site", "generation": "Corpora, systems and jobs", "evaluation": "Studies"}


def main() -> None:
    # Collecting among Django's imports, and again at exit, costs a tenth of a second and frees nothing.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    match sys.argv[1:]:
        case [] | ["help" | "--help" | "-h"]:
            print(overview())
        case ["version" | "--version"]:
            from importlib.metadata import version

            print(version("rejoinder"))
        case arguments:
            _run(arguments)


def _run(arguments: list[str]) -> None:
    try:
        execute_from_command_line(["rejoinder", *arguments])
    except DatabaseError as error:
        if getattr(error.__cause__, "sqlite_errorcode", None) not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        raise SystemExit(
            f"The database is damaged ({error}). Stop the site, move {settings.DATABASES['default']['NAME']}* to "
            "another folder, and run `rejoinder restore` on a backup."
        ) from error


def overview() -> str:
    """Django's own list would bury our commands among forty of its own, and say nothing about any."""
    django.setup()
    lines = ["Usage: rejoinder COMMAND ...; `rejoinder COMMAND --help` explains one."]
    for app, heading in OUR_APPS.items():
        names = sorted(name for name, owner in get_commands().items() if owner == app)
        lines += ["", heading, *(f"  {name:20}{load_command_class(app, name).help.split('. ')[0]}" for name in names)]
    return "\n".join(line.removesuffix(".") for line in lines)
