"""What every reader of a study's scores needs: the one rule for which count, and whose they are."""

from collections.abc import Collection, Iterator

from django.db import connection
from django.db.models import TextField
from django.db.models.functions import Cast

from evaluation.models import Assignment, Item, Study
from evaluation.rating.sql import select
from generation.models import System

SEATS_A_BATCH = 750
ITEMS = """
    SELECT i.id, i.key, i.position FROM evaluation_item i
    WHERE i.study_id = %s AND i.kind = %s AND i.position > %s ORDER BY i.position LIMIT %s"""
EXCLUDED = "excluded"
# The time is read as text, since only its presence matters and making datetimes is slow.
STANDING = ("item__kind", "retired", Cast("finished_at", TextField()), "annotator__excluded_because")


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


def whole_columns(fields: Collection[str], rows: str, *values: object) -> dict[str, str]:
    """Each field of a query's rows as one text with commas between, so that Python never handles a row."""
    joining = "GROUP_CONCAT({})" if connection.vendor == "sqlite" else "STRING_AGG(CAST({} AS TEXT), ',')"
    (texts,) = select(f"SELECT {', '.join(map(joining.format, fields))} FROM ({rows}) found", *values)
    return {field: text or "" for field, text in zip(fields, texts, strict=True)}


def item_batches(study: Study, kind: str) -> Iterator[dict[int, str]]:
    """Items' keys by id. No cursor stays open between batches, so a slow download holds nothing in the database."""
    if study.state == Study.State.DRAFT:
        return
    size, position = max(SEATS_A_BATCH // study.ratings_per_response, 1), -1
    while batch := select(ITEMS, study.pk, kind, position, size):
        yield {pk: key for pk, key, _ in batch}
        if len(batch) < size:
            return
        position = batch[-1][-1]
