"""Real workers and brokers, and an endpoint that counts what it is asked and can hold a request up."""

import contextlib
import os
import shutil
import signal
import sqlite3
import threading
import time

import psycopg2
import pytest

from tests.generation.builders import corpus_file
from tests.generation.chat_server import usual
from tests.servers import Postgres, Redis, postgres_programs
from tests.sites import family, wait_for

pytestmark = pytest.mark.slow
CHUNK = 8  # of an endpoint that takes one request at a time
QUEUE = """
from generation import corpora, jobs, systems
system = systems.register_endpoint("chat", {url!r}, "big", None, key_variable="CHAT_KEY", concurrency=1)
jobs.queue_job("first", corpora.import_corpus("lost", {path!r}, None), [system])
"""
PAGE = """
from django.test import Client
client = Client(HTTP_HOST="127.0.0.1")
client.force_login(User.objects.create_superuser("admin"))
print(client.get("/jobs/1/").text)
"""
KEY = "sk-0123456789abcdef"


def execute(site, statement, file="rejoinder.sqlite3"):
    url = site.env.get("DATABASE_URL") if file == "rejoinder.sqlite3" else None
    with contextlib.closing(psycopg2.connect(url) if url else sqlite3.connect(site.home / file, timeout=30)) as db, db:
        (cursor := db.cursor()).execute(statement)
        return cursor.fetchall() if cursor.description else None


def queue(site, server, contexts):
    site.env["CHAT_KEY"] = KEY
    site.run("list", "jobs")  # makes the tables
    site.python(QUEUE.format(url=server.url, path=str(corpus_file(site.home.parent, test=contexts))))


def ending(site):
    return wait_for(lambda: execute(site, "SELECT state FROM generation_job WHERE state != 'running'"), 300)[0][0]


def assert_each_response_once(site, contexts):
    assert ending(site) == "done"
    found = execute(
        site, "SELECT c.key, r.text FROM generation_response r JOIN generation_context c ON c.id = context_id"
    )
    assert sorted(found) == sorted((f"test{n}", f"Reply {n}.") for n in range(contexts))


def asked_again(server):
    return [number for number, times in server.asked.items() if times > 1]


class Hold:
    """Keeps the server's nth request waiting."""

    def __init__(self, server, nth):
        self.server, self.nth, self.reached, self.released = server, nth, threading.Event(), threading.Event()
        server.script = self

    def __call__(self, call):
        if self.server.calls[self.nth - 1 : self.nth] == [call]:
            self.reached.set()
            self.released.wait(300)
        return usual(call)

    def __enter__(self):
        assert self.reached.wait(300)

    def __exit__(self, *error):
        self.released.set()


def test_a_worker_killed_mid_chunk_costs_that_chunk_alone(site, chat_server):
    queue(site, chat_server, 3 * CHUNK)
    hold, worker = Hold(chat_server, CHUNK + 3), site.spawn("worker")
    with hold:
        site.kill(worker)
    site.spawn("worker")
    assert_each_response_once(site, 3 * CHUNK)
    assert asked_again(chat_server) == [call.number for call in chat_server.calls[CHUNK : CHUNK + 3]]


def test_three_workers_share_a_job_whose_messages_come_many_times(site, chat_server):
    together = threading.Barrier(3, timeout=300)

    def script(call):
        if call in chat_server.calls[:3]:  # each worker sends one request at a time
            together.wait()
        return usual(call)

    chat_server.script = script
    queue(site, chat_server, 30 * CHUNK)
    site.python("from generation.waking import send_wake_ups; send_wake_ups(['default'] * 20)")
    for _ in range(3):
        site.spawn("worker")
    assert_each_response_once(site, 30 * CHUNK)
    assert not together.broken and not asked_again(chat_server) and "Traceback" not in site.log.read_text()


def test_a_job_ends_although_the_sqlite_broker_was_emptied(site, chat_server):
    site.env.pop("CELERY_BROKER_URL", None)
    queue(site, chat_server, CHUNK)
    assert len(execute(site, "DELETE FROM kombu_message RETURNING id", "broker.sqlite3")) == 1
    site.spawn("worker")
    assert_each_response_once(site, CHUNK)

    (site.home / "broker.sqlite3").unlink()
    execute(site, "DELETE FROM generation_response")
    site.run("job", "retry", "first")
    assert_each_response_once(site, CHUNK)


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server on the PATH")
def test_a_job_ends_although_redis_is_restarted_mid_chunk_or_is_down_when_it_is_extended(site, chat_server):
    with Redis() as redis:
        site.env["CELERY_BROKER_URL"] = redis.url
        queue(site, chat_server, 2 * CHUNK)
        hold = Hold(chat_server, 3)
        site.spawn("worker")
        with hold:
            redis.crash()
            redis.start()
        assert_each_response_once(site, 2 * CHUNK)
        assert not asked_again(chat_server)

        redis.crash()
        assert "The broker cannot be reached" in site.run("job", "extend", "first", "--system=stock").stderr
        assert ending(site) == "done"
        assert execute(site, "SELECT COUNT(*) FROM generation_response") == [(4 * CHUNK,)]

        redis.start()
        assert not site.run("job", "extend", "first", "--system=reference").stderr
        assert ending(site) == "done"
        assert execute(site, "SELECT COUNT(*) FROM generation_response") == [(6 * CHUNK,)]


@pytest.mark.skipif(not postgres_programs(), reason="needs initdb")
def test_a_database_that_goes_away_mid_chunk_costs_no_response(site, chat_server):
    with Postgres() as postgres:
        site.env["DATABASE_URL"] = postgres.url
        queue(site, chat_server, 2 * CHUNK)
        hold = Hold(chat_server, 3)
        site.spawn("worker")
        with hold:
            postgres.crash()
        wait_for(lambda: "Waiting for the database" in site.log.read_text())
        postgres.start()
        assert_each_response_once(site, 2 * CHUNK)
        assert not asked_again(chat_server)


def test_a_chunk_that_always_crashes_fails_its_job_with_the_reason_on_the_page(site, chat_server):
    chat_server.fail(range(CHUNK), 503, f"No model for {KEY}")
    queue(site, chat_server, 1)
    site.spawn("worker")
    assert ending(site) == "failed"
    page, log = site.python(PAGE), site.log.read_text()
    assert "The job failed.</b> chat: The endpoint answered 503: No model for [key] (attempt 4 of 4)" in page
    assert "No model for [key]" in log and KEY not in log


def test_a_chunk_that_always_kills_its_worker_fails_its_job_too(site, chat_server):
    def script(call):
        (celery,) = (pid for pid, line in family(worker).items() if "\0celery\0" in line)
        os.kill(celery, signal.SIGKILL)
        time.sleep(0.3)
        execute(site, "UPDATE generation_chunk SET leased_until = NULL")  # spares the wait for four leases
        return usual(call)

    chat_server.script = script
    queue(site, chat_server, 1)
    worker = site.spawn("worker")
    assert ending(site) == "failed" and len(chat_server.calls) == 4
    assert "The worker died while it was working on this. It may have run out of memory." in site.python(PAGE)
