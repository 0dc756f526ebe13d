"""Checks on the table: does it survive evening out the annotators, and did screen position matter?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from evaluation.stats.agreement import centred
from evaluation.stats.jackknife import ROUNDING, arrange
from evaluation.stats.ranking import holm
from evaluation.stats.ratings import UNKNOWN, Ratings, group


@dataclass(frozen=True)
class ZScore:
    system: str
    criterion: str
    mean: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class PositionEffect:
    criterion: str
    difference: float  # the first response of a context minus the later ones, net of which systems stood there
    low: float | None
    high: float | None
    p: float | None
    p_holm: float | None
    by_position: dict[int, float]  # points above or below what those systems get on average


def z_scores(criterion: str, ratings: Ratings) -> list[ZScore]:
    """Means of scores standardised within each annotator. Someone who always gives one score adds zeros."""
    deviation = centred(ratings.score, ratings.annotator)
    number = np.bincount(ratings.annotator)[ratings.annotator]
    spread = np.sqrt(np.bincount(ratings.annotator, deviation**2)[ratings.annotator] / np.maximum(number - 1, 1))
    varies = spread > ROUNDING * np.abs(ratings.score).max()
    panel = arrange(replace(ratings, score=np.divide(deviation, spread, out=np.zeros_like(spread), where=varies)))
    means = []
    for system in panel.systems:
        estimate = panel.mean(system)
        low, high = (estimate.test.low, estimate.test.high) if estimate.test else (None, None)
        means.append(ZScore(ratings.systems[system], criterion, estimate.value or 0.0, low, high))
    return means


def position_effects(judgements: Mapping[str, Ratings]) -> list[PositionEffect]:
    effects = [effect for name, part in judgements.items() if (effect := _position_effect(name, part))]
    adjusted = holm([effect.p for effect in effects])
    return [replace(effect, p_holm=p) for effect, p in zip(effects, adjusted, strict=True)]


def _position_effect(criterion: str, ratings: Ratings) -> PositionEffect | None:
    ratings = ratings.where(ratings.position != UNKNOWN)
    positions, place = np.unique(ratings.position), group(ratings.position)
    if len(positions) < 2:
        return None
    residual = centred(ratings.score, ratings.system)
    # "First" and "later" are compared just as two systems would be.
    estimate = arrange(replace(ratings, system=np.minimum(place, 1), score=residual)).difference(0, 1)
    if estimate.value is None:
        return None
    by_position = dict(
        zip(positions.tolist(), (np.bincount(place, residual) / np.bincount(place)).tolist(), strict=True)
    )
    low, high, p = (estimate.test.low, estimate.test.high, estimate.test.p) if estimate.test else (None, None, None)
    return PositionEffect(criterion, estimate.value, low, high, p, None, by_position)
