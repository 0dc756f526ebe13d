from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from generation import downloads
from generation.command import RejoinderCommand
from generation.scoring import install_vectors


class Command(RejoinderCommand):
    help = "Import word vectors for Average, Extrema and Greedy, and score the finished jobs with them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", help="a word2vec or GloVe file, or google-news to download those (1.7 GB)")
        parser.add_argument("--json", action="store_true", help="print one JSON document")

    def handle(self, *args: Any, **options: Any) -> None:
        path = Path(options["source"])
        if options["source"] == "google-news":
            path = downloads.fetch(downloads.GOOGLE_NEWS, settings.HOME / "downloads")
        name, rescored = install_vectors(path)
        if options["json"]:
            self.write_json({"vectors": name, "rescored_jobs": rescored})
        else:
            self.stdout.write(f"Imported {name}. Jobs scored again: {rescored}.")
