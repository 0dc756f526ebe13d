"""The table itself: each system's mean, and each pair's difference, on every criterion."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from evaluation.stats.jackknife import Panel, Test, arrange
from evaluation.stats.ranking import SIGNIFICANCE, clusters, holm
from evaluation.stats.ratings import Floats, Ints, Ratings

MOST_LEVELS = 11
BINS = 10


@dataclass(frozen=True)
class Mean:
    system: str
    criterion: str
    mean: float
    low: float | None
    high: float | None
    ratings: int
    contexts: int
    annotators: int
    distribution: dict[str, int]  # by score, or by range of scores on a fine scale
    for_these_annotators: Test | None
    note: str
    cluster: int = 1


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    criterion: str
    difference: float | None  # a minus b
    low: float | None
    high: float | None
    p: float | None
    p_holm: float | None
    wins: int  # contexts in which a has the higher mean
    ties: int
    losses: int
    annotators: int
    for_these_annotators: Test | None
    p_holm_for_these_annotators: float | None
    note: str

    @property
    def outcome(self) -> tuple[str, str] | None:
        """Winner and loser, when the difference is significant after correction."""
        return self._outcome(self.p_holm)

    @property
    def outcome_for_these_annotators(self) -> tuple[str, str] | None:
        return self._outcome(self.p_holm_for_these_annotators)

    def _outcome(self, p: float | None) -> tuple[str, str] | None:
        if p is None or p >= SIGNIFICANCE or not self.difference:
            return None
        return (self.a, self.b) if self.difference > 0 else (self.b, self.a)


@dataclass(frozen=True)
class Comparison:
    systems: list[Mean]  # best first on the first criterion
    pairs: list[Pair]

    @property
    def criteria(self) -> list[str]:
        return list(dict.fromkeys(mean.criterion for mean in self.systems))

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(mean.system for mean in self.systems))

    @property
    def digits(self) -> int:
        """Decimals to print: two, or more on a scale whose scores all lie below one."""
        largest = max((max(abs(mean.mean), abs(mean.high or 0)) for mean in self.systems), default=0)
        return min(2 - math.floor(math.log10(largest)), 12) if 0 < largest < 1 else 2

    def ranked(self, criterion: str) -> list[Mean]:
        return sorted((mean for mean in self.systems if mean.criterion == criterion), key=lambda mean: -mean.mean)

    def beats(self, criterion: str) -> set[tuple[str, str]]:
        return {pair.outcome for pair in self.pairs if pair.criterion == criterion and pair.outcome}


def compare(by_criterion: Mapping[str, Ratings]) -> Comparison:
    order: dict[int, None] = {}
    all_means: list[Mean] = []
    all_pairs: list[Pair] = []
    for criterion, ratings in by_criterion.items():
        panel = arrange(ratings)
        means = dict(_means(criterion, ratings, panel))
        order |= dict.fromkeys(sorted(means, key=lambda system: -means[system].mean))
        present = [system for system in order if system in means]
        all_means += [means[system] for system in present]
        all_pairs += [_pair(criterion, ratings, panel, a, b) for a, b in combinations(present, 2)]
    return _clustered(Comparison(all_means, _corrected(all_pairs)))


def _means(criterion: str, ratings: Ratings, panel: Panel) -> Iterator[tuple[int, Mean]]:
    labels, level = _levels(ratings.score)
    for system in panel.systems:
        estimate = panel.mean(system)
        assert estimate.value is not None
        counts = np.bincount(level[ratings.system == system], minlength=len(labels))
        mean = Mean(
            system=ratings.systems[system],
            criterion=criterion,
            mean=estimate.value,
            low=estimate.test.low if estimate.test else None,
            high=estimate.test.high if estimate.test else None,
            ratings=int(counts.sum()),
            contexts=estimate.contexts,
            annotators=estimate.annotators,
            distribution=dict(zip(labels, counts.tolist(), strict=True)),
            for_these_annotators=estimate.for_these_annotators,
            note=estimate.note,
        )
        yield system, mean


def _levels(score: Floats) -> tuple[list[str], Ints]:
    values = np.unique(score)
    if len(values) <= MOST_LEVELS:
        return [f"{value:.15g}" for value in values], np.searchsorted(values, score)
    edges = np.linspace(values[0], values[-1], BINS + 1)
    labels = [f"{edges[place]:.12g} to {edges[place + 1]:.12g}" for place in range(BINS)]
    return labels, np.searchsorted(edges[1:-1], score, side="right")


def _pair(criterion: str, ratings: Ratings, panel: Panel, a: int, b: int) -> Pair:
    estimate, gaps = panel.difference(a, b), panel.gaps(a, b)
    test = estimate.test
    return Pair(
        a=ratings.systems[a],
        b=ratings.systems[b],
        criterion=criterion,
        difference=estimate.value,
        low=test.low if test else None,
        high=test.high if test else None,
        p=test.p if test else None,
        p_holm=None,
        wins=int((gaps > 0).sum()),
        ties=int((gaps == 0).sum()),
        losses=int((gaps < 0).sum()),
        annotators=estimate.annotators,
        for_these_annotators=estimate.for_these_annotators,
        p_holm_for_these_annotators=None,
        note=estimate.note,
    )


def _corrected(pairs: list[Pair]) -> list[Pair]:
    general = holm([pair.p for pair in pairs])
    # The second family is as large as the first, so that it is corrected as strictly.
    these = holm([pair.for_these_annotators.p if pair.for_these_annotators else pair.p for pair in pairs])
    return [
        replace(pair, p_holm=p, p_holm_for_these_annotators=p_these if pair.for_these_annotators else None)
        for pair, p, p_these in zip(pairs, general, these, strict=True)
    ]


def _clustered(comparison: Comparison) -> Comparison:
    numbers = {
        criterion: clusters([mean.system for mean in comparison.ranked(criterion)], comparison.beats(criterion))
        for criterion in comparison.criteria
    }
    means = [replace(mean, cluster=numbers[mean.criterion][mean.system]) for mean in comparison.systems]
    return Comparison(means, comparison.pairs)
