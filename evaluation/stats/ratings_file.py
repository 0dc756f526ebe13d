"""A ratings file: `context_id, system, annotator, criterion, score`, one score a row."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from csrr_model.columns import Batch
from csrr_model.errors import BadFile
from csrr_model.tables import read_batches
from evaluation.stats.export_lines import NotAnExport, export_batches
from evaluation.stats.ratings import UNKNOWN, Ints, Mask, Names, Ratings, collect, group
from evaluation.stats.spellings import with_one_spelling
from generation.wording import counted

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
    notes: tuple[str, ...] = ()  # what was left out or read otherwise than it stands


def read_ratings(path: Path, *, encoding: str = "utf-8") -> RatingsFile:
    try:
        table = _Table.of(export_batches(path, encoding), path.name)
    except NotAnExport:
        table = _Table.of(read_batches(path, (*NAMES, "score"), OPTIONAL, encoding=encoding), path.name)
    simulated = bool(table.parsed("simulated", _flag, False).any())
    table = table.only(table.parsed("counted", _flag, True) | table.parsed("reason", "excluded".__eq__, False))
    score = table.parsed("score", _score, np.nan)
    scored = ~np.isnan(score)
    table = table.only(scored)
    names, respelled = with_one_spelling(*map(table.names, NAMES))
    ratings = collect(
        *names,
        score=score[scored],
        excluded=~table.parsed("counted", _flag, True),
        shared=table.parsed("shared_id", defaultdict[str, int](count(1).__next__).__getitem__, 0),
        position=table.parsed("position", _position, UNKNOWN),
    )
    _refuse_repeats(ratings, table.lines, table.name)
    references = np.unique(ratings.system[table.parsed("is_reference", _flag, False)])
    notes = [] if scored.all() else [f"Left out: {counted(int((~scored).sum()), 'row')} without a score."]
    return RatingsFile(ratings, frozenset(ratings.systems[n] for n in references), simulated, (*notes, *respelled))


@dataclass(frozen=True)
class _Table:
    """A file's cells, numbered, so that each distinct text is parsed once however many rows hold it."""

    name: str
    lines: Ints
    columns: dict[str, Names]

    @classmethod
    def of(cls, batches: Iterable[Batch], name: str) -> Self:
        numbers = {column: defaultdict[object, int](count().__next__) for column in (*NAMES, "score", *OPTIONAL)}
        lines, places = array("q"), {column: array("q") for column in numbers}
        for batch in batches:
            lines.fromlist(list(batch.lines))
            for column, cells in batch.columns.items():
                if cells[0] == cells[-1] and cells.count(cells[0]) == len(cells):
                    places[column] += array("q", [numbers[column][cells[0]]]) * len(cells)
                else:
                    places[column].fromlist(list(map(numbers[column].__getitem__, cells)))
        columns = {c: Names([str(cell).strip() for cell in numbers[c]], np.asarray(places[c])) for c in numbers}
        return cls(name, np.asarray(lines), columns)

    def only(self, keep: Mask) -> Self:
        if keep.all():
            return self
        columns = {name: Names(texts, places[keep]) for name, (texts, places) in self.columns.items()}
        return replace(self, lines=self.lines[keep], columns=columns)

    def parsed(self, column: str, parse: Callable[[str], Value], missing: Value) -> NDArray[Any]:
        texts, places = self.columns[column]
        values = np.full(len(texts), missing)
        for place in np.flatnonzero(np.bincount(places)).tolist():
            try:
                if texts[place].lower() not in MISSING:  # R writes NA for an empty cell
                    values[place] = parse(texts[place])
            except ValueError as error:
                raise self._refusal(places == place, f"{column} is {texts[place][:40]!r}, which {error}.") from None
        return values[places]

    def names(self, column: str) -> Names:
        texts, places = self.columns[column]
        if (empty := np.array([not text for text in texts], bool)[places]).any():
            raise self._refusal(empty, f"{column} is empty.")
        return self.columns[column]

    def _refusal(self, rows: Mask, cause: str) -> BadFile:
        return BadFile(f"{self.name}, line {self.lines[rows.argmax()]}: {cause}")


def _flag(text: str) -> bool:
    if text.lower() not in FLAGS:
        raise ValueError("is neither true nor false")
    return FLAGS[text.lower()]


def _score(text: str) -> float:
    text = text.lower().replace("−", "-")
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
