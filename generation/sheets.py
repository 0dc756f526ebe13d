"""Rows written as CSV, xlsx or JSON Lines, a piece at a time and so that text stays text."""

import csv
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from tempfile import TemporaryDirectory, TemporaryFile
from types import NoneType, SimpleNamespace
from typing import Any, NamedTuple, TypeVar

from csrr_model.tables import FORMULA

ROWS_A_PIECE = 500
XLSX_CREATED = datetime(1980, 1, 1)  # a zip file's "no date": the same rows always give the same bytes
XLSX_ROWS = 1_048_575  # below the header
XLSX_CHARACTERS = 32_767
CUT = " [cut: the JSON Lines export has all of it]"


class Lookup(NamedTuple):
    """Neighbouring columns of a batch of rows: row n has the cells `table[keys[n]]`."""

    table: Mapping[Any, Sequence[Any]]
    keys: Iterable[Any]


@dataclass(frozen=True)
class Joined:
    """Rows that share most of their cells, as after a join. What they share is spelled only once."""

    batches: Iterable[Sequence[Lookup]]

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        for batch in self.batches:
            for parts in zip(*(map(table.__getitem__, keys) for table, keys in batch), strict=True):
                yield tuple(chain.from_iterable(parts))


Row = TypeVar("Row")
Rows = Iterable[Sequence[Any]]
Speller = Callable[[Sequence[str], Rows], Iterable[bytes]]  # some columns' names and cells -> that part of each line


def as_csv(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Excel needs the byte-order mark."""
    line = csv.writer(SimpleNamespace(write=str)).writerow  # returns what it would write

    def spell_cell(cell: Any) -> bytes:
        if type(cell) in (int, float):
            return repr(cell).encode()
        guarded = f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
        return line((guarded, "")).removesuffix(",\r\n").encode()

    def spell(names: Sequence[str], rows: Rows) -> Iterator[bytes]:
        spelled = [_spelled_column(spell_cell, cells) for cells in zip(*rows, strict=True)]
        return map(b",".join, zip(*spelled, strict=True))

    yield BOM_UTF8 + b",".join(map(spell_cell, columns)) + b"\r\n"
    for piece in _lines(columns, rows, spell):
        yield b"\r\n".join(piece) + b"\r\n"


def _spelled_column(spell: Callable[[Any], bytes], cells: Sequence[Any]) -> Iterator[bytes]:
    """Neighbouring rows repeat most of their cells, so each value is spelled once."""
    if set(map(type, cells)) - {NoneType} not in ({str}, {int}, {float}, {bool}):  # as keys, 1, 1.0 and True are one
        return map(spell, cells)
    return map({cell: spell(cell) for cell in set(cells)}.__getitem__, cells)


def as_jsonl(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    from msgspec.json import Encoder

    encode = Encoder(enc_hook=float).encode  # the hook is for NumPy's floats

    def spell(names: Sequence[str], rows: Rows) -> list[bytes]:
        members = (encode(dict(zip(names, row, strict=True)))[1:-1] for row in rows)
        return [text if text.isascii() else _on_one_line(text) for text in members]

    for piece in _lines(columns, rows, spell):
        yield b"{%b}\n" % b"}\n{".join(piece)


def _on_one_line(text: bytes) -> bytes:
    """JSON allows these three as they are, but many programs take them for line ends."""
    for end in "\x85\u2028\u2029":
        text = text.replace(end.encode(), b"\\u%04x" % ord(end))
    return text


def _lines(columns: Sequence[str], rows: Rows, spell: Speller) -> Iterator[list[bytes]]:
    """Each row as a line, a few hundred at a time."""
    if not isinstance(rows, Joined):
        for batch in _in_pieces(rows):
            yield list(spell(columns, batch))
        return
    for lookups in rows.batches:
        unused, parts = iter(columns), []
        for table, keys in lookups:
            names = list(islice(unused, len(next(iter(table.values())))))
            spelled = dict(zip(table, spell(names, table.values()), strict=True))
            parts.append(map(spelled.__getitem__, keys))
        yield from _in_pieces(map(b",".join, zip(*parts, strict=True)))


def _in_pieces(rows: Iterable[Row]) -> Iterator[list[Row]]:
    rows = iter(rows)
    while piece := list(islice(rows, ROWS_A_PIECE)):
        yield piece


def as_xlsx(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    return as_workbook({"Data": (columns, rows)})


def as_workbook(sheets: Mapping[str, tuple[Sequence[str], Rows]]) -> Iterator[bytes]:
    """Rows past the end of a sheet go on in another."""
    from xlsxwriter import Workbook

    yield b""  # sends a download's headers: nothing else can leave until the workbook is whole
    with TemporaryDirectory() as scratch, TemporaryFile() as file:
        with Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as book:
            book.set_properties({"created": XLSX_CREATED})
            for name, (columns, rows) in sheets.items():
                sheet = _start_sheet(book, name, columns)
                for number, row in enumerate(rows):
                    part, line = divmod(number, XLSX_ROWS)
                    if part and not line:
                        sheet = _start_sheet(book, f"{name} {part + 1}", columns)
                    sheet.write_row(line + 1, 0, row)
        file.seek(0)
        while piece := file.read(2**16):
            yield piece


def _start_sheet(book: Any, name: str, columns: Sequence[str]) -> Any:
    sheet = book.add_worksheet(name)
    sheet.add_write_handler(str, _write_text)
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(columns) - 1, 16)
    sheet.write_row(0, 0, columns, book.add_format({"bold": True}))
    return sheet


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    if len(text) > XLSX_CHARACTERS:
        text = text[: XLSX_CHARACTERS - len(CUT)] + CUT
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would copy this into the file as markup
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text, style) if text else 0


WRITERS: dict[str, Callable[[Sequence[str], Rows], Iterator[bytes]]] = {
    "csv": as_csv,
    "jsonl": as_jsonl,
    "xlsx": as_xlsx,
}
MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/jsonl; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
