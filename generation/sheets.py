"""Rows written as CSV, xlsx or JSON Lines, a piece at a time and so that text stays text."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

Rows = Iterable[Sequence[Any]]

ROWS_A_PIECE = 500
FORMULA_STARTS = frozenset("=+-@\t\r\n")
XLSX_ROWS = 1_048_575  # below the header
XLSX_CHARACTERS = 32_767
CUT = " [cut: the JSON Lines export has all of it]"


def _batches(rows: Rows) -> Iterator[list[Sequence[Any]]]:
    rows = iter(rows)
    while batch := list(islice(rows, ROWS_A_PIECE)):
        yield batch


def as_csv(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Excel needs the byte-order mark."""
    yield _csv_lines([columns]).encode("utf-8-sig")
    for batch in _batches(rows):
        yield _csv_lines(batch).encode()


def _csv_lines(rows: Rows) -> str:
    lines = io.StringIO()
    csv.writer(lines).writerows(
        [f"'{cell}" if type(cell) is str and cell[:1] in FORMULA_STARTS else cell for cell in row] for row in rows
    )
    return lines.getvalue()


def as_jsonl(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    for batch in _batches(rows):
        lines = "".join(encode(dict(zip(columns, row, strict=True))) + "\n" for row in batch)
        # JSON allows these three as they are, but many programs take them for line ends.
        yield lines.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").encode()


def as_xlsx(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    return as_workbook({"Data": (columns, rows)})


def as_workbook(sheets: Mapping[str, tuple[Sequence[str], Rows]]) -> Iterator[bytes]:
    """Rows past the end of a sheet go on in another."""
    from xlsxwriter import Workbook

    with TemporaryDirectory() as scratch, TemporaryFile() as file:
        with Workbook(file, {"constant_memory": True, "tmpdir": scratch}) as book:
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
