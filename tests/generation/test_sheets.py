import csv
import io
import json
import zipfile
from itertools import count, islice

import pytest
from python_calamine import CalamineWorkbook

from csrr_model.tables import read_rows
from generation import sheets

TEXTS = [
    "=1+1",
    "+1",
    "-x",
    "@a",
    "\tb",
    "\nc",
    'a "b", c',
    "one\r\ntwo",
    "007",
    "<r>x</r>",
    "http://a.b",
    "שלום 🙂\u2028",
]


def written(format, columns, rows):
    return b"".join(sheets.WRITERS[format](columns, rows))


def cells(workbook, sheet="Data"):
    return (
        CalamineWorkbook.from_filelike(io.BytesIO(workbook))
        .get_sheet_by_name(sheet, load_merged_cells=False)
        .to_python()
    )


def test_csv_guards_text_that_would_be_a_formula_and_leaves_numbers_alone():
    content = written("csv", ["=text", "number", "nothing"], [(text, -1.5, None) for text in TEXTS])
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert content.startswith(b"\xef\xbb\xbf") and header[0] == "'=text"
    assert rows == [["'" * (place < 6) + text, "-1.5", ""] for place, text in enumerate(TEXTS)]


def test_json_lines_gives_every_text_back_on_a_line_of_its_own():
    lines = written("jsonl", ["text", "turns"], [(text, [text]) for text in TEXTS]).decode().splitlines()
    assert [json.loads(line) for line in lines] == [{"text": text, "turns": [text]} for text in TEXTS]


def test_equal_values_of_different_types_keep_their_spelling():
    rows = [(1,), (True,), (1.0,), (None,)]
    assert written("jsonl", ["x"], rows) == b'{"x":1}\n{"x":true}\n{"x":1.0}\n{"x":null}\n'
    assert written("csv", ["x"], rows).splitlines()[1:] == [b"1", b"True", b"1.0", b""]


def test_xlsx_holds_text_and_no_formula_or_link():
    workbook = written("xlsx", ["text", "number"], [(text, 2) for text in TEXTS])
    assert cells(workbook)[1:] == [[text, 2] for text in TEXTS]
    xml = zipfile.ZipFile(io.BytesIO(workbook)).read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in xml and b"hyperlink" not in xml


def test_xlsx_says_where_it_cut_a_text():
    (text,) = cells(written("xlsx", ["text"], [("x" * 40_000,)]))[1]
    assert len(text) == 32_767 and text.endswith(sheets.CUT)


def test_rows_past_the_end_of_a_sheet_go_on_in_another(monkeypatch):
    monkeypatch.setattr(sheets, "XLSX_ROWS", 2)
    workbook = written("xlsx", ["n"], [(n,) for n in range(3)])
    assert (cells(workbook), cells(workbook, "Data 2")) == ([["n"], [0], [1]], [["n"], [2]])


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_pieces_leave_before_the_rows_end_and_lose_none(format):
    numbers = count()
    lines = b"".join(islice(sheets.WRITERS[format](["n"], ((n,) for n in numbers)), 3)).splitlines()
    assert len(lines) - (format == "csv") == next(numbers) >= 2 * sheets.ROWS_A_PIECE


@pytest.mark.parametrize("format", sheets.WRITERS)
def test_joined_rows_are_written_as_the_same_rows_one_by_one_are(format):
    texts, keys = {n: (text, n / 2) for n, text in enumerate(TEXTS)}, [n % len(TEXTS) for n in range(700)]
    marks = {False: (None,), True: (True,)}
    batch = [sheets.Lookup(texts, keys), sheets.Lookup(marks, [key > 3 for key in keys])]
    rows = [(TEXTS[key], key / 2, key > 3 or None) for key in keys]
    assert written(format, "abc", sheets.Joined([batch, batch])) == written(format, "abc", rows * 2)


def test_our_csv_reads_back_with_the_apostrophes_that_were_in_the_text(tmp_path):
    texts, path = ["=1", "'=1", "''- so", "'tis", "'"], tmp_path / "texts.csv"
    path.write_bytes(written("csv", ["id", "text"], enumerate(texts)))
    assert [row.cells["text"] for row in read_rows(path, ["id", "text"])] == texts
