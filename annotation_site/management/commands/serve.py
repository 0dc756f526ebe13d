import contextlib
import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from annotation_site import home_folder, processes
from annotation_site.accounts import people
from generation.command import RejoinderCommand


class Command(RejoinderCommand):
    help = "Run the web server and a worker until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--host", default="127.0.0.1", help="the interface to listen on (default: this machine only)"
        )
        parser.add_argument("--no-worker", action="store_true", help="leave jobs to `rejoinder worker`")
        parser.add_argument("--demo", action="store_true", help="fill an empty site with a demo first")

    def handle(self, *args: Any, host: str, port: int, no_worker: bool, demo: bool, **options: Any) -> None:
        if demo and no_worker:
            raise CommandError("The demo's responses come from the worker: leave out --no-worker.")
        processes.require_free_port(host, port)
        if not os.environ.get("REJOINDER_URL"):
            home_folder.remember_port(settings.HOME, port)
            settings.SITE_URL = home_folder.local_address(settings.HOME)
        processes.stop_on_terminate()
        with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as children:
            if not no_worker:
                children.enter_context(processes.kept_running(processes.worker_command()))
            self._greet(self._seed_demo() if demo else None)
            connection.close()
            if status := children.enter_context(processes.running(processes.web_command(host, port))).wait():
                raise CommandError(f"The web server stopped with status {status}.")

    def _seed_demo(self) -> str | None:
        from annotation_site.demo import seeding

        return seeding.seed(say=self.stdout.write)

    def _greet(self, annotator_link: str | None) -> None:
        self.stdout.write(f"\nRejoinder is starting at {settings.SITE_URL}; Ctrl-C stops it. Data: {settings.HOME}\n\n")
        self.stdout.write(f"  Sign in:  {people.way_in()}")
        if annotator_link:
            self.stdout.write(f"  Rate:     {annotator_link}")
        self.stdout.flush()
