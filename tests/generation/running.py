"""Running jobs in the test's own process."""

from generation import jobs
from generation.worker import leases
from generation.worker.loop import Worker
from tests.generation.builders import stored_corpus


def work():
    Worker().drain()


def work_once():
    """One chunk, upload or the like."""
    turns = iter([False, True])
    assert leases.next_waiting(["default", "gpu"])
    Worker().drain(stopping=lambda: next(turns))


def queued(*systems, corpus=None, **options):
    return jobs.queue_job("trial run", corpus or stored_corpus(options.get("owner")), systems, **options)


def finished(*systems, **options):
    job = queued(*systems, **options)
    work()
    job.refresh_from_db()
    return job


def texts(job, system=None):
    """By context key, without the failures."""
    found = job.responses.filter(error="", **({"system": system} if system else {}))
    return dict(found.values_list("context__key", "text"))


def errors(job):
    return dict(job.responses.exclude(error="").values_list("context__key", "error"))
