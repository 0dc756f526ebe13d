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
    for each in [thing, *(thing.brought_along() if isinstance(thing, Job) else [])]:
        each.shared = shared
        each.save(update_fields=["shared"])
    audit.record(by, "share" if shared else "unshare", thing, f"{thing.noun} {thing.pk}")
