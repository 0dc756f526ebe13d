import pytest

from generation import jobs
from generation.progress import progress
from generation.systems import floor
from generation.worker import leases
from generation.worker.loop import Worker
from tests.generation.builders import stored_corpus
from tests.generation.running import finished, queued, work, work_once

pytestmark = pytest.mark.django_db


def test_speed_and_time_left_follow_from_the_finished_chunks(chat_server):
    job = queued(chat_server.system(concurrency=1), corpus=stored_corpus(test=40))
    assert (progress(job).done, progress(job).seconds_left, progress(job).unmeasured) == (0, None, 1)
    work_once()
    job.chunks.filter(pending=False).update(seconds=4)
    leases.claim(leases.next_waiting(["default"]))
    now = progress(job)
    assert (now.done, now.total, now.per_second, now.seconds_left) == (8, 40, 2, 16)
    leases.claim(leases.next_waiting(["default"]))
    assert (progress(job).per_second, progress(job).seconds_left) == (4, 8)


def test_it_names_the_queues_that_no_worker_serves(checkpoint):
    job = queued(checkpoint, floor("stock"))
    assert progress(job).queues_without_worker == ["default", "gpu"]
    worker = Worker()
    worker.queues = ["default"]
    worker.beat()
    assert progress(job).queues_without_worker == ["gpu"]
    worker.drain()
    assert [each.done for each in progress(job).systems] == [0, 10]
    work()
    assert progress(job).queues_without_worker == []


def test_a_job_knows_how_many_are_before_it_in_its_queue(checkpoint):
    first, second, other_queue = queued(floor("stock")), queued(floor("stock")), queued(checkpoint)
    assert [progress(job).jobs_ahead for job in (first, second, other_queue)] == [0, 1, 0]
    jobs.cancel(first)
    assert progress(second).jobs_ahead == 0


def test_only_a_job_with_gaps_can_be_retried(chat_server):
    chat_server.fail({1})
    now = progress(finished(chat_server.system()))
    assert (now.answered, now.failed, now.can_retry) == (9, 1, True)
    assert not progress(finished(floor("stock"))).can_retry
