"""Contexts with every system's response and scores, in the order in which they are most telling."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csrr_model.errors import Refusal
from evaluation.models import Item
from evaluation.results.loading import entries
from evaluation.results.summary import Results
from evaluation.stats.agreement import centred
from evaluation.stats.ratings import Floats, Ratings, group


@dataclass(frozen=True)
class Scored:
    criterion: str
    mean: float | None
    scores: list[int]


@dataclass(frozen=True)
class Answer:
    system: str
    response: str
    shown: str
    criteria: list[Scored]


@dataclass(frozen=True)
class Example:
    context_id: str
    turns: list[str]
    reference: str | None
    measure: float | None  # what the list is sorted by
    answers: list[Answer]
    simulated: bool


def ordered_contexts(
    results: Results, sort: str = "gap", criterion: str = "", a: str = "", b: str = ""
) -> list[tuple[str, float | None]]:
    """Every context's key and measure, largest first. The gap is `a` minus `b`, or else best minus worst."""
    study, ratings = results.study, results.ratings.counted()
    if criterion and criterion not in results.points:
        raise Refusal(f"This study has no criterion {criterion!r}.")
    if unknown := {a, b} - {"", *study.systems.values_list("name", flat=True)}:
        raise Refusal(f"This study has no system {unknown.pop()!r}.")
    keys = study.items.filter(kind=Item.Kind.RATED).order_by("position").values_list("key", flat=True)
    if not results.contexts:
        return []
    ratings = ratings.where(ratings.criterion == (ratings.criteria.index(criterion) if criterion else 0))
    if sort == "order" or not len(ratings):
        return [(key, None) for key in keys]
    found = _disagreement(ratings) if sort == "disagreement" else _gap(ratings, a, b)
    measures = {key: value for key, value in zip(ratings.contexts, found.tolist(), strict=True) if not np.isnan(value)}
    return [(key, measures.get(key)) for key in sorted(keys, key=lambda key: -measures.get(key, -np.inf))]


def _gap(ratings: Ratings, a: str, b: str) -> Floats:
    shape = (len(ratings.systems), len(ratings.contexts))
    unit = ratings.system * shape[1] + ratings.context
    with np.errstate(invalid="ignore"):
        means = np.divide(*(np.bincount(unit, w, shape[0] * shape[1]) for w in (ratings.score, None))).reshape(shape)
    by_name, nothing = dict(zip(ratings.systems, means, strict=True)), np.full(shape[1], np.nan)
    first = by_name.get(a, nothing) if a else np.fmax.reduce(means)
    return first - (by_name.get(b, nothing) if b else np.fmin.reduce(means))


def _disagreement(ratings: Ratings) -> Floats:
    """The standard deviation of the scores for one response, pooled over a context's responses."""
    ratings = ratings.judgements()
    unit = group(ratings.context, ratings.system)
    squares, freedom = centred(ratings.score, unit) ** 2, 1 - 1 / np.bincount(unit)[unit]
    with np.errstate(invalid="ignore"):
        return np.sqrt(np.divide(*(np.bincount(ratings.context, w, len(ratings.contexts)) for w in (squares, freedom))))


def examples(results: Results, chosen: Sequence[tuple[str, float | None]]) -> list[Example]:
    keys = {key for key, _ in chosen}
    scores = _scores(results.ratings.counted(), keys)
    columns = ("reply__item__key", "reply__item__turns", "response__context__reference")
    found = entries(results.study).filter(reply__item__key__in=keys).order_by("response__system__name")
    contexts, answers = {}, defaultdict(list)
    for key, turns, reference, system, response, shown in found.values_list(
        *columns, "response__system__name", "response__text", "reply__text"
    ):
        contexts[key] = (turns, reference)
        given = {criterion: sorted(scores[key, system, criterion]) for criterion in results.points}
        scored = [Scored(name, sum(values) / len(values) if values else None, values) for name, values in given.items()]
        answers[key].append(Answer(system, response, shown, scored))
    return [Example(key, *contexts[key], measure, answers[key], results.study.simulated) for key, measure in chosen]


def _scores(ratings: Ratings, keys: set[str]) -> dict[tuple[str, str, str], list[int]]:
    ratings = ratings.where(np.isin(ratings.context, [n for n, key in enumerate(ratings.contexts) if key in keys]))
    scores = defaultdict(list)
    for context, system, criterion, score in zip(
        ratings.context, ratings.system, ratings.criterion, ratings.score, strict=True
    ):
        scores[ratings.contexts[context], ratings.systems[system], ratings.criteria[criterion]].append(int(score))
    return scores
