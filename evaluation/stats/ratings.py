"""Scores held column by column, with every name replaced by its place in a list of names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

UNKNOWN = -1


class Columns(NamedTuple):
    """Some scores, one place in each column to a score."""

    context: Sequence[str]
    system: Sequence[str]
    annotator: Sequence[str]
    criterion: Sequence[str]
    score: Sequence[float]
    excluded: Sequence[bool]  # it would count, had its annotator not been excluded
    shared_id: Sequence[str | int]  # equal where identical responses shared one rating; may be empty
    position: Sequence[int]  # place in the annotator's order, or UNKNOWN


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
    excluded: Mask
    shared: Ints  # 0 for an empty shared_id
    position: Ints

    def __len__(self) -> int:
        return len(self.score)

    def where(self, keep: Mask | Ints) -> Self:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: rows[keep] for name, rows in columns.items() if isinstance(rows, np.ndarray)})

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
        shared = shared[np.argsort(self.system[shared], kind="stable")]
        answer = group(*(column[shared] for column in (self.shared, self.context, self.annotator, self.criterion)))
        keep = self.shared == 0
        keep[shared[np.unique(answer, return_index=True)[1]]] = True
        return self.where(keep)


def group(*columns: Ints) -> Ints:
    """Number the distinct rows of these columns from 0, in sorted order."""
    key = columns[0]
    for column in columns[1:]:
        width = int(column.max(initial=0)) + 1
        if int(key.max(initial=0)) * width >= 2**62:
            key = group(key)
        key = key * width + column
    return np.unique(key, return_inverse=True)[1]


def collect(batches: Iterable[Columns], criteria: Sequence[str] = ()) -> Ratings:
    """Criteria keep the order given, then that of first appearance. No result depends on the order of rows."""
    contexts, systems, annotators, questions, shared = (defaultdict[Any, int](count().__next__) for _ in range(5))
    shared[""]  # takes code 0
    for name in criteria:
        questions[name]
    codes = (contexts, systems, annotators, questions, None, None, shared, None)
    kinds = (np.int64, np.int64, np.int64, np.int64, np.float64, np.bool_, np.int64, np.int64)
    parts: list[list[NDArray]] = [[np.empty(0, kind)] for kind in kinds]
    for batch in batches:
        for part, values, known, kind in zip(parts, batch, codes, kinds, strict=True):
            part.append(np.fromiter(values if known is None else map(known.__getitem__, values), kind, len(values)))
    context, system, annotator, *rest = (np.concatenate(part) for part in parts)
    return Ratings(
        sorted(contexts),
        sorted(systems),
        sorted(annotators),
        list(questions),
        _alphabetical(contexts)[context],
        _alphabetical(systems)[system],
        _alphabetical(annotators)[annotator],
        *rest,
    )


def _alphabetical(codes: dict[str, int]) -> Ints:
    return np.argsort([codes[name] for name in sorted(codes)])
