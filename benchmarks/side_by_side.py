"""Rejoinder as shipped and, with --peers, other rating tools doing the same work in the same run.

make bench ARGS="[TRIAL ...] [--peers [NAME ...]]"

Every score that a tool acknowledged is checked against its export. docs/benchmarks/rating.md has the method.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.peers.label_studio import LabelStudio
from benchmarks.peers.pearmut import Pearmut
from benchmarks.peers.potato import Potato
from benchmarks.peers.rejoinder import Rejoinder
from benchmarks.peers.tool import Peer, Tool
from benchmarks.peers.trials import ROUNDS, Browsing, Exporting, Launching, Saving, Trial
from benchmarks.peers.work import Work
from tests.servers import postgres_programs

PEERS: dict[str, type[Peer]] = {"pearmut": Pearmut, "potato": Potato, "label-studio": LabelStudio}
TRIALS = ("saving", "small", "scale", "browser", "import", "export")
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"  # some tools' pages ask for outside files


def trials_of(tool: Tool, names: list[str], k: int, browser: Browser | None) -> Iterator[Trial]:
    ours = isinstance(tool, Rejoinder)
    if "saving" in names:
        yield Saving(tool, Work(10_000, 32, k))
    if "small" in names:
        yield Saving(tool, Work(400, 7, k))
    if "scale" in names and ours:
        for screens in (1_000, 100_000):  # each in a database of its own
            yield Saving(Rejoinder(tool.folder / str(screens), tool.stack), Work(screens, 32, k))
    if browser:
        layouts = ("single", "together") if ours else ("single",)
        yield from (Browsing(tool, Work(400, k, k, layout), browser) for layout in layouts)
    if "import" in names:
        yield Launching(tool, Work(10_000, 32, k))
    if "export" in names:
        yield Exporting(tool, Work(400, k, k))


def measure(trials: list[Trial]) -> None:
    """The tools take turns, so that a change in the machine's speed falls on all of them."""
    for number in range(1, ROUNDS + 1):
        print(f"Measuring, round {number} of {ROUNDS}", file=sys.stderr)
        for trial in trials:
            trial.measure()


def table(trials: list[Trial]) -> Iterator[str]:
    tools = list(dict.fromkeys(trial.tool.name for trial in trials))
    rows: dict[str, dict[str, float]] = {}
    for trial in trials:
        for what, median in trial.medians().items():
            rows.setdefault(what, {})[trial.tool.name] = median
    yield f"| Median | {' | '.join(tools)} |"
    yield "|---" * (1 + len(tools)) + "|"
    for what, medians in rows.items():
        cells = []
        for tool in tools:
            cells.append(f"{medians[tool]:,.{int(medians[tool] < 100)}f}" if tool in medians else "")
            if tool in medians and tool != Rejoinder.name and Rejoinder.name in medians:
                ratio = medians[Rejoinder.name] / medians[tool]
                cells[-1] += f" ({ratio if what.endswith('per second') else 1 / ratio:.2f}x)"
        yield f"| {what} | {' | '.join(cells)} |"


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("trials", nargs="*", metavar="TRIAL", help=f"any of {', '.join(TRIALS)} (default: all)")
    add("--peers", nargs="*", choices=PEERS, help="install these from PyPI and run them too (default: all three)")
    add("--python", default="python3.12", help="for the peers' environments (default: python3.12)")
    add("--environments", type=Path, metavar="FOLDER", help="keep those environments here for the next run")
    add("--ratings-per-response", type=int, choices=range(1, 8), default=7, metavar="K", help="1 to 7 (default: 7)")
    options = parser.parse_args()
    options.trials = options.trials or list(TRIALS)
    options.peers = [] if options.peers is None else options.peers or list(PEERS)
    if unknown := set(options.trials) - set(TRIALS):
        parser.error(f"no such trial: {', '.join(unknown)}")
    if "browser" in options.trials and not shutil.which("chromium"):
        parser.error("the browser trial needs chromium on the PATH; install it, or name the other trials")
    if options.peers and not shutil.which(options.python):
        parser.error(f"{options.python} was not found; name a Python 3.12 with --python")
    if "label-studio" in options.peers and not postgres_programs():
        parser.error("Label Studio is run on PostgreSQL, whose initdb was not found")
    return options


def main() -> None:
    options = read_options()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # a checkout would be compiled at every start, unlike a package
    with ExitStack() as stack:
        scratch, browser = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        tools: list[Tool] = [Rejoinder(scratch / "rejoinder", stack)]
        for name in options.peers:
            environment = PEERS[name].install((options.environments or scratch).resolve(), options.python)
            tools.append(PEERS[name](scratch / name, stack, environment))
        if "browser" in options.trials:
            chromium = stack.enter_context(sync_playwright()).chromium
            browser = chromium.launch(executable_path=shutil.which("chromium"), args=[ONLY_LOOPBACK, "--disable-quic"])
        trials: list[Trial] = []
        for tool in tools:
            print(f"Preparing {tool.name}", file=sys.stderr)
            trials += trials_of(tool, options.trials, options.ratings_per_response, browser)
        measure(trials)
        for tool in tools:
            scores = sum(trial.check() for trial in trials if trial.tool.name == tool.name)
            print(f"{tool.name}: the exports hold exactly the {scores:,} scores that were acknowledged.")
    print("", *table(trials), sep="\n")
    if options.peers:
        print("\nIn brackets: how many times better Rejoinder is. Under 1, that tool is ahead.")


if __name__ == "__main__":
    main()
