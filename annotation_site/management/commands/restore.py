from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation_site.backups.archive import restore
from csrr_model.activity import showing
from generation.command import RejoinderCommand


class Command(RejoinderCommand):
    help = "Make this site what a backup holds, on SQLite or PostgreSQL. The site may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="replace what the site holds, after backing it up")

    def handle(self, *, file: Path, replace: bool, **options: Any) -> None:
        with showing(lambda: "Restoring…"):
            before = restore(file, replace=replace)
        self.stdout.write(f"Restored {file}." + (f" What the site held before is in {before}." if before else ""))
