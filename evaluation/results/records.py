"""Every score of a study as a row, and the one rule for which of them count."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from evaluation.models import Assignment, Entry, Item, Reply, Revision, Score, Study
from generation.models import System

SEATS_A_BATCH = 200
EXCLUDED = "excluded"
STANDING = ("item__kind", "retired", "finished_at", "annotator__excluded_because")


class RatingRow(NamedTuple):
    context_id: str
    system: str  # empty on checks and practice
    annotator: str
    criterion: str
    score: int
    counted: bool
    reason: str
    shared_id: str
    position: int
    seconds: float | None
    saved_at: str
    response: str
    shown: str
    revised_from: str
    comment: str
    is_reference: bool
    simulated: bool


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


def item_batches(study: Study, kind: str) -> Iterator[list[Item]]:
    """Each query is short and no cursor stays open, so a slow download holds nothing in the database."""
    if study.state == Study.State.DRAFT:
        return
    size, position = max(SEATS_A_BATCH // study.ratings_per_response, 1), -1
    while items := list(study.items.filter(kind=kind, position__gt=position).order_by("position")[:size]):
        yield items
        position = items[-1].position


def rating_rows(study: Study) -> Iterator[RatingRow]:
    """One row for each score and each system that it belongs to, in constant memory."""
    criteria, human = dict(study.criteria.values_list("pk", "name")), references(study)
    annotators = pseudonyms(study)
    for kind in Item.Kind.values:
        for items in item_batches(study, kind):
            yield from _rows(study, {item.pk: item.key for item in items}, criteria, annotators, human)


def _rows(
    study: Study, keys: dict[int, str], criteria: dict[int, str], annotators: dict[int, str], human: frozenset[str]
) -> Iterator[RatingRow]:
    # One query reads all the seats of a context, so even while people rate no response shows more than k counted.
    claimed = Assignment.objects.filter(item__in=keys, annotator__isnull=False)
    found = list(claimed.values_list("pk", "item_id", "annotator_id", "comment", *STANDING))
    if any(row[2] not in annotators for row in found):
        annotators |= pseudonyms(study)
    work = {
        pk: (keys[item], annotators[who], comment, why_not_counted(*rest)) for pk, item, who, comment, *rest in found
    }
    shown, authors, earlier = _replies(keys), _authors(keys), _earlier_values(keys)
    scores = Score.objects.filter(assignment__item__in=keys)
    scores = scores.order_by("assignment__item_id", "assignment_id", "position", "criterion__position")
    columns = ("pk", "assignment_id", "reply_id", "criterion_id", "value", "position", "seconds", "saved_at")
    for pk, assignment, reply, criterion, value, position, seconds, saved_at in scores.values_list(*columns):
        if assignment not in work:  # claimed a moment ago
            continue
        key, annotator, comment, reason = work[assignment]
        judged = (annotator, criteria[criterion], value, not reason, reason, f"r{reply}", position, seconds)
        rest, when = (shown[reply], earlier.get(pk, ""), comment), saved_at.isoformat(timespec="seconds")
        for system, response in authors.get(reply) or [("", shown[reply])]:
            yield RatingRow._make((key, system, *judged, when, response, *rest, system in human, study.simulated))


def _replies(items: dict[int, str]) -> dict[int, str]:
    return dict(Reply.objects.filter(item__in=items).values_list("pk", "text"))


def _authors(items: dict[int, str]) -> dict[int, list[tuple[str, str]]]:
    entries = Entry.objects.filter(reply__item__in=items).order_by("pk")
    authors = defaultdict(list)
    for reply, system, text in entries.values_list("reply_id", "response__system__name", "response__text"):
        authors[reply].append((system, text))
    return authors


def _earlier_values(items: dict[int, str]) -> dict[int, str]:
    revisions = Revision.objects.filter(score__assignment__item__in=items).order_by("pk")
    earlier: dict[int, str] = {}
    for score, value in revisions.values_list("score_id", "value"):
        earlier[score] = f"{earlier[score]} {value}" if score in earlier else str(value)
    return earlier
