from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.results.exports import checked_format
from evaluation.results.output import check_destination, working, write_out
from evaluation.stats.formats import write_table
from evaluation.stats.ratings_file import read_ratings
from evaluation.stats.report import report_on_file
from evaluation.stats.terminal import as_text
from generation.command import RejoinderCommand


class Command(RejoinderCommand):
    help = "Means, tests and agreement for any ratings file. It needs no study."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("ratings", type=Path, help="context_id, system, annotator, criterion, score; one score a row")
        add("--encoding", default="utf-8", help="of the ratings file (default: utf-8)")
        add("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
        how = parser.add_mutually_exclusive_group().add_argument
        how("--json", action="store_const", dest="format", const="json", help="every figure, as one JSON document")
        how("--format", help="the table as csv, xlsx, md, tex, json or jsonl (default: a report to read)")

    def handle(self, *, ratings: Path, encoding: str, format: str | None, output: Path | None, **options: Any) -> None:
        format = format or (output.suffix[1:] if output else "") or "txt"
        format = format if format == "txt" else checked_format("table", format)
        check_destination(output, format, source=ratings)
        with working("Analysing"):
            report = report_on_file(ratings.name, read_ratings(ratings, encoding=encoding))
        write_out([as_text(report).encode() if format == "txt" else write_table(report, format)], output)
