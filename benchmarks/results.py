"""Time and peak memory of the results page, the exports and `analyze`, on studies with simulated ratings.

python -m benchmarks.results [paper] [large] [million] [--home FOLDER]

With --home, the studies are made once and kept there.
"""

import argparse
import csv
import http.client
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.files import WORDS, sentences, write_vectors
from tests.sites import Site

# Contexts in the job, contexts rated, systems, ratings per response, annotators. Each response has three scores.
STUDIES = {"paper": (4_500, 100, 4, 7, 7), "large": (1_000, 1_000, 8, 4, 40), "million": (12_000, 12_000, 4, 7, 200)}
PATHS = {
    "Results page": "/studies/{}/results/",
    "Examples page": "/studies/{}/results/examples/",
    "API, results": "/api/studies/{}/results/",
    **{name: f"/studies/{{}}/export/{name}" for name in ("ratings.csv", "ratings.jsonl", "ratings.xlsx", "table.tex")},
    **{name: f"/studies/{{}}/export/{name}" for name in ("means.pdf", "archive.zip")},
}
PREPARE = """
import json
from django.contrib.auth.models import User
from django.test import Client
from evaluation.models import Study
from evaluation.results.simulate import simulate_ratings
from generation.scoring import score_job
study = Study.objects.get(name={name!r})
if not study.simulated:
    score_job(study.job)
    simulate_ratings(study)
client = Client()
client.force_login(User.objects.get_or_create(username="benchmark", is_superuser=True)[0])
print(json.dumps([study.pk, client.cookies.output(attrs=[], header="", sep=";").strip()]))
"""


def write_responses(path: Path, contexts: int, systems: int) -> Path:
    texts = sentences(11)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["context_id", "context", "system", "response", "reference"])
        for key in range(contexts):
            context, reference = "\n".join(next(texts) for _ in range(5)), next(texts)
            writer.writerows([key, context, f"system {n}", next(texts), reference] for n in range(systems))
    return path


def prepare(site: Site, name: str) -> tuple[int, str]:
    """The study's id, and an admin's cookie."""
    contexts, rated, systems, k, annotators = STUDIES[name]
    if not (site.home / "vectors.bin").exists():
        site.run("import_vectors", write_vectors(site.home, len(WORDS)))
    if not (responses := site.home / f"{name}.csv").exists():
        design = ("--sample", rated, "--ratings-per-response", k, "--annotators", annotators)
        site.run("create_study", name, "--responses", write_responses(responses, contexts, systems), *design)
    pk, cookie = json.loads(site.python(PREPARE.format(name=name)))
    return pk, cookie


@contextmanager
def serving(site: Site) -> Iterator[http.client.HTTPConnection]:
    site.serve("--no-worker")
    try:
        yield http.client.HTTPConnection("127.0.0.1", site.port)
    finally:
        site.stop()


def fetch(connection: http.client.HTTPConnection, path: str, cookie: str) -> float:
    began = time.perf_counter()
    connection.request("GET", path, headers={"Cookie": cookie})
    response = connection.getresponse()
    while response.read(2**20):
        pass
    if response.status != 200:
        sys.exit(f"{path} answered {response.status}.")
    return time.perf_counter() - began


def repeated(run: Callable[[], float]) -> list[float]:
    """Up to 16 timings, and fewer where they are long enough to be steady."""
    times = [run()]
    while len(times) < 16 and sum(times) < 2:
        times.append(run())
    return times


def time_requests(site: Site, name: str, paths: dict[str, str]) -> None:
    pk, cookie = prepare(site, name)
    with serving(site) as connection:
        for title, path in paths.items():
            first, *later = repeated(partial(fetch, connection, path.format(pk), cookie))
            usual = statistics.median(later or [first])
            print(f"| {name} | {title} | {usual:.3f} s | first: {first:.2f} s |", flush=True)


def measure_command(site: Site, *arguments: str | Path) -> tuple[float, float]:
    """Seconds from start to exit, and peak MB."""
    began = time.perf_counter()
    process = subprocess.Popen([*site.program, *arguments], env=site.env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, arguments))} failed.")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def time_command(site: Site, name: str, title: str, *arguments: str | Path) -> None:
    peaks = []

    def run() -> float:
        seconds, megabytes = measure_command(site, *arguments)
        peaks.append(megabytes)
        return seconds

    print(f"| {name} | `{title}` | {statistics.median(repeated(run)):.2f} s | {max(peaks):.0f} MB |", flush=True)


def five_columns(export: Path) -> Path:
    """A ratings file as people bring it, with its rows in no order."""
    path = export.with_suffix(".plain.csv")
    with export.open(encoding="utf-8-sig", newline="") as source, path.open("w", newline="") as file:
        rows = (row[:5] for row in csv.reader(source))
        writer = csv.writer(file)
        writer.writerow(next(rows))
        while block := [*islice(rows, 20_000)]:
            writer.writerows(random.Random(0).sample(block, len(block)))
    return path


def time_commands(site: Site, name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for format in ("csv", "jsonl"):
            file = Path(folder) / f"ratings.{format}"
            time_command(site, name, f"export ratings --format {format}", "export", name, "ratings", "-o", file)
            time_command(site, name, f"analyze, that {format} export", "analyze", file, "--json")
        time_command(site, name, "analyze, five columns", "analyze", five_columns(file.with_suffix(".csv")), "--json")
    time_command(site, name, "export table", "export", name, "table")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"any of {', '.join(STUDIES)} (default: all)")
    parser.add_argument("--home", type=Path)
    options = parser.parse_args()
    if unknown := set(options.studies) - set(STUDIES):
        parser.error(f"no such study: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(options.home or Path(scratch) / "home")
        for name in options.studies or STUDIES:
            time_requests(site, name, PATHS if name == "paper" else dict(list(PATHS.items())[:2]))
            time_commands(site, name)


if __name__ == "__main__":
    main()
