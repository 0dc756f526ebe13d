"""In a file typed by hand, "fluency" and "Fluency" are one criterion."""

import unicodedata

import numpy as np

from evaluation.stats.ratings import Names, group


def with_one_spelling(context: Names, *others: Names) -> tuple[list[Names], list[str]]:
    """The columns with each name in its commonest spelling, and a note for each column that changed.

    Where that would give a question two scores, the spellings are different things, and stay apart.
    """
    columns, notes = [context, *others], []
    for place, column in enumerate(others, start=1):
        if changes := _rarer_spellings(column):
            merged = Names([changes.get(name, name) for name in column.names], column.places)
            trial = [*columns[:place], merged, *columns[place + 1 :]]
            if _questions(trial) == _questions(columns):
                columns = trial
                rare, common = next(iter(changes.items()))
                likewise = f", and {len(changes) - 1:,} more like it" * (len(changes) > 1)
                notes.append(f"Read {rare!r} as {common!r}{likewise}.")
    return columns, notes


def _rarer_spellings(column: Names) -> dict[str, str]:
    rows = np.bincount(column.places, minlength=len(column.names))
    commonest: dict[str, str] = {}
    changes = {}
    for place in np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)].tolist():
        name = column.names[place]
        plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
        if commonest.setdefault(plain, name) != name:
            changes[name] = commonest[plain]
    return changes


def _questions(columns: list[Names]) -> int:
    return int(group(*(column.renumbered(column.alphabetical()) for column in columns)).max()) + 1
