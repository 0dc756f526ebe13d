"""The base of every `rejoinder` command."""

import fcntl
import json
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from csrr_model.errors import Refusal
from generation.outages import describe_outage


def bring_database_up_to_date() -> None:
    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the web server and a worker may start together
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


class RejoinderCommand(BaseCommand):
    """Sets up the data folder, and turns a refusal into one message without a traceback."""

    needs_database = True
    requires_system_checks: list[str] = []  # they import every view, which light commands cannot afford
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.needs_database:
                bring_database_up_to_date()
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal
        except UnicodeEncodeError as error:
            raise CommandError(f"{error.object!a} is not UTF-8 text. Set your terminal to UTF-8.") from error
        except Exception as error:
            if outage := describe_outage(error):
                raise CommandError(f"{outage} ({str(error).strip()})") from error
            if isinstance(error, OSError) and error.filename:
                raise CommandError(f"{error.filename}: {error.strerror}.") from error
            raise

    def write_json(self, document: object) -> None:
        self.stdout.write(json.dumps(document, ensure_ascii=False, allow_nan=False))
