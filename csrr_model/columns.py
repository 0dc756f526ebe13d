"""What every kind of table has: columns found by name, and rows that know their line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from csrr_model.errors import BadFile
from csrr_model.sources import MAX_TEXT, Source


class Row(NamedTuple):
    line: int
    cells: dict[str, Any]


class Batch(NamedTuple):
    """Consecutive rows, column by column."""

    lines: Sequence[int]
    columns: dict[str, Sequence[Any]]

    def rows(self) -> Iterator[Row]:
        for line, values in zip(self.lines, zip(*self.columns.values(), strict=True), strict=True):
            yield Row(line, dict(zip(self.columns, values, strict=False)))


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """A column name as it is compared: "Context ID", "context_id" and "contextId" are one."""
    return re.sub(r"[\W_]+", "", name).casefold()


def lacking_columns(names: Iterable[str], wanted: Sequence[str]) -> list[str]:
    plain = set(map(plain_name, names))
    return [column for column in wanted if plain_name(column) not in plain]


def check_texts(source: Source, cells: Sequence[str], lines: Sequence[int]) -> str:
    joined = "".join(cells)
    if len(joined) > MAX_TEXT or "\0" in joined or not joined.isascii():
        for line, cell in zip(lines, cells, strict=True):
            source.check_text(cell, line)
    return joined


def column_places(source: Source, line: int, names: Iterable[str], wanted: Sequence[str]) -> dict[str, int]:
    canonical = {plain_name(column): column for column in wanted}
    places: dict[str, int] = {}
    for place, name in enumerate(names):
        if column := canonical.get(plain_name(name)):
            if column in places:
                raise source.refusal(line, f"there are two columns named {column}. Keep one.")
            places[column] = place
    return places


def missing_columns(source: Source, line: int, names: list[str], required: Sequence[str]) -> BadFile:
    lacking = lacking_columns(names, required)
    found = ", ".join(repr(name[:40]) for name in names[:12] if name.strip()) or "none"
    return source.refusal(
        line, f"no column is named {' or '.join(lacking)}. Needed: {', '.join(required)}. Found: {found}."
    )
