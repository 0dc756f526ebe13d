from typing import Any

from annotation_site.backups.archive import move_to_postgresql
from csrr_model.activity import showing
from generation.command import RejoinderCommand


class Command(RejoinderCommand):
    help = "Copy a stopped SQLite site into the empty PostgreSQL database that DATABASE_URL names."

    def handle(self, **options: Any) -> None:
        with showing(lambda: "Moving…"):
            move_to_postgresql()
        self.stdout.write("Moved. Keep DATABASE_URL set from now on; links and passwords are the same as before.")
