from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.results.exports import FORMATS, SCOPES, checked_format, export
from evaluation.results.output import check_destination, working, write_out
from evaluation.studies.lookup import find_study
from generation.command import RejoinderCommand
from generation.models import Job


class Command(RejoinderCommand):
    help = "Export a study's table, its ratings, a figure, its methods paragraph, or an archive of them all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study", help="its name or id")
        add("what", choices=FORMATS)
        add(
            "--format",
            help="table: csv, xlsx, md, tex, json, jsonl; ratings: csv, xlsx, jsonl; figures: svg, pdf "
            "(default: by the name of the output file, or else the first)",
        )
        add("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
        add("--scope", choices=SCOPES, default="job", help="automatic metrics over the whole job or the rated sample")
        add("--metric", default="", help="the one that the `metrics` figure shows")

    def handle(self, *, study: str, what: str, format: str | None, output: Path | None, **options: Any) -> None:
        format = checked_format(what, format or (output.suffix[1:] if output else ""))
        check_destination(output, format)
        found = find_study(study)
        if what in ("table", "archive", "metrics") and found.job.state == Job.State.DONE and not found.job.metrics:
            from generation.scoring import score_job

            self.stderr.write("Computing the automatic metrics, which no worker has done yet.", style_func=str)
            score_job(found.job)
        with working("Analysing"):
            file = export(found, what, format, None, scope=options["scope"], metric=options["metric"])
        write_out(file.pieces, output)
