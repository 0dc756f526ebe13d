"""A Celery job beside `python -m csrr_model generate`, on the same checkpoint and held-out contexts.

python -m benchmarks.jobs CHECKPOINT CORPUS [--contexts N] [--beams N ...] [--runs N]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import django

from csrr_model.config import Decoding
from csrr_model.corpora import Dialogue, read_corpus
from tests.sites import ROOT, Site

if TYPE_CHECKING:
    from generation.models import Corpus, System

Replies = dict[str, str]


def write_contexts(path: Path, dialogues: Sequence[Dialogue]) -> Path:
    """Both a contexts file and, under the name test.jsonl, a corpus that is all test split."""
    rows = ({"id": d.key, "context_id": d.key, "context": d.context, "reference": d.reference} for d in dialogues)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def run_command(checkpoint: Path, contexts: Path, beam: int) -> tuple[float, Replies]:
    command = [sys.executable, "-m", "csrr_model", "generate", checkpoint, "--contexts", contexts, f"--beam={beam}"]
    began = time.perf_counter()
    output = subprocess.run(list(map(str, command)), cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    seconds = time.perf_counter() - began
    return seconds, {row["context_id"]: row["response"] for row in map(json.loads, output.splitlines())}


def run_job(corpus: "Corpus", system: "System", beam: int, contexts: int | None = None) -> tuple[float, float, Replies]:
    """Seconds from the call that queues it until it is done, and from then until it is scored."""
    from generation.jobs import queue_job
    from generation.models import Job

    began = time.perf_counter()
    job = queue_job("timed", corpus, [system], contexts=contexts, decoding=Decoding(beam=beam))
    row = Job.objects.filter(pk=job.pk)
    while row.filter(state=Job.State.RUNNING).exists():
        time.sleep(0.02)
    done = time.perf_counter()
    if error := row.get().error:
        raise SystemExit(error)
    while row.filter(metrics__isnull=True).exists():
        time.sleep(0.1)
    return done - began, time.perf_counter() - done, dict(job.responses.values_list("context__key", "text"))


def compare(folder: Path, checkpoint: Path, dialogues: Sequence[Dialogue], beams: list[int], runs: int) -> None:
    from generation.corpora import import_corpus
    from generation.systems import register_checkpoint

    contexts, one = write_contexts(folder / "test.jsonl", dialogues), write_contexts(folder / "1.jsonl", dialogues[:1])
    corpus, system = import_corpus("held out", contexts, None), register_checkpoint("", checkpoint, None)
    run_job(corpus, system, 1, contexts=10)  # loads the model
    start_up = statistics.median(run_command(checkpoint, one, 1)[0] for _ in range(runs))
    print(f"{len(dialogues):,} contexts. The command takes {start_up:.2f} s for a single one.")
    for beam in beams:
        taken = []
        for _ in range(runs):
            command, expected = run_command(checkpoint, contexts, beam)
            job, scoring, replies = run_job(corpus, system, beam)
            taken.append((command, job, scoring))
        command, job, scoring = map(statistics.median, zip(*taken, strict=True))
        same = sum(replies.get(key) == reply for key, reply in expected.items())
        print(
            f"beam {beam}: command {command:.2f} s, job {job:.2f} s, speed {command / job:.2f}; "
            f"less the command's start-up {(command - start_up) / job:.2f}; "
            f"{same:,} equal replies; metrics {scoring:.1f} s later",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("corpus", help="the one that it trained on; its test and validation dialogues are answered")
    parser.add_argument("--contexts", type=int, default=4500)
    parser.add_argument("--beams", type=int, nargs="+", default=[1, 5])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    splits = read_corpus(options.corpus).splits
    dialogues = [*splits["test"], *splits["valid"]][: options.contexts]
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder) / "home")
        try:
            site.run("list", "jobs")  # makes the tables
            site.spawn("worker")
            for name in os.environ.keys() - site.env.keys():
                del os.environ[name]
            os.environ.update(site.env, DJANGO_SETTINGS_MODULE="annotation_site.settings")
            django.setup()
            compare(Path(folder), options.checkpoint.resolve(), dialogues, options.beams, options.runs)
        finally:
            site.stop()


if __name__ == "__main__":
    main()
