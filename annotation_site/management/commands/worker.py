import contextlib
import signal
from argparse import ArgumentParser
from typing import Any

from django.db import connection

from annotation_site import processes
from generation.command import RejoinderCommand


class Command(RejoinderCommand):
    help = "Run one Celery worker until Ctrl-C. Start one for each GPU."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queues",
            default=processes.QUEUES,
            help="`gpu` has checkpoints and Hugging Face models, `default` all other work (default: both)",
        )

    def handle(self, *args: Any, queues: str, **options: Any) -> None:
        connection.close()
        processes.stop_on_terminate()
        self.stdout.write(f"Working on the queues {queues}; Ctrl-C stops.")
        self.stdout.flush()
        with contextlib.suppress(KeyboardInterrupt), processes.kept_running(processes.worker_command(queues)):
            signal.pause()
