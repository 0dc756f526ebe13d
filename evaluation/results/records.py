"""Every score of a study as a row, and the one rule for which of them count."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast

from evaluation.models import Assignment, Item, Reply, Revision, Score, Study
from generation.models import System
from generation.sheets import Joined, Lookup


def _as_text(field: str) -> Cast:
    """A time in UTC, on both databases. Making datetimes would double an export's time."""
    return Cast(field, TextField())


SEATS_A_BATCH = 750
EXCLUDED = "excluded"
STANDING = ("item__kind", "retired", _as_text("finished_at"), "annotator__excluded_because")
RATING_COLUMNS = (
    *("context_id", "system", "annotator", "criterion", "score", "counted", "reason", "excluded_because", "comment"),
    *("position", "seconds", "saved_at", "revised_from", "response", "shown", "shared_id", "is_reference", "simulated"),
)
Cells = dict[int, tuple[Any, ...]]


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
        if len(batch) < size:
            return
        position = batch[-1][-1]


def rating_rows(study: Study) -> Joined:
    """`RATING_COLUMNS` for each score and each system that it belongs to, in constant memory."""
    return Joined(_rating_batches(study))


def _rating_batches(study: Study) -> Iterator[list[Lookup]]:
    criteria = {pk: (name,) for pk, name in study.criteria.values_list("pk", "name")}
    human, annotators = references(study), pseudonyms(study)
    for items in chain.from_iterable(item_batches(study, kind) for kind in Item.Kind.values):
        people, standings = _work(study, items, annotators)
        answers_of, authors, texts = _answers(study, items, human)
        # An assignment that is not known yet was claimed a moment ago.
        rows = [row + answer for row in _scores(items) if row[0] in people for answer in answers_of[row[1]]]
        if not rows:
            continue
        assignment, reply, criterion, value, position, seconds, saved_at, answer = zip(*rows, strict=True)
        yield [
            Lookup(authors, answer),
            Lookup(people, assignment),
            Lookup(criteria, criterion),
            _column(value, int),
            Lookup(standings, assignment),
            _column(position, int),
            _column(seconds, lambda time: time and round(time, 3)),
            _column(saved_at, lambda time: f"{time[:10]}T{time[11:19]}Z"),
            _column(_earlier_values(items, assignment, reply, criterion), lambda values: values or ""),
            Lookup(texts, answer),
        ]


def _column(stored: Sequence[Any], convert: Callable[[Any], object]) -> Lookup:
    return Lookup({cell: (convert(cell),) for cell in set(stored)}, stored)


def _work(study: Study, items: dict[int, str], annotators: dict[int, str]) -> tuple[Cells, Cells]:
    """By assignment: its annotator; and the cells from `counted` to `comment`."""
    # One query reads all the seats of a context, so even while people rate no response shows more than k counted.
    claimed = Assignment.objects.filter(item__in=items, annotator__isnull=False)
    found = list(claimed.values_list("pk", "annotator_id", "comment", *STANDING))
    if any(row[1] not in annotators for row in found):  # somebody joined during the download
        annotators |= pseudonyms(study)
    people: Cells = {}
    standings: Cells = {}
    for pk, who, comment, kind, retired, finished_at, excluded_because in found:
        reason = why_not_counted(kind, retired, finished_at, excluded_because)
        people[pk], standings[pk] = (annotators[who],), (not reason, reason, excluded_because, comment)
    return people, standings


def _scores(items: dict[int, str]) -> Iterable[tuple[Any, ...]]:
    scores = Score.objects.filter(assignment__item__in=items)
    # The order of the indexes, so nothing is sorted. Criteria are stored in the order in which they are asked.
    scores = scores.order_by("assignment__item_id", "assignment_id", "reply_id", "criterion_id")
    return scores.values_list(
        "assignment_id", "reply_id", "criterion_id", "value", "position", "seconds", _as_text("saved_at")
    )


def _answers(
    study: Study, items: dict[int, str], human: frozenset[str]
) -> tuple[dict[int, list[tuple[int]]], Cells, Cells]:
    """An answer is one system's part in a reply. Each reply's answers; their first two cells; their last five."""
    replies = Reply.objects.filter(item__in=items).order_by("entries__pk")
    found = replies.values_list("pk", "item_id", "text", "entries__response__system__name", "entries__response__text")
    answers_of = defaultdict(list)
    authors: Cells = {}
    texts: Cells = {}
    for answer, (pk, item, shown, system, text) in enumerate(found):  # a check has no system and no other text
        answers_of[pk].append((answer,))
        authors[answer] = (items[item], system or "")
        texts[answer] = (shown if text is None else text, shown, f"r{pk}", system in human, study.simulated)
    return answers_of, authors, texts


def _earlier_values(items: dict[int, str], *questions: Sequence[int]) -> list[str | None]:
    """For each assignment, reply and criterion, the values that its score had before."""
    revisions = Revision.objects.filter(score__assignment__item__in=items).order_by("pk")
    earlier: dict[tuple[int, ...], str] = {}
    for row in revisions.values_list("score__assignment_id", "score__reply_id", "score__criterion_id", "value"):
        earlier[row[:3]] = f"{earlier.get(row[:3], '')} {row[3]}".lstrip()
    return list(map(earlier.get, zip(*questions, strict=True)))
