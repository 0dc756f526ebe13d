"""What a paid study must survive. The job's own faults are with the worker's tests."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import threading
import time
import urllib.error
import urllib.request
from itertools import pairwise

import pytest

from benchmarks.annotator import Unconfirmed, check_export, raters_for
from tests.servers import Postgres
from tests.sites import wait_for

pytestmark = pytest.mark.slow


class Crowd:
    """Annotators who rate without a break, and send a screen again until it is acknowledged."""

    def __init__(self, links, pause=0.0):
        self.raters, self.pause, self.leaving = raters_for(links), pause, threading.Event()
        self.threads = [threading.Thread(target=self._work, args=[rater], daemon=True) for rater in self.raters]
        self.saves, self.failures = [], []

    def __enter__(self):
        for rater, thread in zip(self.raters, self.threads, strict=True):
            rater.open()
            thread.start()
        return self

    def _work(self, rater):
        while rater.form and (rater.filled or not self.leaving.wait(self.pause)):
            try:
                rater.rate()
                self.saves.append(time.monotonic())
            except Unconfirmed as failure:
                self.failures.append(str(failure))
                time.sleep(0.05)

    def wait_for_saves(self, count):
        goal = len(self.saves) + count
        wait_for(lambda: len(self.saves) >= goal)

    def __exit__(self, *error):
        self.leaving.set()
        for thread in self.threads:
            thread.join(60)

    def check(self, site):
        check_export([rating for rater in self.raters for rating in rater.acknowledged], site.ratings("pilot"))


def error_page(url):
    with pytest.raises(urllib.error.HTTPError) as failure:
        urllib.request.urlopen(url)
    return failure.value.status, failure.value.read().decode()


def test_twenty_kills_of_the_web_server_lose_and_double_nothing(site):
    links = site.study(contexts=3000, annotators=4)["links"]
    web, moments = site.serve("--no-worker"), random.Random(0)
    with Crowd(links) as crowd:
        for _ in range(20):
            crowd.wait_for_saves(4)
            time.sleep(moments.random() / 20)
            site.kill(web)
            web = site.serve("--no-worker")
    assert len(crowd.failures) >= 20
    crowd.check(site)


def test_the_site_explains_a_lost_database_and_recovers_by_itself(site):
    if "DATABASE_URL" not in site.env:
        pytest.skip("needs PostgreSQL")
    with Postgres() as postgres:
        site.env["DATABASE_URL"] = postgres.url
        links = site.study(contexts=3000, annotators=4)["links"]
        site.serve("--no-worker")
        with Crowd(links) as crowd:
            crowd.wait_for_saves(20)
            postgres.crash()
            for url in (f"{site.url}/healthz", links[0]):
                status, page = error_page(url)
                assert status == 503 and "database cannot be reached" in page
            refused = site.run("export", "pilot", "ratings", check=False).stderr
            assert "database cannot be reached" in refused and "Traceback" not in refused
            postgres.start()
            crowd.wait_for_saves(20)
        assert set(crowd.failures) == {"status 503"}
        crowd.check(site)
    assert "/r/…" in site.log.read_text() and links[0].split("/")[-2] not in site.log.read_text()


@contextlib.contextmanager
def small_disk(folder):
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m,mode=700", "tmpfs", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def cramped(site, tmp_path):
    """A site whose tables are on a small disk, and that disk."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to mount a small disk")
    with contextlib.ExitStack() as stack:
        if "DATABASE_URL" in site.env:
            postgres = stack.enter_context(Postgres())
            disk = stack.enter_context(small_disk(postgres.folder / "disk"))
            shutil.chown(disk, postgres.user)
            postgres.execute(f"CREATE TABLESPACE small LOCATION '{disk}'", "CREATE DATABASE site TABLESPACE small")
            site.env["DATABASE_URL"] = postgres.url.removesuffix("postgres") + "site"
        else:
            disk = stack.enter_context(small_disk(tmp_path / "disk"))
            site.env["REJOINDER_HOME"] = str(disk)
        stack.callback(site.stop)
        yield site, disk


def fill(disk, spare):
    with contextlib.suppress(OSError):  # the site is writing too
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - spare))


def test_a_full_disk_is_explained_and_loses_no_rating(cramped):
    site, disk = cramped
    links = site.study(contexts=1000, annotators=2)["links"]
    site.serve("--no-worker")
    with Crowd(links, pause=0.01) as crowd:
        crowd.wait_for_saves(10)
        fill(disk, spare=100_000)
        wait_for(lambda: crowd.failures)
        (disk / "filler").unlink()
        crowd.wait_for_saves(10)
    assert set(crowd.failures) == {"status 503"}
    crowd.check(site)


def test_a_full_disk_leaves_no_half_of_an_import(cramped):
    site, disk = cramped
    site.run("add_user", "ada")
    fill(disk, spare=500_000)
    refused = site.run("create_study", "pilot", "--responses", site.responses_file(contexts=3000), check=False).stderr
    assert "disk is full" in refused and "Traceback" not in refused
    (disk / "filler").unlink()
    assert site.json("list", "jobs")["jobs"] == site.json("list", "corpora")["corpora"] == []
    assert site.study(contexts=100)["contexts"] == 100


def test_annotators_save_in_the_middle_of_a_large_import(site):
    links = site.study(contexts=3000, annotators=2)["links"]
    site.serve("--no-worker")
    with Crowd(links, pause=0.02) as crowd:
        began = time.monotonic()
        site.run("create_study", "large", "--responses", site.responses_file(contexts=20_000))
        ended = time.monotonic()
    moments = [began, *sorted(moment for moment in crowd.saves if began < moment < ended), ended]
    longest_wait = max(later - earlier for earlier, later in pairwise(moments))
    assert longest_wait < (ended - began) / 4  # one long transaction would be most of it
    assert not crowd.failures
    crowd.check(site)


def test_annotators_save_while_an_export_is_half_read(site):
    links = site.study(contexts=3000, annotators=2)["links"]
    site.serve("--no-worker")
    with Crowd(links) as crowd:
        crowd.wait_for_saves(500)
        with site.start("export", "pilot", "ratings", "--format=jsonl", stdout=subprocess.PIPE) as export:
            assert export.stdout.readline()
            crowd.wait_for_saves(50)
            assert export.poll() is None
            export.send_signal(signal.SIGKILL)
    assert not crowd.failures
    crowd.check(site)
