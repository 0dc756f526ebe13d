from argparse import ArgumentParser
from typing import Any

from generation.command import RejoinderCommand
from generation.deletion import delete
from generation.models import Corpus, Job, System
from generation.names import find

KINDS: dict[str, Any] = {"corpus": Corpus, "system": System, "job": Job}


class Command(RejoinderCommand):
    help = "Delete a corpus or system that no job uses, or a job that no study uses."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("what", choices=list(KINDS))
        parser.add_argument("name", help="its name or id")

    def handle(self, *args: Any, what: str, name: str, **options: Any) -> None:
        thing = find(KINDS[what].objects.all(), name)
        delete(thing, by=None)
        self.stdout.write(f"Deleted the {what} {thing.name!r}.")
