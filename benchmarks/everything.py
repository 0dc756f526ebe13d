"""Time and peak memory of every page, API call and command, at the paper's size and at ten times that.

python -m benchmarks.everything [--times 1 10]

Prints Markdown rows. A page's time is the median of three requests after the first.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import requests

from benchmarks.files import WORDS, sentences, write_vectors
from benchmarks.results import PREPARE, measure_command, write_responses
from tests.annotation_site.addresses import addresses
from tests.sites import Site, family

Row = tuple[str, float, float]  # what, seconds, MB
CONTEXTS, RATED, ANNOTATORS = 4_500, 100, 7
ROUTES = "from tests.annotation_site.addresses import routes; print(*routes())"
# In order: later ones use what earlier ones made. {0} is the folder of inputs.
COMMANDS = """
import_corpus dialogues {0}/dialogues.jsonl
import_vectors {0}/vectors.bin
score {0}/responses.csv --vectors {0}/vectors.bin
create_study main --responses {0}/responses.csv --sample {rated} --annotators {annotators} --ratings-per-response 7
add_system endpoint http://127.0.0.1:9/v1 unused
job queue queued --corpus dialogues --system retrieval --contexts {rated}
job cancel queued
job extend queued --contexts {contexts}
job cancel queued
add_system lines {0}/lines.txt --job queued
job show main
job export main responses -o {0}/exported.jsonl
study draft --job main --name draft
study check draft
add_user ada
list jobs
""".strip().splitlines()
COMMANDS_WITH_RATINGS = """
study list
study show main
study links main
study file main
study payment main
study invite main 5
study exclude main A001 --reason benchmark
study include main A001
study pause main
study resume main
study clone main --name copy
study launch copy
study extend copy 8
study delete copy
export main table
export main ratings -o {0}/ratings.jsonl
export main archive -o {0}/archive.zip
analyze {0}/ratings.jsonl
job import extra {0}/responses.csv
delete job extra
backup {0}/backup.zip
restore {0}/backup.zip --replace
""".strip().splitlines()


def write_inputs(folder: Path, contexts: int) -> None:
    turns = sentences(11)
    with (folder / "dialogues.jsonl").open("w") as file:
        for number in range(10 * contexts):
            split = {0: "test", 1: "valid"}.get(number % 10, "train")
            file.write(json.dumps({"turns": [next(turns) + f" n{number}" for _ in range(5)], "split": split}) + "\n")
    (folder / "lines.txt").write_text("".join(next(turns) + "\n" for _ in range(contexts)))
    write_responses(folder / "responses.csv", contexts, systems=4)
    write_vectors(folder, len(WORDS))


def time_commands(site: Site, lines: list[str], times: int) -> Iterator[Row]:
    sizes = {"contexts": CONTEXTS * times, "rated": RATED * times, "annotators": ANNOTATORS * times}
    for line in lines:
        Path("/proc/self/clear_refs").write_text("5")  # a child's peak starts from its parent's
        seconds, megabytes = measure_command(site, *line.format(site.home.parent, **sizes).split())
        name = " ".join(line.split(" --")[0].split(" {")[0].split()[:3])
        yield f"rejoinder {name}", seconds, megabytes


class Server:
    """One gunicorn worker, so that its memory is that of the request in hand."""

    def __init__(self, site: Site, cookie: str) -> None:
        self.site, self.session = site, requests.Session()
        token = site.json("add_user", "benchmark", "--token")["token"]
        self.session.headers.update({"Cookie": cookie, "Authorization": f"Token {token}"})
        site.env["WEB_CONCURRENCY"] = "1"
        self.process = Path(f"/proc/{max(family(site.serve('--no-worker')))}")
        self.rows: list[Row] = []

    def ask(self, method: str, address: str, **options: Any) -> tuple[requests.Response, Row]:
        (self.process / "clear_refs").write_text("5")  # starts the peak anew
        began = time.perf_counter()
        response = self.session.request(method, self.site.url + address, allow_redirects=False, **options)
        seconds = time.perf_counter() - began
        peak = int((self.process / "status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
        return response, (f"{method} {address}", seconds, peak)

    def call(self, method: str, path: str, body: dict[str, Any] | None = None, **options: Any) -> Any:
        response, row = self.ask(method, f"/api/{path}", json=body, **options)
        if not response.ok:
            sys.exit(f"{method} {path}: {response.text}")
        self.rows.append(row)
        return response.json() if response.content else None

    def first(self, section: str, name: str) -> int:
        things = self.ask("GET", f"/api/{section}/")[0].json()["results"]
        return next(thing["id"] for thing in things if thing["name"] == name)


def time_pages(server: Server) -> Iterator[Row]:
    named = {"corpora": ["dialogues"], "systems": ["unused"], "jobs": ["main"], "studies": ["main", "draft"]}
    ids = {section: [server.first(section, name) for name in names] for section, names in named.items()}
    for route in server.site.python(ROUTES).split():
        for address in addresses(route, ids | {"people": [1]}):
            response, (name, _, peak) = server.ask("GET", address)
            if response.status_code == 200:
                yield name, statistics.median(server.ask("GET", address)[1][1] for _ in range(3)), peak


def time_calls(server: Server, times: int) -> list[Row]:
    """Forms post to the same functions. A worker would do the rest of an upload, a trial or a job."""
    call, rated = server.call, server.first("studies", "main")
    with (server.site.home.parent / "responses.csv").open("rb") as file:
        upload = call("POST", "uploads/", files={"file": file}, data={"holds": "responses"})["id"]
    call("DELETE", f"uploads/{upload}/")
    system = call("POST", "systems/endpoint/", {"url": "http://127.0.0.1:9/v1", "model": "idle"})["id"]
    call("POST", "trials/", {"system": system, "turns": ["Hello."]})
    order = {"name": "timed", "corpus": server.first("corpora", "dialogues"), "contexts": RATED * times}
    job = call("POST", "jobs/", order | {"systems": [system, server.first("systems", "unused")]})["id"]
    call("POST", f"jobs/{job}/extend/", {"contexts": CONTEXTS * times})
    for verb in ("cancel", "retry", "cancel", "reference"):
        call("POST", f"jobs/{job}/{verb}/")
    call("PATCH", f"jobs/{job}/", {"shared": True})
    call("DELETE", f"jobs/{job}/systems/{system}/")
    call("DELETE", f"jobs/{job}/")
    call("DELETE", f"systems/{system}/")
    study = call("POST", "studies/", {"job": server.first("jobs", "main")})["id"]
    call("PATCH", f"studies/{study}/", {"sample_size": RATED * times})
    for verb in ("clone", "launch", "pause", "resume"):
        call("POST", f"studies/{study}/{verb}/", {})
    call("POST", f"studies/{study}/annotators/", {"count": ANNOTATORS * times})
    call("POST", f"studies/{study}/extend/", {"ratings_per_response": 8})
    call("PUT", f"studies/{study}/open-link/", {"enabled": True})
    call("PUT", f"studies/{study}/sharing/", {"usernames": ["ada"]})
    call("DELETE", f"studies/{study}/")
    call("POST", f"studies/{rated}/annotators/1/exclude/", {"reason": "benchmark"})
    call("POST", f"studies/{rated}/annotators/1/include/", {})
    call("DELETE", f"studies/{rated}/identities/")
    person = call("POST", "people/", {"name": "grace"})["id"]
    call("POST", f"people/{person}/link/")
    return server.rows


def time_everything(times: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder) / "home")
        with ProcessPoolExecutor(1) as other:
            other.submit(write_inputs, Path(folder), CONTEXTS * times).result()
        site.run("list", "jobs")  # sets up the database
        try:
            yield from time_commands(site, COMMANDS, times)
            _, cookie = json.loads(site.python(PREPARE.format(name="main")))
            server = Server(site, cookie)
            yield from time_pages(server)
            yield from time_calls(server, times)
            yield from time_commands(site, COMMANDS_WITH_RATINGS, times)
        finally:
            site.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10], help="multiples of the paper's size")
    for times in parser.parse_args().times:
        for name, seconds, megabytes in time_everything(times):
            print(f"| {times}x | `{name}` | {seconds:.3f} s | {megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
