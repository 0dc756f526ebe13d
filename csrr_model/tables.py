"""The one reader of tables: CSV, TSV, xlsx, JSON and JSON Lines, as people really save them.

Every cell is text, exactly as written: `007`, `1.10` and `NA` stay what they are.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from csrr_model.columns import Batch, Row, check_texts, column_places, lacking_columns, missing_columns, plain_name
from csrr_model.errors import BadFile
from csrr_model.json_records import is_json, record_batches
from csrr_model.sources import MAX_BYTES, MAX_TEXT, Source, open_source
from csrr_model.workbooks import ErrorCell, read_sheets, sheet_rows

SEPARATORS = ",;\t|"
ROWS_ABOVE_HEADER = 50
BATCH = 500  # small enough to stay in the processor's cache
FORMULA = re.compile(r"'*[=+\-@\t\r\n]")  # text that only looks guarded gets a guard too, so that it reads back whole
JOINED_ROWS = (
    "a double quote opens here and closes on line {last}, which joins what look like separate rows. "
    'If it belongs to the text, put the cell in double quotes and write it twice (""), or use JSON Lines.'
)

NumberedRows = Iterator[tuple[int, list[str]]]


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
        if not is_binary(source) and is_json(source):
            yield from record_batches(source, required, optional, raw)
        else:
            yield from Grid(source).batches(required, optional)


def is_binary(source: Source) -> bool:
    return source.head_bytes.startswith(b"PK\x03\x04")


class Header(NamedTuple):
    place: str  # the sheet, or the separator
    line: int
    cells: list[str]

    def lacks(self, columns: Sequence[str]) -> list[str]:
        return lacking_columns(self.cells, columns)


class Grid:
    """A table with a header row, which may stand below a title."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.sheets = read_sheets(source) if is_binary(source) else None

    def has(self, columns: Sequence[str]) -> bool:
        return any(not header.lacks(columns) for header in self._candidates)

    def batches(self, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Batch]:
        header = self._header(required)
        places = column_places(self.source, header.line, header.cells, [*required, *optional])
        rows = self._rows_below(header, needed=max(places[column] for column in required) + 1)
        while batch := list(islice(rows, BATCH)):
            lines, cells = zip(*batch, strict=True)
            found = list(zip(*cells, strict=False))
            columns: dict[str, Sequence[str]] = dict.fromkeys([*required, *optional], ("",) * len(lines))
            columns |= {column: self._checked(found[place], lines) for column, place in places.items()}
            yield Batch(lines, columns)

    @property
    def start(self) -> str:
        """Text from the first rows."""
        return self.source.head if self.sheets is None else " ".join(" ".join(row.cells) for row in self._candidates)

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
            raise missing_columns(self.source, best.line, best.cells, required)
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
        joined = check_texts(self.source, cells, lines)
        if self.sheets is not None:
            for line, cell in zip(lines, cells, strict=True):
                if isinstance(cell, ErrorCell):
                    raise self.source.refusal(line, f"a cell holds the spreadsheet error {cell} in place of its text.")
            return [re.sub("\r\n?", "\n", cell) for cell in cells] if "\r" in joined else cells
        # CSV made for Excel, ours included, has a byte-order mark and an apostrophe before what looks like a formula.
        if "'" in joined and self.source.head_bytes.startswith(b"\xef\xbb\xbf"):
            return [cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell for cell in cells]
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
            following = first + reader.line_num
            if following > line + 1 and header.place == "\t" and _are_whole_rows(cells, len(header.cells)):
                raise source.refusal(line, JOINED_ROWS.format(last=following - 1))
            yield line, cells
            line = following
    except csv.Error as error:
        if "limit" in str(error):
            cause = f"a cell is longer than {MAX_TEXT:,} characters, or a double quote is never closed."
        else:
            cause = 'a double quote is out of place or never closed. Inside a quoted cell, write it twice ("").'
        raise source.refusal(line, cause) from None


def _are_whole_rows(cells: list[str], width: int) -> bool:
    """Whether every line that a quoted cell runs over could be a row of its own."""
    return width > 1 and all(line.count("\t") == width - 1 for line in "\t".join(cells).split("\n"))


def _has_stray_quotes(lines: list[str], padded: bool) -> bool:
    """Scripts often join cells with tabs and quote nothing, so a reply can start with a quotation mark."""
    try:
        for _ in csv.reader(lines, delimiter="\t", strict=True, skipinitialspace=padded):
            pass
    except csv.Error as error:
        return "expected after" in str(error)
    return False
