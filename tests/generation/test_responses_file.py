import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csrr_model.errors import BadFile
from generation import responses_file
from generation.responses_file import ResponseSet, read_lines, read_responses
from tests.files import as_records, damaged, delimited, json_lines, quickly, texts, workbook, write

HEADER = ["context_id", "context", "system", "response", "reference"]
ROWS = [
    HEADER,
    ["07", "Tea?\nYes, please.", "1.10", "None", "Milk?"],
    ["07", "Tea?\nYes, please.", "1.1", "=1+1\n  <b>שלום</b>", "Milk?"],
    ["7", "Où ça?", "1.10", "42", ""],
    ["7", "Où ça?", "1.1", "", ""],
]
EXPECTED = ResponseSet(
    {"07": (["Tea?", "Yes, please."], "Milk?"), "7": (["Où ça?"], None)},
    ["1.10", "1.1"],
    {(key, system): response for key, _, system, response, _ in ROWS[1:]},
)
LISTED = [record | {"context": record["context"].split("\n")} for record in as_records(ROWS)]
SAVED = {
    "plain.csv": delimited(ROWS).encode(),
    "book.xlsx": workbook(ROWS),
    "lines.jsonl": json_lines(LISTED).encode(),
    "list.json": json.dumps(LISTED).encode(),
    "from-pandas.csv": delimited([HEADER, *(record.values() for record in LISTED)]).encode(),
    "context-once.csv": delimited([*ROWS[:2], ["07", "", *ROWS[2][2:4], ""], *ROWS[3:]]).encode(),
    "invisible-marks.csv": delimited([*ROWS[:4], ["\ufeff7", "Où ça?", "1.1\u200b", "", ""]]).encode(),
    "stray-spaces.csv": delimited([*ROWS[:4], [" 7 ", "Où  ça? ", "1.1 ", "", " "]]).encode(),
}


def read(tmp_path, rows):
    return read_responses(write(tmp_path / "stored", delimited(rows)), name="mine.csv")


@pytest.mark.parametrize("name", SAVED)
def test_every_text_stays_as_typed_however_the_file_was_saved(tmp_path, name):
    assert read_responses(write(tmp_path / name, SAVED[name])) == EXPECTED


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["7", "Où ça?", "1.1", "Again", ""], r"'1.1' answers context '7' twice \(first on line 8\)"),
        (["7", "Elsewhere", "new", "x", ""], "context '7' differs from the one on line 7"),
        (["07", "", "new", "x", "Sugar?"], "context '07' has two different references"),
        (["8", " ", "new", "x", ""], "context '8' is empty"),
        (["", "a", "new", "x", ""], "context_id is empty"),
        (["8", "a", " ", "x", ""], "system is empty"),
        (["8", "a", "s" * 201, "x", ""], "system is longer than 200"),
    ],
)
def test_a_row_that_contradicts_the_file_is_refused_with_its_line(tmp_path, row, message):
    with pytest.raises(BadFile, match=f"mine.csv, line 9: {message}"):
        read(tmp_path, [*ROWS, row])


def test_a_null_or_absent_response_is_missing_and_an_empty_one_is_not(tmp_path):
    found = read_responses(write(tmp_path / "a.jsonl", json_lines([LISTED[0] | {"response": None}, *LISTED[2:]])))
    assert found.missing() == [("07", "1.10"), ("07", "1.1")]


@pytest.mark.parametrize(("limit", "value"), [("MAX_SYSTEMS", 1), ("MAX_RESPONSES", 3), ("MAX_FILE_BYTES", 50)])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(responses_file, limit, value)
    with pytest.raises(BadFile, match=r"at most|the limit"):
        read(tmp_path, ROWS)


def test_a_header_alone_is_refused(tmp_path):
    with pytest.raises(BadFile, match="holds no responses"):
        read(tmp_path, [HEADER])


def test_one_response_a_line_keeps_every_line_in_its_place(tmp_path):
    path = write(tmp_path / "out.txt", '\ufeff"Quoted", she said\r\n\r\nNext\x85line\u2028here \r\nlast')
    assert read_lines(path) == ['"Quoted", she said', "", "Next\x85line\u2028here", "last"]
    with pytest.raises(BadFile, match="not plain text"):
        read_lines(write(path, SAVED["book.xlsx"]))


@quickly
@given(st.lists(texts, min_size=1, max_size=4), st.booleans())
def test_any_response_comes_back_unchanged(tmp_path, replies, as_json):
    rows = [HEADER, *(["c", "Hi.", f"s{number}", reply, ""] for number, reply in enumerate(replies))]
    path = write(tmp_path / "upload", json_lines(as_records(rows)) if as_json else delimited(rows))
    assert list(read_responses(path).responses.values()) == replies


@quickly
@given(st.data())
@pytest.mark.parametrize("name", ["plain.csv", "book.xlsx", "lines.jsonl", "list.json"])
def test_a_damaged_file_is_refused_or_gives_text_that_can_be_stored(tmp_path, name, data):
    with suppress(BadFile):
        found = read_responses(write(tmp_path / name, data.draw(damaged(SAVED[name]))))
        stored = [*found.contexts, *found.systems, *found.responses.values()]
        stored += [text for turns, reference in found.contexts.values() for text in (*turns, reference or "")]
        assert b"\0" not in "".join(stored).encode()


@pytest.fixture
def inputs(real_data):
    return real_data.parent / "inputs"


def test_real_files_as_people_save_them_read_like_the_clean_one(inputs):
    clean = read_responses(inputs / "clean.csv")
    assert [len(turns) for turns, _ in clean.contexts.values()] == [2, 2]
    assert (len(clean.systems), len(clean.responses)) == (2, 4)
    assert read_responses(inputs / "excel-semicolons.csv") == clean
    assert read_responses(inputs / "title-and-blank-rows.csv") == clean
    assert read_responses(inputs / "windows-1252.csv", encoding="cp1252") == clean
    assert read_responses(inputs / "missing-response.csv").missing() == [("c2", "beta")]


def test_real_files_keep_their_text(inputs):
    values = {("007", "1.10"): "None", ("007", "1.1"): "NA", ("7", "1.10"): "42", ("7", "1.1"): ""}
    assert read_responses(inputs / "looks-like-a-value.csv").responses == values
    for path in (inputs / "text-stays-text.jsonl", inputs / "same-reply.jsonl"):
        found, records = read_responses(path), list(map(json.loads, path.read_bytes().splitlines()))
        assert found.responses == {(one["context_id"], one["system"]): one["response"] for one in records}
        assert found.contexts == {one["context_id"]: (one["context"], None) for one in records}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("windows-1252.csv", "--encoding cp1252"),
        ("answered-twice.csv", "line 10: 'beta' answers context 'c2' twice"),
        ("contexts-disagree.csv", "context 'c2' differs"),
    ],
)
def test_real_faulty_files_are_refused(inputs, name, message):
    with pytest.raises(BadFile, match=message):
        read_responses(inputs / name)


@pytest.mark.parametrize(("name", "shape"), [("gupta-dailydialog.csv", (100, 5)), ("usr-topicalchat.jsonl", (60, 6))])
def test_published_responses_read_whole(real_data, name, shape):
    found = read_responses(real_data / "responses" / name)
    assert ((len(found.contexts), len(found.systems)), found.missing()) == (shape, [])
