"""Opening a corpus, system or job to every researcher on the site."""

from django.contrib.auth.models import User
from django.db import transaction

from csrr_model.errors import Refusal
from generation import audit
from generation.models import Job, Shareable, System


@transaction.atomic
def share(thing: Shareable, shared: bool, by: User | None) -> None:
    if isinstance(thing, System) and thing.is_floor:
        raise Refusal(f"{thing.name!r} is built in, and open to everybody.")
    for each in [thing, *(_shared_with(thing, shared) if isinstance(thing, Job) else [])]:
        each.shared = shared
        each.save(update_fields=["shared"])
    audit.record(by, "share" if shared else "unshare", thing, f"{thing.noun} {thing.pk}")


def _shared_with(job: Job, shared: bool) -> set[Shareable]:
    """A file's contexts close again with its job, even if other jobs have come to use them."""
    corpus, brought = job.corpus, set[Shareable](job.brought_along())
    if not shared and not corpus.file and corpus.owner_id == job.owner_id and corpus.jobs.earliest("pk") == job:
        brought.add(corpus)
    return brought
