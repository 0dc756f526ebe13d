"""Launch: storing what a draft freezes, and opening it to annotators.

Items are written in short transactions while the study is still a draft, which nobody reads items from, and one last
update opens it. So a launch that is killed leaves a draft, and the next one clears away what it wrote.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from math import ceil
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.db import Error, transaction
from django.utils import timezone

from csrr_model.errors import Refusal
from evaluation.models import Entry, Item, Reply, Study
from evaluation.studies.batches import batches
from evaluation.studies.freezing import Frozen, freeze
from evaluation.studies.frozen import FrozenItem
from evaluation.studies.recruiting import MAX_INVITED, check_invitations, invite, shortage
from evaluation.studies.removal import item_batches, remove_items
from evaluation.studies.seats import add_seats, check_seat_count
from generation import audit
from generation.bulk import insert_rows

BATCHES_A_TRANSACTION = 4  # one for each table: about 30 ms in all


def launch(study: Study, by: User | None, links: int | None = 0, attempt: UUID | None = None) -> Frozen:
    """Also invites `links` annotators at the moment when it opens; with None, as many as it lacks to finish."""
    if links:
        check_invitations(links)
    attempt = attempt or uuid4()
    if not Study.objects.filter(pk=study.pk, state=Study.State.DRAFT).update(launch_attempt=attempt):
        raise Refusal(f"{study.name!r} has already been launched.")
    try:
        return _launch(study, attempt, by, links)
    except BaseException:
        with suppress(Error):  # only a launch that was killed, or lost the database, leaves its attempt behind
            Study.objects.filter(pk=study.pk, launch_attempt=attempt).update(launch_attempt=None)
        raise


def _launch(study: Study, attempt: UUID, by: User | None, links: int | None) -> Frozen:
    study.refresh_from_db()
    frozen = freeze(study)
    check_seat_count(len(frozen.rated), study.ratings_per_response)

    for leftovers in item_batches(study):
        with _while_current(study, attempt):
            remove_items(leftovers)
    rows_each = ceil((1 + 2 * len(frozen.systems) + study.ratings_per_response) / BATCHES_A_TRANSACTION)
    for kind in Item.Kind:
        for batch in batches(list(enumerate(item for item in frozen.items if item.kind == kind)), rows_each):
            with _while_current(study, attempt):
                _store(study, batch)

    with _while_current(study, attempt):
        Study.objects.filter(pk=study.pk).update(
            state=Study.State.OPEN, launched_at=timezone.now(), levelled=frozen.levelled, launch_attempt=None
        )
        size = f"{len(frozen.rated)} contexts, {len(frozen.systems)} systems, {study.ratings_per_response} ratings each"
        if links := min(shortage(study), MAX_INVITED) if links is None else links:
            invite(study, links)
        audit.record(by, "launch", study, size)
    study.refresh_from_db()
    return frozen


@contextmanager
def _while_current(study: Study, attempt: UUID) -> Iterator[None]:
    """A transaction that holds the study's row, unless a later launch or edit has taken over."""
    with transaction.atomic():
        if not Study.objects.filter(pk=study.pk, launch_attempt=attempt).update(launch_attempt=attempt):
            raise Refusal(f"{study.name!r} was changed or launched by another request, so this launch stopped.")
        yield


def _store(study: Study, batch: Sequence[tuple[int, FrozenItem]]) -> None:
    """The items are of one kind. Ids ascend in the order of insertion, which is how they are matched up again."""
    first_position, kind = batch[0][0], str(batch[0][1].kind)
    item_rows = [(study.pk, kind, position, item.key, json.dumps(item.turns)) for position, item in batch]
    insert_rows(Item, ("study_id", "kind", "position", "key", "turns"), item_rows)
    stored = study.items.filter(kind=kind, position__gte=first_position)
    items = list(zip(sorted(stored.values_list("pk", flat=True)), (item for _, item in batch), strict=True))

    replies = [(item_id, reply) for item_id, item in items for reply in item.replies]
    reply_rows = [(item_id, r.text, r.expected and json.dumps(r.expected), r.feedback) for item_id, r in replies]
    insert_rows(Reply, ("item_id", "text", "expected", "feedback"), reply_rows)
    if kind != Item.Kind.RATED:
        return

    reply_ids = sorted(Reply.objects.filter(item__in=stored).values_list("pk", flat=True))
    entries = [(pk, response) for pk, (_, r) in zip(reply_ids, replies, strict=True) for response in r.response_ids]
    insert_rows(Entry, ("reply_id", "response_id"), entries)
    unused = iter(reply_ids)
    first_orders = [(item_id, list(islice(unused, len(item.replies)))) for item_id, item in items]
    add_seats(study.pk, first_orders, range(study.ratings_per_response))
