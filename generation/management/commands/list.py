from argparse import ArgumentParser
from typing import Any

from generation.command import RejoinderCommand
from generation.models import Corpus, Job, Shareable, System
from generation.systems import add_floors

KINDS: dict[str, tuple[type[Shareable], str]] = {
    "corpora": (Corpus, "format"),
    "systems": (System, "kind"),
    "jobs": (Job, "state"),
}


class Command(RejoinderCommand):
    help = "List the site's corpora, systems or jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("what", choices=list(KINDS))
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, what: str, **options: Any) -> None:
        add_floors()
        model, fact = KINDS[what]
        things = model._default_manager.filter(whole=True).order_by("pk")
        rows = [{key: getattr(thing, key) for key in ("id", "name", fact, "description")} for thing in things]
        if options["json"]:
            return self.write_json({what: rows})
        lines = (f"{row['id']:>4}  {row[fact]:<13} {row['name']} ({row['description']})" for row in rows)
        self.stdout.write("\n".join(lines) or "None yet.")
