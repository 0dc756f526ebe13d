from argparse import ArgumentParser
from typing import Any

from generation.command import RejoinderCommand
from generation.models import System
from generation.names import find
from generation.renaming import rename


class Command(RejoinderCommand):
    help = "Change what a system is called in every job, study and table."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("system", help="its name or id")
        parser.add_argument("name")

    def handle(self, *args: Any, system: str, name: str, **options: Any) -> None:
        rename(found := find(System.objects.all(), system), name, by=None)
        self.stdout.write(f"{found.name!r} is system {found.pk}.")
