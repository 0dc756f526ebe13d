"""Every score of a study as a row of the ratings export.

The queries are plain SQL, the same on SQLite and PostgreSQL: through the ORM the export takes a third longer.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from evaluation.models import Item, Study
from evaluation.rating.sql import select
from evaluation.results.records import item_batches, pseudonyms, references, whole_columns, why_not_counted
from generation.sheets import Joined, Lookup

RATING_COLUMNS = (
    *("context_id", "system", "annotator", "criterion", "score", "counted", "reason", "excluded_because", "comment"),
    *("position", "seconds", "saved_at", "revised_from", "response", "shown", "shared_id", "is_reference", "simulated"),
)

WORK = """
    SELECT a.id, a.annotator_id, a.retired, a.finished_at IS NOT NULL, p.excluded_because, a.comment
    FROM evaluation_assignment a JOIN evaluation_annotator p ON p.id = a.annotator_id WHERE a.item_id IN ({items})"""
# An answer is one system's part in a reply, or else the reply of a check, which has no system.
ANSWER = "COALESCE(e.id, -{reply})"
ANSWERS = f"""
    SELECT {ANSWER.format(reply="r.id")}, r.item_id, r.id, r.text, COALESCE(x.text, r.text), COALESCE(y.name, '')
    FROM evaluation_reply r LEFT JOIN evaluation_entry e ON e.reply_id = r.id
    LEFT JOIN generation_response x ON x.id = e.response_id LEFT JOIN generation_system y ON y.id = x.system_id
    WHERE r.item_id IN ({{items}})"""
SCORE_FIELDS = {
    "score": "s.id",
    "assignment": "a.id",
    "answer": ANSWER.format(reply="s.reply_id"),
    "criterion": "s.criterion_id",
    "value": "s.value",
    "place": "s.position",
    # The nudge settles halves, which SQLite rounds up and PostgreSQL to even.
    "milliseconds": "COALESCE(CAST(ROUND(s.seconds * 1000 + 0.001) AS BIGINT), -1)",
    "saved_at": "SUBSTR(CAST(s.saved_at AS TEXT), 1, 19)",  # UTC on both databases
}
# In the order of the indexes, so nothing is sorted; "+ 0" keeps SQLite on them. Criteria are stored in their order.
SCORES = f"""
    SELECT {", ".join(f"{source} AS {field}" for field, source in SCORE_FIELDS.items())}
    FROM evaluation_assignment a JOIN evaluation_score s ON s.assignment_id = a.id
    LEFT JOIN evaluation_entry e ON e.reply_id = s.reply_id
    WHERE a.item_id IN ({{items}}) AND a.id + 0 IN ({{assignments}})
    ORDER BY a.item_id, a.id, s.reply_id, s.criterion_id, e.id"""
REVISIONS = """
    SELECT v.score_id, v.value FROM evaluation_assignment a JOIN evaluation_score s ON s.assignment_id = a.id
    JOIN evaluation_revision v ON v.score_id = s.id WHERE a.item_id IN ({items}) ORDER BY v.id"""

Cells = dict[str, tuple[Any, ...]]


def rating_rows(study: Study) -> Joined:
    """`RATING_COLUMNS` for each score and each system that it belongs to, in constant memory."""
    return Joined(_batches(study))


def _batches(study: Study) -> Iterator[list[Lookup]]:
    criteria = {str(pk): (name,) for pk, name in study.criteria.values_list("pk", "name")}
    human, annotators = references(study), pseudonyms(study)
    for kind in Item.Kind.values:
        for items in item_batches(study, kind):
            ids = ",".join(map(str, items))
            # Assignments come first, so one that counts has all its scores. Those claimed since are left out.
            people, standings = _work(study, kind, ids, annotators)
            if not people or not (scores := _scores(ids, ",".join(people))):
                continue
            authors, texts = _answers(study, items, ids, human)
            earlier = _earlier_values(ids)
            yield [
                Lookup(authors, scores["answer"]),
                Lookup(people, scores["assignment"]),
                Lookup(criteria, scores["criterion"]),
                _column(scores["value"], int),
                Lookup(standings, scores["assignment"]),
                _column(scores["place"], int),
                _column(scores["milliseconds"], lambda time: None if time == "-1" else int(time) / 1000),
                _column(scores["saved_at"], lambda time: f"{time[:10]}T{time[11:]}Z"),
                _column(list(map(earlier.get, scores["score"])), lambda values: values or ""),
                Lookup(texts, scores["answer"]),
            ]


def _column(stored: Sequence[Any], convert: Callable[[Any], object]) -> Lookup:
    return Lookup({cell: (convert(cell),) for cell in set(stored)}, stored)


def _scores(ids: str, assignments: str) -> dict[str, list[str]]:
    texts = whole_columns(SCORE_FIELDS, SCORES.format(items=ids, assignments=assignments))
    return {field: text.split(",") for field, text in texts.items() if text}


def _work(study: Study, kind: str, ids: str, annotators: dict[int, str]) -> tuple[Cells, Cells]:
    """By assignment: its annotator; and the cells from `counted` to `comment`."""
    # One query reads all the seats of a context, so even while people rate no response shows more than k counted.
    found = select(WORK.format(items=ids))
    if any(row[1] not in annotators for row in found):  # somebody joined during the download
        annotators |= pseudonyms(study)
    people: Cells = {}
    standings: Cells = {}
    for pk, who, retired, finished, excluded_because, comment in found:
        reason = why_not_counted(kind, retired, finished, excluded_because)
        people[str(pk)], standings[str(pk)] = (annotators[who],), (not reason, reason, excluded_because, comment)
    return people, standings


def _answers(study: Study, items: dict[int, str], ids: str, human: frozenset[str]) -> tuple[Cells, Cells]:
    """By answer: a row's first two cells, and its last five."""
    authors: Cells = {}
    texts: Cells = {}
    for answer, item, reply, shown, response, system in select(ANSWERS.format(items=ids)):
        authors[str(answer)] = (items[item], system)
        texts[str(answer)] = (response, shown, f"r{reply}", system in human, study.simulated)
    return authors, texts


def _earlier_values(ids: str) -> dict[str, str]:
    earlier: dict[str, str] = {}
    for score, value in select(REVISIONS.format(items=ids)):
        earlier[str(score)] = f"{earlier.get(str(score), '')} {value}".lstrip()
    return earlier
