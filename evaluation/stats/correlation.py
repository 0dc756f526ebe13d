"""Whether an automatic metric follows what people thought."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from evaluation.stats.agreement import mid_ranks
from evaluation.stats.jackknife import CONFIDENCE, jackknife_variance
from evaluation.stats.ratings import Floats, Ints, Ratings, group

FEWEST_CONTEXTS = 5
FEWEST_SYSTEMS = 3

ResponseMetrics = Mapping[tuple[str, str], Mapping[str, float | None]]  # (context, system) -> metric -> value


@dataclass(frozen=True)
class Correlation:
    metric: str
    criterion: str
    spearman: float | None  # over the rated responses
    low: float | None
    high: float | None
    responses: int
    pearson_over_systems: float | None
    systems: int


@dataclass(frozen=True)
class Points:
    """Each rated response's value of one metric, and its mean score on one criterion."""

    context: Ints
    metric: Floats
    human: Floats


def response_points(
    ratings: Ratings, values: ResponseMetrics, metrics: Collection[str]
) -> dict[tuple[str, str], Points]:
    """By metric and criterion. A response that has no value is left out."""
    unit = group(ratings.context, ratings.system)
    context, system = np.empty((2, int(unit.max(initial=-1)) + 1), np.int64)
    context[unit], system[unit] = ratings.context, ratings.system
    known = [values.get((ratings.contexts[c], ratings.systems[s]), {}) for c, s in zip(context, system, strict=True)]
    measured = {metric: np.array([row.get(metric) for row in known], np.float64) for metric in metrics}
    points = {}
    for code, criterion in enumerate(ratings.criteria):
        own = ratings.criterion == code
        number = np.bincount(unit[own], minlength=len(context))
        total = np.bincount(unit[own], ratings.score[own], len(context))
        for metric, value in measured.items():
            if (keep := (number > 0) & ~np.isnan(value)).any():
                points[metric, criterion] = Points(context[keep], value[keep], total[keep] / number[keep])
    return points


def correlate(
    metric: str, criterion: str, points: Points | None, by_system: Sequence[tuple[float, float]]
) -> Correlation:
    rho, low, high = spearman(points) if points else (None, None, None)
    pearson = None
    if len(by_system) >= FEWEST_SYSTEMS:
        pearson = _defined(_pearson(_moments(*np.array(by_system).T).sum(axis=1)))
    responses = len(points.human) if points else 0
    return Correlation(metric, criterion, rho, low, high, responses, pearson, len(by_system))


def spearman(points: Points) -> tuple[float | None, float | None, float | None]:
    """The interval leaves out one context at a time, since the responses to a context are not independent."""
    context = group(points.context)
    sums = np.array([np.bincount(context, row) for row in _moments(mid_ranks(points.metric), mid_ranks(points.human))])
    contexts, total = sums.shape[1], sums.sum(axis=1)
    value = _defined(_pearson(total))
    if value is None or contexts < FEWEST_CONTEXTS:
        return value, None, None
    variance = jackknife_variance(_pearson(total[:, None] - sums) - value)
    margin = _defined(stdtrit(contexts - 1, (1 + CONFIDENCE) / 2) * np.sqrt(variance))
    return (value, None, None) if margin is None else (value, max(value - margin, -1), min(value + margin, 1))


def _moments(x: Floats, y: Floats) -> Floats:
    return np.array([np.ones_like(x), x, y, x * x, y * y, x * y])


def _pearson(sums: Floats) -> Floats:
    count, x, y, xx, yy, xy = sums
    spread_x, spread_y = xx - x * x / count, yy - y * y / count
    varies = (spread_x > 1e-12 * xx) & (spread_y > 1e-12 * yy)
    return (xy - x * y / count) / np.sqrt(np.where(varies, spread_x * spread_y, np.nan))


def _defined(value: Floats | float) -> float | None:
    return None if np.isnan(value) else float(value)
