import pytest

from csrr_model.errors import BadFile
from csrr_model.tables import read_rows
from tests.files import workbook, write, zipped

HEADER = ["id", "text"]


def read(tmp_path, content):
    return [list(row.cells.values()) for row in read_rows(write(tmp_path / "book.xlsx", content), HEADER)]


def test_numbers_read_as_the_sheet_shows_them(tmp_path):
    content = workbook([HEADER, [7, 0.1 + 0.2], [1234567890123456, True], ["007", "=1+1"]])
    assert read(tmp_path, content) == [["7", "0.3"], ["1234567890123456", "true"], ["007", "=1+1"]]


def test_a_line_break_from_any_system_is_one_line_break(tmp_path):
    assert read(tmp_path, workbook([HEADER, ["a", "one\r\ntwo\rthree"]])) == [["a", "one\ntwo\nthree"]]


def test_a_cell_merged_over_rows_holds_for_each_of_them(tmp_path):
    rows = [HEADER, ["", "x"], ["", "y"], ["", "z"]]
    content = workbook(rows, corner=(1, 1), then=lambda book, sheet: sheet.merge_range("B3:B4", "a"))
    assert read(tmp_path, content) == [["a", "x"], ["a", "y"], ["", "z"]]


def test_a_reply_that_excel_took_for_a_formula_is_refused(tmp_path):
    content = workbook([HEADER, ["a"]], then=lambda book, sheet: sheet.write_formula("B2", "=-no", None, "#NAME?"))
    with pytest.raises(BadFile, match=r"line 2: a cell holds the spreadsheet error #NAME\?"):
        read(tmp_path, content)


def test_the_table_is_found_behind_a_sheet_of_notes_and_hidden_sheets_do_not_count(tmp_path):
    def add_sheets(book, _):
        for name in ("Data", "Old"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, HEADER)
            sheet.write_row(1, 0, ["a", name])
        sheet.hide()

    assert read(tmp_path, workbook([["Read me"]], then=add_sheets)) == [["a", "Data"]]
    with pytest.raises(BadFile, match=r"several sheets \(Sheet1, Data\)"):
        read(tmp_path, workbook([HEADER], then=add_sheets))


def test_a_stray_cell_far_away_is_refused_before_memory_is_reserved_for_it(tmp_path):
    content = workbook([HEADER], then=lambda book, sheet: sheet.write("XFD1048576", "x"))
    with pytest.raises(BadFile, match="spans more than 40,000,000 cells"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("limit", "message"),
    [("workbooks.MAX_UNPACKED", "unpacked, holds more than 1 MB"), ("sources.ALWAYS_UNPACKED", "200 times its size")],
)
def test_a_workbook_that_unpacks_past_a_limit_is_refused(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(f"csrr_model.{limit}", 1_000_000)
    with pytest.raises(BadFile, match=message):
        read(tmp_path, zipped({"xl/workbook.xml": " " * 2_000_000}))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.csv": "id,text"}), "an archive, not a table"),
        (zipped({"xl/workbook.xml": "<"}), "not a readable xlsx"),
        (workbook([HEADER])[:-200], "damaged or incomplete"),
        (workbook([HEADER])[:50] + workbook([HEADER])[2_500:], "a part of it is missing"),
    ],
    ids=["zip", "broken", "cut", "gap"],
)
def test_what_is_no_workbook_is_named(tmp_path, content, message):
    with pytest.raises(BadFile, match=message):
        read(tmp_path, content)
