"""A study's scores, read into arrays for the statistics."""

import numpy as np
from django.db.models import QuerySet

from evaluation.models import Entry, Study
from evaluation.results.records import EXCLUDED, STANDING, pseudonyms, whole_columns, why_not_counted
from evaluation.stats.ratings import Ints, Names, Ratings, collect

SCORE_COLUMNS = ("assignment_id", "reply_id", "criterion_id", "value", "position")
SCORES = """
    SELECT s.* FROM evaluation_assignment a JOIN evaluation_score s ON s.assignment_id = a.id WHERE a.study_id = %s"""


def entries(study: Study) -> QuerySet[Entry]:
    return Entry.objects.none() if study.state == Study.State.DRAFT else Entry.objects.filter(reply__item__study=study)


def study_ratings(study: Study) -> Ratings:
    """The scores that count, and those that would but for an exclusion."""
    assignments, keys, annotators, excluded = _work(study)
    texts = whole_columns(SCORE_COLUMNS, SCORES, study.pk)
    scores = np.array([np.fromstring(text, np.int64, sep=",") for text in texts.values()])
    scores = scores[:, np.isin(scores[0], assignments)]
    authors = list(entries(study).order_by("reply_id").values_list("reply_id", "response__system__name"))
    row, author = _matches(scores[1], np.array([reply for reply, _ in authors], np.int64))
    assignment, reply, criterion, value, position = (column[row] for column in scores)
    work, criteria = np.searchsorted(assignments, assignment), dict(study.criteria.values_list("pk", "name"))
    ids = np.array(list(criteria), np.int64)
    return collect(
        Names(keys, work),
        Names([system for _, system in authors], author),
        Names(annotators, work),
        Names(list(criteria.values()), np.argsort(ids)[np.searchsorted(np.sort(ids), criterion)]),
        score=value.astype(np.float64),
        excluded=np.array(excluded, bool)[work],
        shared=reply,
        position=position,
    )


def _work(study: Study) -> tuple[Ints, list[str], list[str], list[bool]]:
    """The assignments that matter, in order of id; and the context, annotator and exclusion of each."""
    claimed = study.assignments.filter(annotator__isnull=False).order_by("pk")
    found = list(claimed.values_list("pk", "item__key", "annotator_id", *STANDING))
    names, ids, keys, annotators, excluded = pseudonyms(study), [], [], [], []
    for pk, key, who, *standing in found:
        if (reason := why_not_counted(*standing)) in ("", EXCLUDED):
            ids.append(pk)
            keys.append(key)
            annotators.append(names[who])
            excluded.append(bool(reason))
    return np.array(ids, np.int64), keys, annotators, excluded


def _matches(values: Ints, ordered: Ints) -> tuple[Ints, Ints]:
    """Every pair of places at which the two hold the same number: a join."""
    first = np.searchsorted(ordered, values)
    number = np.searchsorted(ordered, values, side="right") - first
    left = np.repeat(np.arange(len(values)), number)
    return left, np.arange(len(left)) + (first + number - np.cumsum(number))[left]
