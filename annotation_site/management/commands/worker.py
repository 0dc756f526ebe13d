import contextlib
import signal
from argparse import ArgumentParser
from typing import Any

from django.db import connection

from annotation_site import processes
from csrr_model.errors import Refusal
from generation.command import RejoinderCommand
from generation.models import Queue


class Command(RejoinderCommand):
    help = "Run one Celery worker until Ctrl-C. Start one for each GPU."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queues",
            default=processes.QUEUES,
            help="`gpu` has checkpoints and Hugging Face models, `default` all other work (default: both)",
        )

    def handle(self, *args: Any, queues: str, **options: Any) -> None:
        if unknown := set(queues.split(",")) - set(Queue.values):
            raise Refusal(f"There is no queue {min(unknown)!r}. Choose from {', '.join(Queue.values)}.")
        connection.close()
        processes.stop_on_terminate()
        self.stdout.write(f"Working on the queues {queues}; Ctrl-C stops.")
        self.stdout.flush()
        with contextlib.suppress(KeyboardInterrupt), processes.kept_running(processes.worker_command(queues)):
            signal.pause()
