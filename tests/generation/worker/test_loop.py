import shutil
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.db.models.functions import Now

from generation import deletion, jobs
from generation.models import Chunk, Heartbeat, Job, Response, Trial
from generation.progress import progress
from generation.systems import floor, register_checkpoint
from generation.trials import start_trial
from generation.worker import duties, leases, loop
from tests.generation.running import finished, queued, texts, work, work_once

pytestmark = pytest.mark.django_db
BOTH = ["default", "gpu"]


def expire_leases():
    Chunk.objects.update(leased_until=Now() - timedelta(seconds=1))


def claimed():
    chunk = leases.next_waiting(BOTH)
    assert leases.claim(chunk)
    return chunk


def crashing(monkeypatch, times, error):
    real, left = duties.speaker_for, iter(range(times))

    def speaker_for(*arguments):
        if next(left, None) is not None:
            raise error
        return real(*arguments)

    monkeypatch.setattr(duties, "speaker_for", speaker_for)


def test_work_has_one_holder_until_its_lease_runs_out():
    queued(floor("stock"))
    first, rival = leases.next_waiting(BOTH), leases.next_waiting(BOTH)
    assert leases.claim(first) and not leases.claim(rival) and leases.next_waiting(BOTH) is None
    expire_leases()
    worker = loop.Worker()
    worker.holding = first
    worker.beat()
    assert leases.next_waiting(BOTH) is None and Heartbeat.objects.count() == 2
    expire_leases()
    assert claimed().attempts == 2 and not leases.held(first).exists()


def test_a_worker_that_was_taken_for_dead_neither_doubles_nor_fails_the_work(chat_server):
    job = queued(chat_server.system())
    slow = claimed()
    expire_leases()
    successor = claimed()
    duties.give_up(slow, "Too late.")
    duties.perform(successor)
    duties.perform(slow)
    assert progress(job).state == "done" and list(chat_server.asked.values()) == [1] * 10


def test_answers_that_come_after_a_cancel_are_kept():
    job = queued(floor("stock"))
    chunk = claimed()
    jobs.cancel(job)
    duties.perform(chunk)
    assert progress(job).state == "cancelled" and len(texts(job)) == 10


@pytest.mark.parametrize("change", ["remove", "delete"])
def test_answers_for_what_is_gone_are_dropped(change):
    job = queued(floor("stock"), floor("reference"))
    chunk = claimed()
    jobs.remove_system(job, chunk.system, None) if change == "remove" else deletion.delete(job, None)
    duties.perform(chunk)
    assert not Response.objects.exists()


def test_a_crash_is_shown_while_it_is_tried_again(monkeypatch, no_pause):
    crashing(monkeypatch, 3, RuntimeError("CUDA fell over"))
    job = queued(floor("stock"))
    work_once()
    assert (progress(job).state, progress(job).error) == ("running", "RuntimeError: CUDA fell over (attempt 1 of 4)")
    work()
    assert (progress(job).state, progress(job).error) == ("done", "")


def test_a_chunk_that_always_crashes_fails_its_own_job_only(monkeypatch, no_pause):
    crashing(monkeypatch, 4, ValueError("a\0b\ud800"))
    doomed, next_job = queued(floor("stock"), floor("random")), finished(floor("stock"))
    assert (progress(doomed).state, doomed.error) == ("failed", "Stock phrase: ValueError: ab? (attempt 4 of 4)")
    assert next_job.state == "done"


def test_a_database_outage_costs_no_attempt_and_no_response(chat_server, monkeypatch):
    real, outages = jobs.insert_responses, [OperationalError("gone")] * 6

    def insert_responses(rows):
        if outages:
            raise outages.pop()
        real(rows)

    monkeypatch.setattr(jobs, "insert_responses", insert_responses)
    monkeypatch.setattr(leases, "OUTAGE_PAUSE_SECONDS", 0)
    monkeypatch.setattr(leases.connection, "close", lambda: None)  # it holds the test's transaction
    job = finished(chat_server.system())
    assert job.state == "done" and job.chunks.get().attempts == 1 and len(chat_server.calls) == 10


def test_a_damaged_checkpoint_fails_the_job_without_naming_its_path(checkpoint_folder, tmp_path):
    system = register_checkpoint("", shutil.copytree(checkpoint_folder, tmp_path / "copy"), None)
    (system.folder / "weights.safetensors").write_text("cut short")
    job = finished(system)
    assert job.state == "failed" and job.error.startswith("CSRR: copy/weights.safetensors is missing, damaged")


def test_failed_scoring_is_reported_and_can_be_retried(monkeypatch, no_pause):
    with monkeypatch.context() as patch:
        patch.setattr("generation.scoring.score_job", lambda job: 1 / 0)
        job = finished(floor("stock"))
    now = progress(job)
    assert now.state == "done" and "ZeroDivisionError" in now.scoring_error and now.can_retry
    jobs.retry(job)
    work()
    assert Job.objects.get(pk=job.pk).metrics["contexts"] == 10


def test_a_trial_goes_before_waiting_jobs_and_is_kept_for_a_day(chat_server, researcher, home):
    job = queued(system := chat_server.system())
    trial = start_trial(system, ["Is it 42?", " "], researcher)
    work_once()
    trial.refresh_from_db()
    assert (trial.turns, trial.reply, trial.pending) == (["Is it 42?"], "Reply 42.", False) and not texts(job)
    loop.tidy()
    assert Trial.objects.update(created_at=Now() - timedelta(hours=25)) == 1
    loop.tidy()
    assert not Trial.objects.exists()
