"""The one reader of tables: CSV, TSV, xlsx, JSON and JSON Lines, as people really save them.

Every cell is text, exactly as written: `007`, `1.10` and `NA` stay what they are.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from csrr_model.errors import BadFile
from csrr_model.json_records import is_json, json_batches, plain_name
from csrr_model.sources import MAX_BYTES, MAX_TEXT, Source, open_source
from csrr_model.workbooks import ErrorCell, read_sheets, sheet_rows

SEPARATORS = ",;\t|"
ROWS_ABOVE_HEADER = 50
BATCH = 500  # small enough to stay in the processor's cache
GUARDED_FORMULA = re.compile(r"^'(?=[=+\-@\t\n])")

NumberedRows = Iterator[tuple[int, list[str]]]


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


def read_rows(
    path: Path | str,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    name: str | None = None,
    encoding: str = "utf-8",
    raw: Sequence[str] = (),
    limit: int = MAX_BYTES,
) -> Iterator[Row]:
    """The rows of a table, streamed. An optional column that the file lacks reads as empty.

    Columns named in `raw` keep JSON's lists, objects and nulls; in the others a null is empty.
    """
    for batch in read_batches(path, required, optional, name=name, encoding=encoding, raw=raw, limit=limit):
        yield from batch.rows()


def read_batches(
    path: Path | str,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    name: str | None = None,
    encoding: str = "utf-8",
    raw: Sequence[str] = (),
    limit: int = MAX_BYTES,
) -> Iterator[Batch]:
    """What `read_rows` reads, by column: the faster way through a large file."""
    with open_source(path, name, encoding, limit) as source:
        yield from source_batches(source, required, optional, raw)


def source_batches(
    source: Source, required: Sequence[str], optional: Sequence[str] = (), raw: Sequence[str] = ()
) -> Iterator[Batch]:
    if not is_binary(source) and is_json(source):
        return _record_batches(source, required, optional, raw)
    return Grid(source).batches(required, optional)


def is_binary(source: Source) -> bool:
    return source.head_bytes.startswith(b"PK\x03\x04")


class Header(NamedTuple):
    place: str  # the sheet, or the separator
    line: int
    cells: list[str]

    def lacks(self, columns: Sequence[str]) -> list[str]:
        names = set(map(plain_name, self.cells))
        return [column for column in columns if plain_name(column) not in names]


class Grid:
    """A table with a header row, which may stand below a title."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.sheets = read_sheets(source) if is_binary(source) else None

    def has(self, columns: Sequence[str]) -> bool:
        return any(not header.lacks(columns) for header in self._candidates)

    def batches(self, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Batch]:
        header = self._header(required)
        places = _places(self.source, header.line, header.cells, [*required, *optional])
        rows = self._rows_below(header, needed=max(places[column] for column in required) + 1)
        while batch := list(islice(rows, BATCH)):
            lines, cells = zip(*batch, strict=True)
            found = list(zip(*cells, strict=False))
            columns: dict[str, Sequence[str]] = dict.fromkeys([*required, *optional], ("",) * len(lines))
            columns |= {column: self._checked(found[place], lines) for column, place in places.items()}
            yield Batch(lines, columns)

    @cached_property
    def _candidates(self) -> list[Header]:
        if self.sheets is not None:
            tops = {name: islice(sheet_rows(sheet), ROWS_ABOVE_HEADER) for name, sheet in self.sheets.items()}
            return [Header(name, line, cells) for name, rows in tops.items() for line, cells in rows]
        lines = [line[:MAX_TEXT] for line in self.source.head.split("\n")[:ROWS_ABOVE_HEADER]]
        self.source.check_text(lines[0], 1)
        return [
            Header(separator, number, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
            for number, line in enumerate(lines, 1)
            for separator in SEPARATORS
        ]

    def _header(self, required: Sequence[str]) -> Header:
        filled = [header for header in self._candidates if "".join(header.cells).strip()]
        if not filled:
            raise BadFile(f"{self.source.name} is empty.")
        best = min(filled, key=lambda header: (len(header.lacks(required)), header.line, -len(header.cells)))
        if best.lacks(required):
            raise _missing(self.source, best.line, best.cells, required)
        sheets = list(dict.fromkeys(header.place for header in filled if not header.lacks(required)))
        if self.sheets and len(sheets) > 1:
            raise BadFile(f"{self.source.name} has such a table on several sheets ({', '.join(sheets)}). Keep one.")
        return best

    def _rows_below(self, header: Header, needed: int) -> NumberedRows:
        width = max(place for place, cell in enumerate(header.cells, 1) if cell.strip())
        last = header.cells[width - 1].strip()
        if self.sheets is None:
            rows = _delimited_rows(self.source, header)
        else:
            rows = (
                (line, cells[:width]) for line, cells in sheet_rows(self.sheets[header.place]) if line > header.line
            )
        for line, cells in rows:
            if len(cells) != width or not cells[0].strip() or last in cells[-1]:
                if not "".join(cells).strip() or _same_names(cells, header.cells):
                    continue
                if len(cells) < needed or "".join(cells[width:]).strip():
                    raise self.source.refusal(
                        line,
                        f"the row has {len(cells)} cells and the header {width}. "
                        f"Text that holds {header.place!r} or a line break must stand in double quotes.",
                    )
                cells = (cells + [""] * width)[:width]
            yield line, cells

    def _checked(self, cells: Sequence[str], lines: Sequence[int]) -> Sequence[str]:
        joined = _check_texts(self.source, cells, lines)
        if self.sheets is not None:
            for line, cell in zip(lines, cells, strict=True):
                if isinstance(cell, ErrorCell):
                    raise self.source.refusal(line, f"a cell holds the spreadsheet error {cell} in place of its text.")
            return [cell.replace("\r\n", "\n") for cell in cells] if "\r" in joined else cells
        # CSV made for Excel, ours included, has a byte-order mark and an apostrophe before what looks like a formula.
        if "'" in joined and self.source.head_bytes.startswith(b"\xef\xbb\xbf"):
            return [GUARDED_FORMULA.sub("", cell) if cell[:1] == "'" else cell for cell in cells]
        return cells


def _same_names(cells: list[str], header: list[str]) -> bool:
    """Files joined end to end repeat their header."""
    return list(filter(None, map(plain_name, cells))) == list(filter(None, map(plain_name, header)))


def _delimited_rows(source: Source, header: Header) -> NumberedRows:
    lines = source.head.split("\n")
    padded = header.place + " " in lines[header.line - 1]
    unquoted = header.place == "\t" and _has_stray_quotes(lines[header.line :], padded)
    reader = csv.reader(
        islice(source.text, header.line, None),
        delimiter=header.place,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=padded,
        strict=True,
    )
    line = first = header.line + 1
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        if "limit" in str(error):
            cause = f"a cell is longer than {MAX_TEXT:,} characters, or a double quote is never closed."
        else:
            cause = 'a double quote is out of place or never closed. Inside a quoted cell, write it twice ("").'
        raise source.refusal(line, cause) from None


def _has_stray_quotes(lines: list[str], padded: bool) -> bool:
    """Scripts often join cells with tabs and quote nothing, so a reply can start with a quotation mark."""
    try:
        for _ in csv.reader(lines, delimiter="\t", strict=True, skipinitialspace=padded):
            pass
    except csv.Error as error:
        return "expected after" in str(error)
    return False


def _record_batches(
    source: Source, required: Sequence[str], optional: Sequence[str], raw: Sequence[str]
) -> Iterator[Batch]:
    wanted = [*required, *optional]
    for lines, records in json_batches(source, set(map(plain_name, required))):
        if not records:
            continue
        if not _evenly_named(records, required, optional):
            records = [_renamed(source, *pair, required, optional) for pair in zip(lines, records, strict=True)]
        columns: dict[str, Sequence[Any]] = {}
        for column in wanted:
            values = [record.get(column) for record in records]
            columns[column] = values if column in raw else _as_texts(source, column, values, lines)
        yield Batch(lines, columns)


def _evenly_named(records: list[Any], required: Sequence[str], optional: Sequence[str]) -> bool:
    """Whether all records have the same keys, spelled as we spell them: then none needs a closer look."""
    if set(map(type, records)) != {dict}:
        return False
    keys, wanted = set().union(*records), {*required, *optional}
    respelled = set(map(plain_name, keys - wanted)) & set(map(plain_name, wanted))
    return set(map(len, records)) == {len(keys)} and keys >= set(required) and not respelled


def _renamed(
    source: Source, line: int, record: Any, required: Sequence[str], optional: Sequence[str]
) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise source.refusal(line, f"expected an object with the keys {', '.join(required)}.")
    places = _places(source, line, record, [*required, *optional])
    if not places.keys() >= set(required):
        raise _missing(source, line, list(record), required)
    values = list(record.values())
    return {column: values[place] for column, place in places.items()}


def _as_texts(source: Source, column: str, values: list[Any], lines: Sequence[int]) -> list[str]:
    with suppress(TypeError):
        _check_texts(source, values, lines)
        return values
    spelled = {None: "", True: "true", False: "false"}
    try:
        texts = [spelled.get(value, value) for value in values]
    except TypeError:
        line = next(line for line, value in zip(lines, values, strict=True) if isinstance(value, list | dict))
        raise source.refusal(line, f"{column} must be text or a number, not a list or an object.") from None
    _check_texts(source, texts, lines)
    return texts


def _check_texts(source: Source, cells: Sequence[str], lines: Sequence[int]) -> str:
    joined = "".join(cells)
    if len(joined) > MAX_TEXT or "\0" in joined or not joined.isascii():
        for line, cell in zip(lines, cells, strict=True):
            source.check_text(cell, line)
    return joined


def _places(source: Source, line: int, names: Iterable[str], wanted: Sequence[str]) -> dict[str, int]:
    canonical = {plain_name(column): column for column in wanted}
    places: dict[str, int] = {}
    for place, name in enumerate(names):
        if column := canonical.get(plain_name(name)):
            if column in places:
                raise source.refusal(line, f"there are two columns named {column}. Keep one.")
            places[column] = place
    return places


def _missing(source: Source, line: int, names: list[str], required: Sequence[str]) -> BadFile:
    lacking = Header("", line, names).lacks(required)
    found = ", ".join(repr(name[:40]) for name in names[:12] if name.strip()) or "none"
    return source.refusal(
        line, f"no column is named {' or '.join(lacking)}. Needed: {', '.join(required)}. Found: {found}."
    )
