"""95% intervals for automatic metrics. They allow for the choice of contexts, not for the decoding seed."""

from collections.abc import Callable, Sequence

import numpy as np

MIN_ITEMS = 10
RESAMPLES = 1_000
GROUPS = 250

Interval = tuple[float, float] | tuple[None, None]


def mean_interval(values: Sequence[float]) -> Interval:
    if len(values) < MIN_ITEMS:
        return None, None
    ordered = np.sort(values)  # so that not even rounding depends on the order
    mean = ordered.mean()
    half = t_quantile(len(values) - 1) * ordered.std(ddof=1) / np.sqrt(len(values))
    return float(mean - half), float(mean + half)


def t_quantile(df: int) -> float:
    """Student's 97.5% point by its series in 1/df: four decimals from df 9, without the wait for SciPy to load."""
    return sum(term / df**power for power, term in enumerate((1.959964, 2.372271, 2.822499, 2.555850, 1.589534)))


def bootstrap_interval(counts: np.ndarray, score: Callable[[list[int]], float]) -> Interval:
    """For a score of summed counts, (responses, kinds of count). The same rows in any order give one interval."""
    if len(counts) < MIN_ITEMS:
        return None, None
    random = np.random.default_rng(0)
    # Random groups of responses resample like the responses themselves, at a cost that does not grow.
    size = min(len(counts), GROUPS)
    groups = np.zeros((size, counts.shape[1]), dtype=np.int64)
    np.add.at(groups, random.permutation(len(counts)) % size, counts[np.lexsort(counts.T)])
    draws = random.integers(size, size=(RESAMPLES, size)) + size * np.arange(RESAMPLES)[:, None]
    weights = np.bincount(draws.ravel(), minlength=RESAMPLES * size).reshape(RESAMPLES, size)
    low, high = np.percentile([score(sums) for sums in (weights @ groups).tolist()], [2.5, 97.5])
    return float(low), float(high)
