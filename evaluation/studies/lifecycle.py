"""What happens to a study after launch: pausing, closing, asking for more ratings, and sharing."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from csrr_model.errors import Refusal
from evaluation.models import MAX_RATINGS_PER_RESPONSE, Assignment, Item, Reply, Study
from evaluation.studies.batches import batches
from evaluation.studies.exclusion import reseat
from evaluation.studies.lookup import hold
from evaluation.studies.seats import add_seats, check_seat_count
from generation import audit

VERBS: dict[str, str] = {Study.State.OPEN: "resume", Study.State.PAUSED: "pause", Study.State.CLOSED: "close"}


def set_state(study: Study, state: str, by: User | None) -> None:
    if state not in VERBS:
        raise Refusal("A launched study is open, paused or closed.")
    with transaction.atomic():
        if _launched(study).state != state:
            Study.objects.filter(pk=study.pk).update(state=state)
            audit.record(by, VERBS[state], study)
    study.refresh_from_db()


def raise_ratings(study: Study, ratings_per_response: int, by: User | None) -> None:
    """Adds seats to every context. If it is interrupted, asking for the same number again completes it."""
    items = list(study.items.filter(kind=Item.Kind.RATED).order_by("pk").values_list("pk", flat=True))
    with transaction.atomic():
        before = _launched(study).ratings_per_response
        if not before <= ratings_per_response <= MAX_RATINGS_PER_RESPONSE:
            raise Refusal(f"Ratings per response can only go up: give {before} to {MAX_RATINGS_PER_RESPONSE}.")
        check_seat_count(len(items), ratings_per_response)
        if ratings_per_response > before:
            Study.objects.filter(pk=study.pk).update(ratings_per_response=ratings_per_response)
            audit.record(by, "extend", study, f"from {before} to {ratings_per_response} ratings per response")
    for batch in batches(items, ratings_per_response + study.systems.count()):
        with transaction.atomic():
            _top_up(hold(study), batch)
    reseat(study)
    study.refresh_from_db()


def _top_up(study: Study, item_ids: Sequence[int]) -> None:
    replies: dict[int, list[int]] = defaultdict(list)
    for item, reply in Reply.objects.filter(item__in=item_ids).order_by("pk").values_list("item", "pk"):
        replies[item].append(reply)
    by_seats: dict[int, list[tuple[int, list[int]]]] = defaultdict(list)
    for item, last in Assignment.objects.filter(item__in=item_ids).values_list("item").annotate(Max("seat")):
        by_seats[last + 1].append((item, replies[item]))
    for seats, items in by_seats.items():
        add_seats(study.pk, items, range(seats, study.ratings_per_response))


def _launched(study: Study) -> Study:
    current = hold(study)
    if current.state == Study.State.DRAFT:
        raise Refusal(f"{study.name!r} is a draft. Launch it first.")
    return current


def share(study: Study, usernames: Collection[str], by: User | None) -> None:
    """From now on these accounts, and no others, may do all that the owner does but share and delete."""
    people = list(User.objects.filter(username__in=usernames))
    if unknown := set(usernames) - {person.username for person in people}:
        raise Refusal(f"There is no account named {min(unknown)!r}. An admin can make one.")
    with transaction.atomic():
        study.shared_with.set(person for person in people if person != study.owner)
        audit.record(by, "share", study, ", ".join(sorted(usernames)) or "nobody")
