from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from generation.command import RejoinderCommand
from generation.corpora import import_corpus


class Command(RejoinderCommand):
    help = "Import Cornell, Ubuntu, DailyDialog or your own dialogues."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("path", help="a file, archive or folder; with --download, cornell or ubuntu")
        parser.add_argument("--download", action="store_true", help="fetch the corpus from its publisher")
        parser.add_argument("--encoding", default="utf-8")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        path = options["path"]
        if options["download"]:
            from generation.downloads import download_corpus

            path = download_corpus(path, settings.HOME / "downloads")
        corpus = import_corpus(options["name"], path, owner=None, encoding=options["encoding"])
        if options["json"]:
            facts = {fact: getattr(corpus, fact) for fact in ("id", "name", "format", "dialogues", "dropped")}
            return self.write_json(facts)
        counts = ", ".join(f"{count:,} {split}" for split, count in corpus.dialogues.items())
        self.stdout.write(f"Imported {corpus.name!r} ({corpus.format}) as corpus {corpus.pk}: {counts}.")
        for reason, count in corpus.dropped.items():
            self.stdout.write(f"Left out {count:,}: {reason}.")
