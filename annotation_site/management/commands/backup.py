from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from annotation_site.backups.archive import back_up, in_use
from csrr_model.activity import showing
from generation.command import RejoinderCommand


class Command(RejoinderCommand):
    help = "Write the database, corpora and checkpoints to one zip file. The site may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", type=Path, nargs="?", help="default: a dated file under backups/ in the data folder"
        )
        parser.add_argument("--json", action="store_true")

    def handle(self, *, file: Path | None, json: bool, **options: Any) -> None:
        if not in_use():  # as under cron, which has none of the shell's variables
            self.stderr.write(f"The site in {settings.HOME} is empty. Are REJOINDER_HOME and DATABASE_URL right?")
        with showing(lambda: "Backing up…"):
            path = back_up(file)
        if json:
            return self.write_json({"file": str(path)})
        self.stdout.write(f"Wrote {path} ({path.stat().st_size / 1e6:,.1f} MB).")
