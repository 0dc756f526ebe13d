import sys
from argparse import ArgumentParser
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from django.conf import settings

from csrr_model.activity import showing
from csrr_model.config import Decoding
from generation import exports, jobs
from generation.command import RejoinderCommand
from generation.corpora import HELD_OUT
from generation.imports import import_responses
from generation.models import Corpus, Job, System
from generation.names import find
from generation.progress import progress
from generation.responses_file import read_responses
from generation.systems import find_system

ACTIONS = {
    "show": "say how far it is",
    "watch": "follow it to its end",
    "cancel": "stop it, and keep what is finished",
    "retry": "generate what is missing or failed",
    "extend": "add contexts or systems",
    "remove": "take a system and its responses out",
    "export": "write its responses or contexts",
}


class Command(RejoinderCommand):
    help = "Queue, follow, change and export generation jobs. Things are given by name or id."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        _queue_arguments(actions.add_parser("queue", help="have systems answer a sample of a corpus"))
        imported = actions.add_parser("import", help="make a finished job of a responses file")
        imported.add_argument("name")
        imported.add_argument("path")
        imported.add_argument("--encoding", default="utf-8")
        for action, purpose in ACTIONS.items():
            actions.add_parser(action, help=purpose).add_argument("job")
        by_name = actions.choices
        by_name["extend"].add_argument("--contexts", type=int, help="how many it should have in all")
        by_name["extend"].add_argument("--system", action="append", default=[], dest="systems")
        by_name["remove"].add_argument("system")
        by_name["export"].add_argument("what", choices=list(exports.COLUMNS))
        by_name["export"].add_argument("--format", choices=exports.FORMATS, default="jsonl")
        by_name["export"].add_argument("-o", "--output", type=Path)
        for action in ("queue", "retry", "extend"):
            by_name[action].add_argument("--wait", action="store_true", help="follow it to its end")
        for action in by_name.keys() - {"export"}:
            by_name[action].add_argument("--json", action="store_true")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "queue":
            job = _queue(**options)
        elif action == "import":
            with showing(lambda: f"Importing {options['path']}…"):
                responses = read_responses(options["path"], encoding=options["encoding"])
                job = import_responses(options["name"], responses, None)
        else:
            job = find(Job.objects.all(), options["job"])
        match action:
            case "export":
                return _export(job, options["what"], options["format"], options["output"])
            case "cancel":
                jobs.cancel(job)
            case "retry":
                jobs.retry(job)
            case "extend":
                jobs.extend(job, contexts=options["contexts"], systems=map(find_system, options["systems"]))
            case "remove":
                jobs.remove_system(job, find(System.objects.filter(jobs=job), options["system"]), None)
        if action == "watch" or options.get("wait"):
            from generation.watching import wait_for

            wait_for(job)
        self._report(job, options["json"])

    def _report(self, job: Job, as_json: bool) -> None:
        now, url = progress(job), settings.SITE_URL + job.get_absolute_url()
        if as_json:
            systems = [asdict(each) | {"system": each.system.name} for each in now.systems]
            facts = {"id": job.pk, "name": job.name, "url": url, "metrics": job.metrics}
            return self.write_json(facts | vars(now) | {"systems": systems})
        self.stdout.write(f"Job {job.pk}, {job.name!r}, is {now.state}: {url}")
        for each in now.systems:
            failed = f", {each.failed:,} of them failed" if each.failed else ""
            self.stdout.write(f"  {each.system.name}: {each.done:,} of {each.total:,}{failed}")
        if now.error:
            self.stdout.write(now.error)
        if now.queues_without_worker:
            self.stdout.write("No worker is running for this job. Start one with: rejoinder worker")


def _queue_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name")
    parser.add_argument("--corpus", required=True)
    parser.add_argument(
        "--system",
        action="append",
        required=True,
        dest="systems",
        help="once for each; built in: reference, random, stock, retrieval",
    )
    parser.add_argument("--contexts", type=int, help="the size of the sample (default: the whole split)")
    parser.add_argument("--split", choices=HELD_OUT, default="test")
    parser.add_argument("--seed", type=int, default=0)
    for name, default in asdict(jobs.DEFAULT_DECODING).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default, help="(%(default)s)")


def _queue(name: str, corpus: str, systems: list[str], **options: Any) -> Job:
    decoding = Decoding(**{field.name: options[field.name] for field in fields(Decoding)})
    sample = {option: options[option] for option in ("contexts", "split", "seed")}
    chosen = map(find_system, systems)
    return jobs.queue_job(name, find(Corpus.objects.all(), corpus), chosen, decoding=decoding, **sample)


def _export(job: Job, what: str, format: str, output: Path | None) -> None:
    pieces = exports.export(job, what, format, by=None)
    if output:
        with output.open("wb") as file, showing(lambda: f"Writing {output}…"):
            file.writelines(pieces)
    else:
        sys.stdout.buffer.writelines(pieces)
