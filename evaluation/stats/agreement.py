"""How far annotators agree: with each other on a criterion, and each with the rest."""

from dataclasses import dataclass

import numpy as np

from evaluation.stats.jackknife import CONFIDENCE
from evaluation.stats.ratings import Floats, Ints, Ratings, group

RESAMPLES = 2000
BUNDLES = 500  # more contexts than this are resampled in bundles, which gives the same spread for less work
FEWEST_CONTEXTS = 5
FEWEST_IN_COMMON = 10


@dataclass(frozen=True)
class Agreement:
    criterion: str
    alpha: float | None = None
    low: float | None = None
    high: float | None = None
    exact: float | None = None  # share of pairs of scores for one response that are equal
    within_one: float | None = None
    responses: int = 0  # those with two scores or more
    note: str = ""


def agreement(criterion: str, ratings: Ratings) -> Agreement:
    """Ordinal Krippendorff's alpha. `ratings` are one criterion's judgements."""
    unit = group(ratings.context, ratings.system)
    pairable = np.bincount(unit)[unit] > 1
    if not pairable.any():
        return Agreement(criterion, note="No response has scores from two annotators.")
    unit, context = group(unit[pairable]), group(ratings.context[pairable])
    values = np.unique(ratings.score[pairable])
    level = np.searchsorted(values, ratings.score[pairable])
    exact, within_one = (_share_within(distance, unit, level, values) for distance in (0, 1))
    responses = int(unit.max()) + 1
    if len(values) == 1:
        note = "Every score is the same, so alpha is undefined."
        return Agreement(criterion, exact=exact, within_one=within_one, responses=responses, note=note)
    # The ordinal distance between two values is the distance between their mid-ranks.
    sums = _sums(mid_ranks(ratings.score[pairable]), unit, context % BUNDLES)
    alpha = float(_alpha(sums.sum(axis=1)))
    if sums.shape[1] < FEWEST_CONTEXTS:
        note = f"An interval needs {FEWEST_CONTEXTS} contexts with scores from two annotators."
        return Agreement(criterion, alpha, None, None, exact, within_one, responses, note)
    low, high = _interval(sums)
    return Agreement(criterion, alpha, low, high, exact, within_one, responses)


def mid_ranks(values: Floats) -> Floats:
    """Ranks, shared between ties, scaled to lie between -0.5 and 0.5."""
    levels, frequency = np.unique(values, return_counts=True)
    return (np.cumsum(frequency) - frequency / 2)[np.searchsorted(levels, values)] / len(values) - 0.5


def _sums(rank: Floats, unit: Ints, bundle: Ints) -> Floats:
    """All that alpha needs, as sums over each bundle of contexts: (4, bundles)."""
    size = np.bincount(unit)[unit]
    within = np.square(rank - np.bincount(unit, rank)[unit] / size) * size / (size - 1)
    return np.array([np.bincount(bundle, weight) for weight in (np.ones_like(rank), rank, rank**2, within)])


def _alpha(sums: Floats) -> Floats:
    scores, total, squares, within = sums
    spread = squares - total**2 / scores
    spread = np.where(spread > 1e-9 * squares, spread, np.nan)  # a resample may hold one value only
    return 1 - (within / scores) / (spread / (scores - 1))


def _interval(sums: Floats) -> tuple[float, float]:
    bundles = sums.shape[1]
    drawn = np.random.default_rng(0).integers(bundles, size=(RESAMPLES, bundles))
    resampled = _alpha(np.array([row[drawn].sum(axis=1) for row in sums]))
    low, high = np.nanquantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def _share_within(distance: int, unit: Ints, level: Ints, values: Floats) -> float:
    """The share of pairs inside a unit that are at most `distance` apart, counted without listing the pairs."""
    key = np.sort(unit * len(values) + level)
    level = key % len(values)
    too_far = np.searchsorted(values, values + distance * (1 + 1e-9), side="right")
    close = np.searchsorted(key, key - level + too_far[level]) - np.arange(len(key)) - 1
    size = np.bincount(unit)
    return float(close.sum() / (size * (size - 1) // 2).sum())


def with_the_rest(ratings: Ratings) -> dict[str, float | None]:
    """For each annotator, excluded or not, the correlation of their scores with the mean of the others who count.

    Scores are centred for each annotator and criterion, so harshness does not lower it and a gap between criteria
    does not raise it. None means too little in common with the others, or scores that never vary.
    """
    result: dict[str, float | None] = dict.fromkeys(ratings.annotators)
    ratings = ratings.judgements().in_order()
    unit, counts = group(ratings.context, ratings.system, ratings.criterion), ~ratings.excluded
    others = np.bincount(unit, counts)[unit] - counts
    total = np.bincount(unit, ratings.score * counts)[unit] - ratings.score * counts
    rest, ratings = total[others > 0] / others[others > 0], ratings.where(others > 0)
    part = group(ratings.annotator, ratings.criterion)
    own, rest = centred(ratings.score, part), centred(rest, part)
    sums = (np.bincount(ratings.annotator, weight) for weight in (None, own * rest, own**2, rest**2))
    for name, common, both, own_spread, rest_spread in zip(ratings.annotators, *sums, strict=False):
        if common >= FEWEST_IN_COMMON and min(own_spread, rest_spread) > 1e-12:
            result[name] = float(both / np.sqrt(own_spread * rest_spread))
    return result


def centred(values: Floats, part: Ints) -> Floats:
    """Each value minus the mean of its part."""
    return values - np.bincount(part, values)[part] / np.bincount(part)[part]
