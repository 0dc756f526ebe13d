"""Means and differences whose intervals allow for both the contexts and the annotators being samples.

A *cell* is one annotator's work on one context. Leaving out a cell changes that context's term and no other, and a
context or an annotator is a set of cells, so sums give every left-out estimate in one pass.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from evaluation.stats.ratings import Floats, Ints, Ratings, group

CONFIDENCE = 0.95
FEW_ANNOTATORS = 5
ONE_ANNOTATOR = "It rests on one annotator, so it holds for that person and may not for others."
NEVER_VARIES = "The value is the same in every context, which leaves no spread for an interval or a test."
ROUNDING = 1e-11  # relative to the largest score; smaller differences are floating-point noise


@dataclass(frozen=True)
class Test:
    low: float
    high: float
    t: float
    df: float
    p: float


@dataclass(frozen=True)
class Estimate:
    value: float | None
    contexts: int = 0
    annotators: int = 0
    test: Test | None = None
    for_these_annotators: Test | None = None  # over contexts alone; given when annotators are few
    note: str = ""  # why there is no test, or why it is only for these annotators


@dataclass(frozen=True)
class Scores:
    """One system's scores on one criterion."""

    means: Floats  # (contexts,), NaN where it has no score
    cells: Ints  # sorted
    shift: Floats  # (cells,), how the context's mean moves without the cell; NaN when nothing is left


@dataclass(frozen=True)
class Panel:
    """One criterion's scores, arranged for leaving out."""

    cell_context: Ints
    cell_annotator: Ints
    systems: dict[int, Scores]
    noise: float

    def mean(self, system: int) -> Estimate:
        scores = self.systems[system]
        return self._estimate(scores.means, scores.cells, scores.shift)

    def gaps(self, a: int, b: int) -> Floats:
        """The difference of context means, NaN where either system has none."""
        gaps = self.systems[a].means - self.systems[b].means
        return np.where(np.abs(gaps) <= self.noise, 0.0, gaps)

    def difference(self, a: int, b: int) -> Estimate:
        first, second, gaps = self.systems[a], self.systems[b], self.gaps(a, b)
        place = np.minimum(np.searchsorted(first.cells, second.cells), len(first.cells) - 1)
        both = first.cells[place] == second.cells
        shift = first.shift.copy()
        shift[place[both]] -= second.shift[both]
        cells = np.concatenate([first.cells, second.cells[~both]])
        shift = np.concatenate([shift, -second.shift[~both]])
        common = ~np.isnan(gaps[self.cell_context[cells]])
        return self._estimate(gaps, cells[common], shift[common])

    def _estimate(self, by_context: Floats, cells: Ints, shift: Floats) -> Estimate:
        terms = by_context[~np.isnan(by_context)]
        if not len(terms):
            return Estimate(None, note="No context was rated for both systems.")
        value, contexts, annotator = float(terms.mean()), len(terms), self.cell_annotator[cells]
        workload = np.bincount(annotator)
        took_part = workload > 0
        annotators = int(took_part.sum())
        if contexts == 1:
            return Estimate(value, 1, annotators, note="One context gives no interval.")
        # The jackknife over contexts is the usual variance of a mean.
        over_contexts = float(terms.var(ddof=1)) / contexts
        paired = self._test(value, over_contexts, contexts - 1)
        lost = np.isnan(shift)
        moved = np.where(lost, value - by_context[self.cell_context[cells]], shift)
        left = contexts - np.bincount(annotator, lost)[took_part]
        effective = effective_number(workload)
        if left.all():
            over_annotators = jackknife_variance(np.bincount(annotator, moved)[took_part] / left)
            over_cells = jackknife_variance(moved / (contexts - lost))
            variances = (over_contexts, over_annotators, over_cells)
            test, note = self._two_way(value, variances, (contexts, max(effective, 2), len(cells))), ""
        else:
            test, note = paired, ONE_ANNOTATOR
        if test is None:
            return Estimate(value, contexts, annotators, note=NEVER_VARIES)
        few = effective <= FEW_ANNOTATORS or bool(note)
        return Estimate(value, contexts, annotators, test, paired if few else None, note)

    def _two_way(self, value: float, variances: tuple[float, ...], groups: tuple[float, ...]) -> Test | None:
        (over_contexts, over_annotators, over_cells), (contexts, annotators, _) = variances, groups
        variance = max(over_contexts + over_annotators - over_cells, over_contexts, over_annotators)
        if variance <= self.noise**2:
            return None
        df = 1 / sum((part / variance) ** 2 / (size - 1) for part, size in zip(variances, groups, strict=True))
        return self._test(value, variance, min(max(df, min(contexts, annotators) - 1), contexts - 1))

    def _test(self, value: float, variance: float, df: float) -> Test | None:
        error = variance**0.5
        if error <= self.noise:
            return None
        margin = float(stdtrit(df, (1 + CONFIDENCE) / 2)) * error
        t = value / error
        return Test(value - margin, value + margin, t, float(df), 2 * float(stdtr(df, -abs(t))))


def effective_number(workload: Ints) -> float:
    """How many annotators with equal shares would tell as much (Kish). Counting heads makes intervals too short."""
    return float(workload.sum() ** 2 / np.square(workload).sum())


def jackknife_variance(left_out_minus_full: Floats) -> float:
    groups = len(left_out_minus_full)
    return (groups - 1) / groups * float(np.square(left_out_minus_full).sum())


def arrange(ratings: Ratings) -> Panel:
    """`ratings` are those of one criterion."""
    cell = group(ratings.context, ratings.annotator)
    cell_context, cell_annotator = np.empty((2, int(cell.max()) + 1), np.int64)
    cell_context[cell], cell_annotator[cell] = ratings.context, ratings.annotator
    systems = {}
    for system in np.flatnonzero(np.bincount(ratings.system)):
        own = np.flatnonzero(ratings.system == system)
        systems[int(system)] = _scores(cell[own], ratings.score[own], cell_context, len(ratings.contexts))
    return Panel(cell_context, cell_annotator, systems, ROUNDING * float(np.abs(ratings.score).max()))


def _scores(cell: Ints, score: Floats, cell_context: Ints, contexts: int) -> Scores:
    cells, place = np.flatnonzero(np.bincount(cell)), group(cell)
    context = cell_context[cells]
    cell_sum, cell_count = np.bincount(place, score), np.bincount(place)
    total, number = np.bincount(context, cell_sum, contexts), np.bincount(context, cell_count, contexts)
    with np.errstate(invalid="ignore"):  # 0/0 is the NaN that says "no score"
        means = total / number
        without = (total[context] - cell_sum) / (number[context] - cell_count)
    return Scores(means, cells, without - means[context])
