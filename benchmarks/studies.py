"""Time and peak memory of `rejoinder create_study`, from the start of the process to its exit.

python -m benchmarks.studies [RESPONSES ...] [--runs N]
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.results import write_responses
from tests.sites import Site

SYSTEMS = 4
DESIGNS = {
    "7 ratings each": (),
    "7 ratings each, levelled": ("--surface", "level"),
    "1 rating each": ("--ratings-per-response", 1),
}


def create(site: Site, name: str, file: Path, responses: int, *options: object) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes."""
    began = time.perf_counter()
    process = site.start("create_study", name, "--responses", file, "--json", *options, stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if status or json.loads(output)["responses"] != responses:
        raise SystemExit(f"{name}: the study was not made in full.")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def measure(responses: int, runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder) / "home")
        site.study()  # makes the tables, and lets Python cache the compiled source
        file = write_responses(Path(folder) / "responses.csv", responses // SYSTEMS, SYSTEMS)
        for design, options in DESIGNS.items():
            taken = [create(site, f"{design} {run}", file, responses, *options) for run in range(runs)]
            seconds, cpu, peak = map(statistics.median, zip(*taken, strict=True))
            print(f"{responses:9,} responses, {design:25} {seconds:6.2f} s {cpu:6.2f} s CPU {peak:5.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[400, 10_000, 100_000], metavar="RESPONSES")
    parser.add_argument("--runs", type=int, default=3, help="the median of these is given (default: 3)")
    arguments = parser.parse_args()
    for size in arguments.sizes:
        measure(size, arguments.runs)
