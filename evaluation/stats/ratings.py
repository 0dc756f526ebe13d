"""Scores held column by column, with every name replaced by its place in a list of names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

UNKNOWN = -1


class Names(NamedTuple):
    """A column of names: row n has `names[places[n]]`. The list may repeat a name, or hold one that no row has."""

    names: Sequence[str]
    places: Ints

    def renumbered(self, order: list[str]) -> Ints:
        """Each row's place in another list."""
        places = {name: place for place, name in enumerate(order)}
        return np.array([places.get(name, UNKNOWN) for name in self.names], np.int64)[self.places]

    def alphabetical(self) -> list[str]:
        return sorted(set(compress(self.names, np.bincount(self.places).tolist())))


@dataclass(frozen=True)
class Ratings:
    contexts: list[str]
    systems: list[str]
    annotators: list[str]
    criteria: list[str]
    context: Ints
    system: Ints
    annotator: Ints
    criterion: Ints
    score: Floats
    excluded: Mask  # it would count, had its annotator not been excluded
    shared: Ints  # equal where identical responses shared one rating; 0 shares nothing
    position: Ints  # place in the annotator's order, or UNKNOWN

    def __len__(self) -> int:
        return len(self.score)

    def where(self, keep: Mask) -> Self:
        return self._rows(np.flatnonzero(keep))  # a mask would be searched again for every column

    def in_order(self) -> Self:
        """A sum's last digit depends on the order of its terms, and a database returns rows in any order."""
        place = group(self.criterion, self.context, self.system, self.annotator)
        return self._rows(np.argsort(place, kind="stable"))

    def _rows(self, kept: Ints) -> Self:
        columns: dict[str, Any] = {name: rows[kept] for name, rows in vars(self).items() if not isinstance(rows, list)}
        return replace(self, **columns)

    def counted(self) -> Self:
        return self.where(~self.excluded) if self.excluded.any() else self

    def by_criterion(self) -> dict[str, Self]:
        parts = {name: self.where(self.criterion == code) for code, name in enumerate(self.criteria)}
        return {name: part for name, part in parts.items() if len(part)}

    def judgements(self) -> Self:
        """One row for each answer that a person really gave: a shared rating stays with its first system only."""
        if not self.shared.any():
            return self
        shared = np.flatnonzero(self.shared)
        answer = group(*(column[shared] for column in (self.shared, self.context, self.annotator, self.criterion)))
        first_system = np.full(len(shared), len(self.systems))
        np.minimum.at(first_system, answer, self.system[shared])
        keep = self.shared == 0
        keep[shared] = self.system[shared] == first_system[answer]
        return self if keep.all() else self.where(keep)


def group(*columns: Ints) -> Ints:
    """Number the distinct rows of these columns from 0, in sorted order."""
    key = columns[0]
    for column in columns[1:]:
        width = int(column.max(initial=0)) + 1
        if int(key.max(initial=0)) * width >= 2**62:
            key = group(key)
        key = key * width + column
    if int(key.max(initial=0)) > 8 * len(key):
        return np.unique(key, return_inverse=True)[1]
    return (np.cumsum(np.bincount(key) > 0) - 1)[key]  # counting is several times faster than sorting


def collect(context: Names, system: Names, annotator: Names, criterion: Names, **columns: NDArray) -> Ratings:
    """Criteria keep their order and the other names are sorted, so that no result depends on the order of rows."""
    contexts, systems, annotators = (column.alphabetical() for column in (context, system, annotator))
    criteria = list(dict.fromkeys(criterion.names))
    columns |= {"context": context.renumbered(contexts), "system": system.renumbered(systems)}
    columns |= {"annotator": annotator.renumbered(annotators), "criterion": criterion.renumbered(criteria)}
    return Ratings(contexts, systems, annotators, criteria, **columns)
