"""The sheets of an xlsx file as rows of text. python-calamine is imported only when one is read."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import date, time
from typing import IO, Any

from csrr_model.errors import BadFile
from csrr_model.sources import MB, Source, check_packing, check_size, open_entry

MAX_UNPACKED = 1_000 * MB
MAX_CELLS = 40_000_000
FILLED_FAR_CELL = re.compile(rb'c r="([A-Z]{2,3})\d+"[^>/]*>')
FILLED_ROW = re.compile(rb'row r="(\d{1,9})"[^>]*(?<!/)>')


class ErrorCell(str):
    """What a spreadsheet shows in place of a value, such as #NAME?."""


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()


def read_sheets(source: Source) -> dict[str, Any]:
    """The visible sheets by name, for `sheet_rows`."""
    try:
        import python_calamine as calamine
    except ImportError:
        raise BadFile(f"{source.name}: reading xlsx needs `pip install python-calamine`. Or save it as CSV.") from None
    content = io.BytesIO(source.bytes.read())
    _check_limits(source.name, content)
    content.seek(0)
    try:
        book = calamine.CalamineWorkbook.from_filelike(content)
        return {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=True)
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        }
    except calamine.CalamineError as error:
        raise BadFile(f"{source.name} is not a readable xlsx file: {error}.") from None


def sheet_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    if sheet.start is None:
        return
    left = sheet.start[1]
    # A cell merged down over several rows holds for each of them.
    merged_until = {start: end[0] for start, end in sheet.merged_cell_ranges if end[0] > start[0]}
    carried: dict[int, tuple[int, str]] = {}
    for number, values in enumerate(sheet.iter_rows(preserve_errors=True)):
        cells = [value if type(value) is str else _as_text(value) for value in values]
        for column in range(len(cells)) if merged_until else ():
            if (number, column + left) in merged_until:
                carried[column] = merged_until[number, column + left], cells[column]
            elif column in carried and number <= carried[column][0]:
                cells[column] = carried[column][1]
        yield number + 1, cells


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:.0f}" if value % 1 == 0 and abs(value) <= 2**53 else f"{value:.15g}"
    if isinstance(value, date | time):
        return value.isoformat()
    return ErrorCell(value.value) if hasattr(value, "value") else str(value)


def _check_limits(name: str, content: IO[bytes]) -> None:
    with zipfile.ZipFile(content) as archive:
        if not is_workbook(archive):
            raise BadFile(
                f"{name} is an archive, not a table. Give the CSV, TSV, xlsx, JSON or JSON Lines file itself."
            )
        unpacked = sum(member.file_size for member in archive.infolist())
        check_size(f"{name}, unpacked,", unpacked, MAX_UNPACKED)
        check_packing(name, unpacked, content.seek(0, io.SEEK_END))
        for member in archive.infolist():
            if member.filename.startswith("xl/worksheets/") and _area(open_entry(archive, member, name)) > MAX_CELLS:
                raise BadFile(
                    f"{name} has a sheet that spans more than {MAX_CELLS:,} cells. "
                    "Delete stray cells far from the table, or save it as CSV."
                )


def _area(sheet: IO[bytes]) -> int:
    """Cells up to the farthest filled one: the reader reserves memory for every one of them."""
    columns, rows = 26, 0
    with sheet:
        while chunk := sheet.read(16 * MB):
            for letters in set(FILLED_FAR_CELL.findall(chunk)):
                columns = max(columns, sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])))
            rows = max([rows, *map(int, FILLED_ROW.findall(chunk))])
    return columns * rows
