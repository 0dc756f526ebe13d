import json

import pytest

from csrr_model.errors import BadFile
from evaluation.stats.ratings_file import read_ratings
from evaluation.stats.report import report_on_file
from generation.sheets import as_xlsx

HEADER = "context_id,system,annotator,criterion,score"
ROWS = [("007", "1.10", "NA", "Fluency", 4.0), ("7", "1.1", "Zoë", "Fluency", -2.5)]
CLEAN = f"{HEADER}\n007,1.10,NA,Fluency,4\n7,1.1,Zoë,Fluency,-2.5\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="ratings.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_ratings(tmp_path / name, **options)

    return read


def rows_of(file):
    r = file.ratings
    rows = zip(r.context, r.system, r.annotator, r.criterion, r.score, strict=True)
    return [(r.contexts[c], r.systems[s], r.annotators[a], r.criteria[q], score) for c, s, a, q, score in rows]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.csv", CLEAN),
        ("german.csv", "\ufeff" + CLEAN.replace(",", ";").replace("-2.5", "-2,5").replace("\n", "\r\n")),
        (
            "titled.csv",
            "Pilot ratings\n\n" + CLEAN.replace(HEADER, "Context ID,System,Annotator,Criterion,Score") + ",,,,\n",
        ),
        ("padded.tsv", CLEAN.replace(",", " \t").replace("-", "−").replace("4\n", "4.0E0\n")),
        ("lines.jsonl", "".join(json.dumps(dict(zip(HEADER.split(","), row, strict=True))) + "\n" for row in ROWS)),
        ("book.xlsx", b"".join(as_xlsx(HEADER.split(","), ROWS))),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, name, content):
    assert rows_of(read(content, name)) == ROWS


def test_another_encoding_is_refused_until_it_is_named(read):
    with pytest.raises(BadFile, match="encoding"):
        read(CLEAN.encode("cp1252"))
    assert rows_of(read(CLEAN.encode("cp1252"), encoding="cp1252")) == ROWS


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("8,A,x,Fluency,good", "line 4: score is 'good', which is not a plain number"),
        ("8,A,x,Fluency,inf", "line 4: score is 'inf'"),
        ("8,A,x,Fluency,1e999", "too large"),
        ('8,A,x,Fluency,"1,234"', "could be a decimal or thousands"),
        ("8,,x,Fluency,3", "line 4: system is empty"),
        ("007,1.10,NA,Fluency,5", r"line 4: 'NA' scores '1.10' .* a second time \(first on line 2\)"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(read, row, message):
    with pytest.raises(BadFile, match=message):
        read(f"{CLEAN}{row}\n")


def test_rows_without_a_score_are_left_out_and_reported(read):
    file = read(f"{CLEAN}8,A,x,Fluency,\n9,A,x,Fluency,NA\n")
    assert rows_of(file) == ROWS
    assert "Left out: 2 rows without a score." in report_on_file("ratings.csv", file).warnings


def test_scores_that_do_not_count_stay_out_and_excluded_ones_are_kept_apart(read):
    lines = ["1,A,x,F,5,TRUE,", "1,A,y,F,1,FALSE,excluded", "1,A,z,F,2,false,late", "1,,x,F,3,0,check", "2,A,x,F,4,,"]
    ratings = read("\n".join([f"{HEADER},counted,reason", *lines])).ratings
    assert (ratings.score.tolist(), ratings.counted().score.tolist()) == ([5, 1, 4], [5, 4])


def test_a_counted_that_is_neither_true_nor_false_is_refused(read):
    with pytest.raises(BadFile, match="line 2: counted is 'maybe'"):
        read(f"{HEADER},counted\n1,A,x,F,5,maybe\n")


def test_na_in_shared_id_shares_nothing(read):
    ratings = read(f"{HEADER},shared_id\n1,A,x,F,5,NA\n1,B,x,F,2,NA\n1,C,x,F,3,r1\n1,D,x,F,3,r1\n").ratings
    assert ratings.judgements().score.tolist() == [5, 2, 3]


def test_a_header_alone_is_no_error(read):
    assert report_on_file("ratings.csv", read(f"{HEADER}\n")).headline == "There are no ratings yet."


def test_a_name_typed_another_way_is_read_as_its_commonest_spelling(read):
    file = read(f"{HEADER}\n1,my gpt,Ann,fluency.,5\n2,My  GPT,ann,Fluency,2\n3,my gpt,Ann,Fluency,3\n")
    assert {row[1:4] for row in rows_of(file)} == {("my gpt", "Ann", "Fluency")}
    assert report_on_file("ratings.csv", file).warnings[0] == "Read 'My  GPT' as 'my gpt'."


def test_names_that_differ_in_case_stay_apart_when_one_person_scores_both(read):
    file = read(f"{HEADER}\nx,gpt,Ann,Fluency,5\nx,GPT,Ann,Fluency,2\nX,GPT,Ann,Fluency,2\n")
    assert (file.ratings.systems, file.ratings.contexts, file.notes) == (["GPT", "gpt"], ["X", "x"], ())
