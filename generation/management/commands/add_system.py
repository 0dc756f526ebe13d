from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from generation import systems
from generation.command import RejoinderCommand
from generation.imports import add_outputs, lines_as_responses
from generation.models import Job, System
from generation.names import checked_name, find
from generation.responses_file import read_lines, read_responses


class Command(RejoinderCommand):
    help = "Register a checkpoint, a Hugging Face model or an endpoint, or add a file of outputs to a job."

    def add_arguments(self, parser: ArgumentParser) -> None:
        kinds = parser.add_subparsers(dest="kind", required=True)
        checkpoint = kinds.add_parser("checkpoint", help="a folder that csrr_model trained")
        checkpoint.add_argument("path")
        hub = kinds.add_parser("hub", help="a causal or sequence-to-sequence Hugging Face model")
        hub.add_argument("model", help="its id, or the absolute path of its folder")
        endpoint = kinds.add_parser("endpoint", help="an OpenAI-compatible chat API")
        endpoint.add_argument("url", help="such as http://127.0.0.1:11434/v1")
        endpoint.add_argument("model")
        endpoint.add_argument("--key-variable", default="", help="the workers' environment variable with the key")
        endpoint.add_argument("--concurrency", type=int, default=4, help="requests at once from each worker")
        responses = kinds.add_parser("responses", help="a responses file, whose systems join a job")
        lines = kinds.add_parser("lines", help="one response a line, in the order of `job export JOB contexts`")
        for kind in (responses, lines):
            kind.add_argument("path", type=Path)
            kind.add_argument("--job", required=True, help="its name or id")
            kind.add_argument("--encoding", default="utf-8")
        for kind in (hub, endpoint):
            kind.add_argument("--prompt", default=systems.DEFAULT_PROMPT)
        for kind in (checkpoint, hub, endpoint, lines):
            kind.add_argument("--name", default="", help="what tables call it")
        for kind in kinds.choices.values():
            kind.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        added = _from_file(**options) if "job" in options else [_register(**options)]
        if options["json"]:
            return self.write_json({"systems": [{"id": s.pk, "name": s.name, "kind": s.kind} for s in added]})
        for system in added:
            self.stdout.write(f"{system.name!r} is system {system.pk}.")


def _register(kind: str, name: str, **options: Any) -> System:
    if kind == "checkpoint":
        return systems.register_checkpoint(name, options["path"], None)
    if kind == "hub":
        return systems.register_hub_model(name, options["model"], None, prompt=options["prompt"])
    chosen = {option: options[option] for option in ("url", "model", "prompt", "key_variable", "concurrency")}
    return systems.register_endpoint(name, owner=None, **chosen)


def _from_file(kind: str, path: Path, encoding: str, **options: Any) -> list[System]:
    job = find(Job.objects.all(), options["job"])
    if kind == "responses":
        return add_outputs(job, read_responses(path, encoding=encoding))
    name = checked_name(options["name"] or path.stem)
    return add_outputs(job, lines_as_responses(job, name, read_lines(path, encoding=encoding), path.name))
