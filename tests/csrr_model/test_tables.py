import csv
import gzip
import json
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from csrr_model.errors import BadFile
from csrr_model.tables import read_rows
from tests.files import as_records, delimited, json_lines, quickly, texts, workbook, write

ROWS = [["context_id", "text"], ["007", 'Zoë said "no", twice;\nthen left.'], ["1.10", "NA"], ["7", ""]]
HEADER, *BODY = ROWS
RECORDS = as_records(ROWS)
SAVED = {
    "plain.csv": delimited(ROWS, lineterminator="\n"),
    "windows.csv": "\ufeff" + delimited(ROWS, lineterminator="\n").replace("\n", "\r\n"),
    "old-mac.csv": delimited(ROWS, lineterminator="\n").replace("\n", "\r"),
    "semicolons.csv": "sep=;\n" + delimited(ROWS, delimiter=";"),
    "tabs.txt": delimited(ROWS, delimiter="\t"),
    "pipes.csv": delimited(ROWS, delimiter="|"),
    "all-quoted.csv": delimited(ROWS, quoting=csv.QUOTE_ALL),
    "padded.csv": delimited(ROWS, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "header-case.csv": delimited([[" Context ID ", "TEXT"], *BODY]),
    "title.csv": delimited([["Pilot, second run"], [], HEADER, ["", ""], *BODY, [" "]]),
    "index-and-notes.csv": delimited([["", "text", "note", "contextId"], *([9, b, "x", a] for a, b in BODY)]),
    "empty-columns.csv": delimited([["", *row, "", ""] for row in ROWS]),
    "joined.csv": delimited(ROWS[:2]) + "\ufeff" + delimited([HEADER, *ROWS[2:]]),
    "packed.csv.gz": gzip.compress(delimited(ROWS).encode()),
    "book.xlsx": workbook(ROWS),
    "title.xlsx": workbook([["Pilot"], [], HEADER, [], *BODY], corner=(2, 3)),
    "lines.jsonl": json_lines(RECORDS),
    "lines-without-suffix": json_lines(RECORDS),
    "blank-lines.jsonl": "\ufeff\n" + json_lines(RECORDS).replace("}\n", "}\r\n\r\n"),
    "respelled.jsonl": json_lines({"Text": text or None, "Context ID": key} for key, text in BODY),
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 2, "data": RECORDS}),
    "indented.jsonl": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
}


def read(tmp_path, name, content, **options):
    return [row.cells for row in read_rows(write(tmp_path / name, content), HEADER, **options)]


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    assert read(tmp_path, name, SAVED[name]) == RECORDS


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("plain.csv", [2, 4, 5]),
        ("title.csv", [5, 7, 8]),
        ("title.xlsx", [7, 8, 9]),
        ("blank-lines.jsonl", [2, 4, 6]),
        ("list.json", [2, 6, 10]),
    ],
)
def test_a_row_knows_the_line_that_an_editor_shows(tmp_path, name, lines):
    assert [row.line for row in read_rows(write(tmp_path / name, SAVED[name]), HEADER)] == lines


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "a.csv is empty"),
        ("a.csv", "context_id,reply\n1,x\n", "line 1: no column is named text.*Found: 'context_id', 'reply'"),
        ("a.csv", "context_id,text,Text\n1,x,y\n", "two columns named text"),
        ("a.csv", "context_id,text\n1,x\n2,well, no\n", "line 3: the row has 3 cells and the header 2"),
        ("a.csv", "context_id,text\n1,x\n2\n", "line 3: the row has 1 cells"),
        ("a.csv", 'context_id,text\n1,"open\n2,y\n', "line 2: a double quote"),
        ("a.tsv", 'context_id\ttext\n1\t"Well, I\n2\tFine.\n3\tIt is 9"\n', "line 2: .* closes on line 4"),
        ("a.csv", "context_id,text\n1,x\0y\n", "line 2: there is a NUL"),
        ("a.csv", f"context_id,text\n1,{'x' * 100_001}\n", "line 2: .* 100,000 characters"),
        ("a.csv", f"context_id,text\n1,{'x' * 200_000}\n", "line 2: .* 100,000 characters"),
        ("a.jsonl", json_lines(RECORDS) + '{"context_id": \n', "line 4: this is not valid JSON"),
        ("a.jsonl", json_lines([*RECORDS, {"text": "x"}]), "line 4: no column is named context_id"),
        ("a.jsonl", json_lines([*RECORDS, 5]), "line 4: expected an object"),
        ("a.jsonl", json_lines([{"context_id": 1, "text": ["x"]}]), "line 1: text must be text or a number"),
        ("a.jsonl", json_lines([{"context_id": 1, "text": "\ud83d"}]), "line 1: .* half of a character"),
        ("a.json", "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:24],
)
def test_a_faulty_table_is_refused_with_its_line_and_cause(tmp_path, name, content, message):
    with pytest.raises(BadFile, match=message):
        read(tmp_path, name, content)


def test_json_numbers_keep_their_spelling(tmp_path):
    huge = "9" * 5_000
    rows = read(tmp_path, "a.jsonl", f'{{"context_id": 1.10, "text": {huge}}}\n{{"context_id": 1.1, "text": true}}\n')
    assert rows == [{"context_id": "1.10", "text": huge}, {"context_id": "1.1", "text": "true"}]


def test_tab_separated_text_that_a_script_left_unquoted_keeps_its_quotation_marks(tmp_path):
    rows = read(tmp_path, "a.tsv", 'context_id\ttext\n1\t"Soon," she said.\n2\t"No."\n')
    assert [row["text"] for row in rows] == ['"Soon," she said.', '"No."']


def test_the_apostrophe_that_guards_a_formula_is_taken_off_only_in_csv_made_for_excel(tmp_path):
    content = "context_id,text\n1,'=1+1\n2,'tis\n"
    assert [row["text"] for row in read(tmp_path, "a.csv", "\ufeff" + content)] == ["=1+1", "'tis"]
    assert [row["text"] for row in read(tmp_path, "a.csv", content)] == ["'=1+1", "'tis"]


def test_an_optional_column_that_the_file_lacks_is_empty(tmp_path):
    for name in ("plain.csv", "lines.jsonl"):
        assert {row["note"] for row in read(tmp_path, name, SAVED[name], optional=["note"])} == {""}


@pytest.mark.parametrize("name", ["long.csv", "long.jsonl"])
def test_no_row_is_lost_between_batches(tmp_path, name):
    rows = [HEADER, *([str(number), "é" * 60] for number in range(5_000))]
    content = delimited(rows) if name.endswith("csv") else json_lines(as_records(rows))
    found = list(read_rows(write(tmp_path / name, content), HEADER))
    assert [row.cells for row in found] == as_records(rows)
    assert found[-1].line == content.count("\n")


@quickly
@given(st.lists(texts, min_size=1, max_size=5), st.sampled_from([",", ";", "\t", "|", "jsonl", "json"]))
def test_any_text_comes_back_as_it_was_written(tmp_path, cells, form):
    rows = [HEADER, *([str(number), cell] for number, cell in enumerate(cells))]
    as_json = {"jsonl": json_lines, "json": json.dumps}.get(form)
    content = as_json(as_records(rows)) if as_json else delimited(rows, delimiter=form)
    # Such a cell cannot be told from rows with stray quotation marks, and is refused.
    assume(form != "\t" or not any(re.fullmatch(r"[^\t\n]*(\n[^\t\n]*\t[^\t\n]*)+", cell) for cell in cells))
    assert read(tmp_path, "table", content) == as_records(rows)
