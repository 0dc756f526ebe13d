"""Deleting corpora, systems and jobs, and clearing away those that were never stored in full."""

import contextlib
from collections.abc import Callable, Iterator
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import Error, transaction
from django.db.models import QuerySet
from django.utils import timezone

from csrr_model.errors import Refusal
from generation import audit
from generation.bulk import delete_rows
from generation.models import Corpus, Job, System

Thing = Corpus | System | Job
# Called with the corpus or job in the transaction that shows it, so that both happen or neither.
Along = Callable[[Corpus | Job], None]
ABANDONED_AFTER = timedelta(hours=6)


def delete(thing: Thing, by: User | None) -> None:
    with transaction.atomic():
        row = type(thing).objects.filter(pk=thing.pk, whole=True)
        if not row.update(whole=False):
            return
        refuse_if_used(thing)
        audit.record(by, "delete", thing, f"{thing.noun} {thing.pk}")
    purge(thing)


def refuse_if_used(thing: Thing) -> None:
    if isinstance(thing, System) and thing.is_floor:
        raise Refusal(f"{thing.name!r} is built in, and cannot be deleted.")
    users: QuerySet = thing.studies.all() if isinstance(thing, Job) else thing.jobs.filter(whole=True)
    if count := users.count():
        one, many = ("study", "studies") if isinstance(thing, Job) else ("job", "jobs")
        ids = ", ".join(str(pk) for pk in users.order_by("pk").values_list("pk", flat=True)[:10])
        which = f"{one} {ids} uses it. Delete that {one}" if count == 1 else f"{many} {ids} use it. Delete those"
        raise Refusal(f"{thing.name!r} cannot be deleted while {which} first.")


def purge(thing: Thing) -> None:
    """Remove something that nobody can see any more. A job takes along what its files brought."""
    brought: list[Thing] = []
    if isinstance(thing, Job):
        brought += thing.brought_along()
        delete_rows(thing.chunks.all())
        delete_rows(Job.contexts.through.objects.filter(job=thing))
    if isinstance(thing, Corpus):
        delete_rows(thing.contexts.all())
        if thing.file:
            (settings.HOME / thing.file).unlink(missing_ok=True)
    else:
        delete_rows(thing.responses.all())
    type(thing).objects.filter(pk=thing.pk).delete()
    for each in brought:
        purge(each)


@contextlib.contextmanager
def all_or_nothing(last_step: Callable[[], object] = lambda: None) -> Iterator[list[Thing]]:
    """Collects what is made with `whole=False`, and at the end shows all of it, with `last_step`, or removes it."""
    made: list[Thing] = []
    try:
        yield made
        with transaction.atomic():
            last_step()
            for thing in made:
                thing.whole = True
                thing.save(update_fields=["whole"])
    except BaseException:
        with contextlib.suppress(Error):  # if the database is away, `purge_abandoned` does this later
            for thing in reversed(made):
                purge(thing)
        raise


def purge_abandoned() -> None:
    """What a killed process left half stored or half deleted."""
    for model in (Job, System, Corpus):
        for thing in model.objects.filter(whole=False, created_at__lt=timezone.now() - ABANDONED_AFTER):
            purge(thing)
