"""Annotators at a human pace on PostgreSQL and Redis, while jobs and exports run without a break.

python -m benchmarks.soak [--annotators 200] [--minutes 10] [--sqlite]
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from benchmarks.annotator import Rater, check_export, raters_for
from benchmarks.results import prepare, write_responses
from tests.servers import Postgres, Redis
from tests.sites import ROOT, Site, family

SECONDS_A_SCREEN = (10, 30)  # for twelve scores: quicker than careful people are
DIALOGUES = ROOT / "annotation_site" / "demo" / "dialogues.jsonl"


def prepare_generation(site: Site) -> None:
    """A briefly trained checkpoint of the `small` size, and 4,500 contexts for it."""
    corpus, lines = site.home / "corpus.jsonl", DIALOGUES.read_text().splitlines()
    turns = [json.loads(line)["turns"] for line in lines]
    rows = ({"turns": [f"Scene {n}.", *turns[n % len(turns)]], "split": "test"} for n in range(4500))
    corpus.write_text("".join(json.dumps(row) + "\n" for row in rows))
    site.run("import_corpus", "scenes", corpus)
    trainer = Site(site.home, program=(sys.executable, "-m", "csrr_model"))
    trainer.run("train", "--model=csrr", "--preset=small", "--corpus", DIALOGUES, "--out", site.home / "csrr")
    site.run("add_system", "checkpoint", site.home / "csrr", "--name=CSRR")


def rate_until(over: threading.Event, rater: Rater) -> list[float]:
    pace, waits = random.Random(rater.name), []
    over.wait(pace.uniform(0, max(SECONDS_A_SCREEN)))
    rater.open()
    while not over.wait(pace.uniform(*SECONDS_A_SCREEN)):
        began = time.perf_counter()
        if not rater.rate():
            raise RuntimeError(f"{rater.name} ran out of work.")
        waits.append(time.perf_counter() - began)
    return waits


def repeat_until(over: threading.Event, work: Callable[[], object]) -> int:
    times = 0
    while not over.is_set():
        work()
        times += 1
    return times


def download(url: str, cookie: str) -> None:
    with urllib.request.urlopen(urllib.request.Request(url, headers={"Cookie": cookie})) as answer:
        while answer.read(2**20):
            pass


def megabytes(pids: list[int]) -> int:
    """Pages that processes share are counted once."""
    rollups = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(int(rollup.partition("Pss:")[2].split()[0]) for rollup in rollups) // 1024


def soak(site: Site, annotators: int, minutes: int) -> None:
    responses = write_responses(site.home / "soak.csv", contexts=annotators * minutes, systems=4)
    design = ("--annotators", annotators, "--ratings-per-response", 7)
    raters = raters_for(site.json("create_study", "soak", "--responses", responses, *design)["links"])
    exported, cookie = prepare(site, "large")
    prepare_generation(site)
    groups = {"web server": site.serve("--no-worker"), "worker": site.spawn("worker")}
    job = ("job", "queue", "load", "--corpus=scenes", "--system=CSRR", "--beam=5", "--wait")
    address, over = f"{site.url}/studies/{exported}/export/ratings.csv", threading.Event()
    memory: dict[str, list[int]] = {name: [] for name in groups}
    with ThreadPoolExecutor(annotators + 2) as pool:
        rating = [pool.submit(rate_until, over, rater) for rater in raters]
        jobs = pool.submit(repeat_until, over, lambda: site.run(*job))
        exports = pool.submit(repeat_until, over, lambda: download(address, cookie))
        try:
            for _ in range(minutes):
                time.sleep(60)
                for name, group in groups.items():
                    memory[name].append(megabytes([*family(group)]))
        finally:
            over.set()
    waits = [wait * 1000 for annotator in rating for wait in annotator.result()]  # any failed request raises here
    scores = [score for rater in raters for score in rater.acknowledged]
    check_export(scores, site.ratings("soak"))
    cuts = statistics.quantiles(waits, n=100, method="inclusive")
    print(f"{len(waits):,} screens saved with no error; the export holds exactly their {len(scores):,} scores.")
    print(f"Save and next, ms: median {cuts[49]:.0f}, 95% {cuts[94]:.0f}, 99% {cuts[98]:.0f}, worst {max(waits):.0f}.")
    print(f"Meanwhile: {jobs.result()} jobs of 4,500 contexts and {exports.result()} exports of 96,000 scores.")
    for name, sizes in memory.items():
        print(f"MB of the {name}, each minute: {sizes}")
    print(site.log.read_text().count("ERROR"), "errors were logged.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--annotators", type=int, default=200)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--sqlite", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        if not options.sqlite:
            os.environ["TEST_DATABASE_URL"] = stack.enter_context(Postgres()).url
            os.environ["TEST_BROKER_URL"] = stack.enter_context(Redis()).url
        site = Site(Path(stack.enter_context(tempfile.TemporaryDirectory())) / "home")
        stack.callback(site.stop)
        soak(site, options.annotators, options.minutes)


if __name__ == "__main__":
    main()
