"""A ratings file: `context_id, system, annotator, criterion, score`, one score a row."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import TypeVar

import numpy as np

from csrr_model.errors import BadFile
from csrr_model.tables import Batch, read_batches
from evaluation.stats.ratings import UNKNOWN, Columns, Ints, Ratings, collect, group

NAMES = ("context_id", "system", "annotator", "criterion")
OPTIONAL = ("counted", "reason", "shared_id", "position", "is_reference", "simulated")
MISSING = frozenset({"", "na", "n/a", "nan", "null", "none"})
FLAGS = dict.fromkeys(("true", "yes", "1", "1.0"), True) | dict.fromkeys(("false", "no", "0", "0.0"), False)
NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]+)?")
COMMA_OF_EITHER_KIND = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
LARGEST_SCORE = 1e12

Value = TypeVar("Value")


@dataclass(frozen=True)
class RatingsFile:
    ratings: Ratings
    references: frozenset[str]  # systems that are the human reference
    simulated: bool
    without_score: int


def read_ratings(path: Path | str, *, name: str | None = None, encoding: str = "utf-8") -> RatingsFile:
    reader = _Reader(name or Path(path).name)
    batches = read_batches(path, (*NAMES, "score"), OPTIONAL, name=name, encoding=encoding)
    ratings = collect(reader.columns(batches))
    _refuse_repeats(ratings, np.concatenate(reader.lines), reader.name)
    return RatingsFile(ratings, frozenset(reader.references), reader.simulated, reader.without_score)


@dataclass
class _Reader:
    name: str
    lines: list[Ints] = field(default_factory=lambda: [np.empty(0, np.int64)])
    references: set[str] = field(default_factory=set)
    simulated: bool = False
    without_score: int = 0

    def columns(self, batches: Iterator[Batch]) -> Iterator[Columns]:
        for batch in batches:
            self.simulated |= any(self._parsed(batch, "simulated", _flag))
            if False in (counted := self._parsed(batch, "counted", _flag)):
                reasons = zip(counted, batch.columns["reason"], strict=True)
                batch = _only(batch, [flag is not False or reason.strip() == "excluded" for flag, reason in reasons])
                counted = self._parsed(batch, "counted", _flag)
            if None in (scores := self._parsed(batch, "score", _score)):
                self.without_score += scores.count(None)
                batch = _only(batch, [score is not None for score in scores])
                counted, scores = self._parsed(batch, "counted", _flag), self._parsed(batch, "score", _score)
            context, system, annotator, criterion = (self._names(batch, column) for column in NAMES)
            self.references.update(compress(system, self._parsed(batch, "is_reference", _flag)))
            self.lines.append(np.array(batch.lines, np.int64))
            excluded = [flag is False for flag in counted]
            shared = self._parsed(batch, "shared_id", _shared_id)
            position = self._parsed(batch, "position", _position)
            yield Columns(context, system, annotator, criterion, scores, excluded, shared, position)  # type: ignore[arg-type]

    def _names(self, batch: Batch, column: str) -> list[str]:
        names = list(map(str.strip, batch.columns[column]))
        if not all(names):
            raise BadFile(f"{self.name}, line {batch.lines[names.index('')]}: {column} is empty.")
        return names

    def _parsed(self, batch: Batch, column: str, parse: Callable[[str], Value]) -> list[Value]:
        cells = batch.columns[column]
        known = {}
        for cell in dict.fromkeys(cells):
            try:
                known[cell] = parse(cell.strip())
            except ValueError as error:
                line = batch.lines[cells.index(cell)]
                raise BadFile(f"{self.name}, line {line}: {column} is {cell[:40]!r}, which {error}.") from None
        return list(map(known.__getitem__, cells)) if len(known) != 1 else [*known.values()] * len(cells)


def _only(batch: Batch, keep: list[bool]) -> Batch:
    columns = batch.columns.items()
    return Batch(list(compress(batch.lines, keep)), {name: list(compress(cells, keep)) for name, cells in columns})


def _flag(text: str) -> bool | None:
    if text.lower() not in FLAGS and text.lower() not in MISSING:
        raise ValueError("is neither true nor false")
    return FLAGS.get(text.lower())


def _shared_id(text: str) -> str:
    return "" if text.lower() in MISSING else text  # R writes NA for an empty cell


@lru_cache(maxsize=2**14)
def _score(text: str) -> float | None:
    if (text := text.lower().replace("−", "-")) in MISSING:
        return None
    if not NUMBER.fullmatch(text):
        raise ValueError("is not a plain number")
    if "," in text and COMMA_OF_EITHER_KIND.fullmatch(text):
        raise ValueError("could be a decimal or thousands. Write it with a decimal point, or without the comma")
    score = float(text.replace(",", "."))
    if abs(score) > LARGEST_SCORE:
        raise ValueError("is too large for a score")
    return score + 0.0  # no negative zero


def _position(text: str) -> int:
    """Other tools use this column name for other things, so whatever is not a place is taken as not known."""
    number = text.removesuffix(".0")
    return int(number) if number.isdecimal() and len(number) < 3 else UNKNOWN


def _refuse_repeats(ratings: Ratings, lines: Ints, name: str) -> None:
    question = group(ratings.context, ratings.system, ratings.annotator, ratings.criterion)
    if int(question.max(initial=-1)) + 1 == len(ratings):
        return
    first = np.unique(question, return_index=True)[1][question]
    row = int(np.argmax(first != np.arange(len(ratings))))
    raise BadFile(
        f"{name}, line {lines[row]}: {ratings.annotators[ratings.annotator[row]]!r} scores "
        f"{ratings.systems[ratings.system[row]]!r} on {ratings.criteria[ratings.criterion[row]]!r} for context "
        f"{ratings.contexts[ratings.context[row]]!r} a second time (first on line {lines[first[row]]}). "
        "Keep one of the two, or set `counted` to false on the other."
    )
