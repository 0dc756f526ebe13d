"""A backup is a zip file: the database as SQLite, and the data folder's corpora and checkpoints."""

import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone

from annotation_site import home_folder
from annotation_site.backups import databases
from csrr_model.errors import BadFile, Refusal
from generation import audit
from generation.models import FLOORS, Corpus, System

DATABASE = "rejoinder.sqlite3"
# Left out: the secret key, the broker's wake-ups, unconfirmed uploads, and downloads and vectors, which are copies.
FOLDERS = ("corpora", "checkpoints")


def back_up(path: Path | None = None) -> Path:
    path = path or settings.HOME / "backups" / f"rejoinder-{timezone.now():%Y%m%d-%H%M%S-%f}.zip"
    if path.exists():
        raise Refusal(f"{path} exists, and a backup never overwrites anything. Give a new file name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with _scratch(path.parent) as scratch:
        databases.dump(scratch / DATABASE)
        with (scratch / "draft").open("wb") as draft:
            with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
                archive.write(scratch / DATABASE, DATABASE, zipfile.ZIP_DEFLATED, compresslevel=1)
                for file in _files(settings.HOME):
                    if not file.is_relative_to(scratch.resolve()):  # or the draft would be copied into itself
                        archive.write(file, file.relative_to(settings.HOME))
            draft.flush()
            os.fsync(draft.fileno())
        (scratch / "draft").chmod(0o600)  # it holds annotators' links and identities
        (scratch / "draft").replace(path)
    audit.record(None, "backup", path.name)
    return path


def restore(path: Path, *, replace: bool) -> Path | None:
    """Returns the backup that was first made of what the site held, if it held anything."""
    if in_use() and not replace:
        raise Refusal("This site has data, which a restore replaces. Add --replace; it is backed up first.")
    with _scratch(settings.HOME) as scratch:
        _unpack(path, scratch)
        before = back_up() if in_use() else None
        databases.load(scratch / DATABASE)
        for file in _files(scratch):
            target = settings.HOME / file.relative_to(scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, target)
    audit.record(None, "restore", path.name)
    return before


def move_to_postgresql() -> None:
    """Copies the data folder's SQLite database into the empty one of DATABASE_URL, and sets the file aside."""
    source = settings.SQLITE["NAME"]
    if connection.vendor != "postgresql":
        raise Refusal("Set DATABASE_URL to the PostgreSQL database that the site is to move to.")
    if (settings.HOME / home_folder.MOVED_DATABASE).exists():
        raise Refusal(f"The site in {settings.HOME} has already moved. Backup and restore take it to another database.")
    if not source.exists():
        raise Refusal(f"There is no SQLite database at {source}. Set REJOINDER_HOME to the site's data folder.")
    if in_use():
        raise Refusal("The database of DATABASE_URL already holds a site. Move to an empty one.")
    with _scratch(settings.HOME) as scratch, closing(sqlite3.connect(source, timeout=1)) as old:
        try:
            # Only possible with no other connection: a running server would go on taking ratings that we left behind.
            old.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.OperationalError as error:
            raise Refusal("The SQLite site is still running. Stop its server and workers, then move it.") from error
        with closing(sqlite3.connect(scratch / DATABASE)) as copy:
            old.backup(copy)
        databases.load(scratch / DATABASE)
    source.rename(settings.HOME / home_folder.MOVED_DATABASE)
    audit.record(None, "move", "the site", "from SQLite to PostgreSQL")


def in_use() -> bool:
    made = Corpus.objects.exists() or System.objects.exclude(kind__in=FLOORS).exists()
    return made or User.objects.filter(last_login__isnull=False).exists()


def _files(folder: Path) -> list[Path]:
    """Without the files that a training run is writing, which may be gone in a moment."""
    found = (file for name in FOLDERS for file in (folder / name).rglob("*"))
    return sorted(file for file in found if file.is_file() and file.suffix != ".partial")


def _unpack(path: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            archive.getinfo(DATABASE)
            archive.extractall(folder)
        with closing(sqlite3.connect(folder / DATABASE)) as database:
            database.execute("SELECT 1 FROM generation_corpus")  # an empty file would migrate into an empty site
    except (zipfile.BadZipFile, zlib.error, KeyError, sqlite3.DatabaseError) as error:
        raise BadFile(f"{path} is not a whole Rejoinder backup: {error}. Nothing was changed.") from error


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=".scratch-", dir=parent) as folder:
        yield Path(folder)
