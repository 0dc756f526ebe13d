"""Every score of a study as a row, and the one rule for which of them count."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast

from evaluation.models import Assignment, Item, Reply, Revision, Score, Study
from generation.models import System

SEATS_A_BATCH = 750
EXCLUDED = "excluded"
STANDING = ("item__kind", "retired", "finished_at", "annotator__excluded_because")
RATING_COLUMNS = (
    *("context_id", "system", "annotator", "criterion", "score", "counted", "reason", "shared_id", "position"),
    *("seconds", "saved_at", "response", "shown", "revised_from", "comment", "excluded_because"),
    *("is_reference", "simulated"),
)
RatingRow = tuple[Any, ...]


def why_not_counted(kind: str, retired: str, finished_at: object, excluded_because: str) -> str:
    """Empty if an assignment's scores count. The arguments are its `STANDING` columns.

    Exclusion comes last, so that it marks just the scores which would count without it.
    """
    if kind != Item.Kind.RATED:
        return "practice" if kind == Item.Kind.PRACTICE else "check"
    if retired == Assignment.Retired.SKIPPED:
        return "skipped"
    if not finished_at:  # half a context would let this person's harshness fall on some systems only
        return "unfinished"
    if retired == Assignment.Retired.EXPIRED:
        return "late"
    if excluded_because:
        return EXCLUDED
    return "replaced" if retired else ""


def pseudonyms(study: Study) -> dict[int, str]:
    return {annotator.pk: annotator.pseudonym for annotator in study.annotators.only("number", "study")}


def references(study: Study) -> frozenset[str]:
    """The systems that are the human reference: by their kind, or because scoring found them equal to it."""
    found = {row["system_id"] for row in (study.job.metrics or {}).get("rows", ()) if row["role"] == "reference"}
    systems = study.systems.all()
    return frozenset(system.name for system in systems if system.kind == System.Kind.REFERENCE or system.pk in found)


def item_batches(study: Study, kind: str) -> Iterator[dict[int, str]]:
    """Items' keys by id. No cursor stays open between batches, so a slow download holds nothing in the database."""
    if study.state == Study.State.DRAFT:
        return
    items = study.items.filter(kind=kind).order_by("position").values_list("pk", "key", "position")
    size, position = max(SEATS_A_BATCH // study.ratings_per_response, 1), -1
    while batch := list(items.filter(position__gt=position)[:size]):
        yield {pk: key for pk, key, _ in batch}
        position = batch[-1][-1]


def rating_rows(study: Study) -> Iterator[RatingRow]:
    """`RATING_COLUMNS` for each score and each system that it belongs to, in constant memory."""
    criteria, human = dict(study.criteria.values_list("pk", "name")), references(study)
    annotators, simulated = pseudonyms(study), study.simulated
    for items in chain.from_iterable(item_batches(study, kind) for kind in Item.Kind.values):
        work, replies, earlier = _work(study, items, annotators), _replies(items), _earlier_values(items)
        for pk, assignment, reply, criterion, value, position, seconds, saved_at in _scores(items):
            if assignment not in work:  # claimed a moment ago
                continue
            key, annotator, comment, reason, excluded_because = work[assignment]
            when, revised_from = f"{saved_at[:10]}T{saved_at[11:19]}Z", earlier.get(pk, "")
            for system, shared_id, response, shown in replies[reply]:
                yield (
                    *(key, system, annotator, criteria[criterion], value, not reason, reason, shared_id, position),
                    *(seconds, when, response, shown, revised_from, comment, excluded_because),
                    *(system in human, simulated),
                )


def _work(study: Study, items: dict[int, str], annotators: dict[int, str]) -> dict[int, tuple[str, ...]]:
    # One query reads all the seats of a context, so even while people rate no response shows more than k counted.
    claimed = Assignment.objects.filter(item__in=items, annotator__isnull=False)
    found = list(claimed.values_list("pk", "item_id", "annotator_id", "comment", *STANDING))
    if any(row[2] not in annotators for row in found):  # somebody joined during the download
        annotators |= pseudonyms(study)
    return {
        pk: (items[item], annotators[who], comment, why_not_counted(*standing), standing[-1])
        for pk, item, who, comment, *standing in found
    }


def _scores(items: dict[int, str]) -> Iterable[tuple[Any, ...]]:
    scores = Score.objects.filter(assignment__item__in=items)
    scores = scores.order_by("assignment__item_id", "assignment_id", "position", "criterion__position")
    saved_at = Cast("saved_at", TextField())  # UTC on both databases; making datetimes would double an export's time
    return scores.values_list(
        "pk", "assignment_id", "reply_id", "criterion_id", "value", "position", "seconds", saved_at
    )


def _replies(items: dict[int, str]) -> dict[int, list[tuple[str, str, str, str]]]:
    """For each system that gave a reply: its name, the shared id, its response and the text shown."""
    found = Reply.objects.filter(item__in=items).order_by("entries__pk")
    replies = defaultdict(list)
    for pk, shown, system, text in found.values_list(
        "pk", "text", "entries__response__system__name", "entries__response__text"
    ):
        replies[pk].append((system or "", f"r{pk}", shown if text is None else text, shown))  # a check has no system
    return replies


def _earlier_values(items: dict[int, str]) -> dict[int, str]:
    revisions = Revision.objects.filter(score__assignment__item__in=items).order_by("pk")
    earlier: dict[int, str] = {}
    for score, value in revisions.values_list("score_id", "value"):
        earlier[score] = f"{earlier[score]} {value}" if score in earlier else str(value)
    return earlier
