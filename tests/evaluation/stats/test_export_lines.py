import json

import pytest

from csrr_model.errors import BadFile
from evaluation.stats.export_lines import NotAnExport, export_batches
from evaluation.stats.formats import write_table
from evaluation.stats.ratings_file import NAMES, read_ratings
from evaluation.stats.report import report_on_file
from tests.evaluation.stats.samples import drawn


@pytest.fixture
def lines():
    return [
        dict(zip((*NAMES, "score"), row, strict=True))
        | {"counted": row[2] != "a0", "reason": "excluded" * (row[2] == "a0"), "shared_id": f"r{row[1]}"}
        | {"position": 1 + number % 2, "is_reference": row[1] == "Zoë", "simulated": True, "response": "x" * 500}
        for number, row in enumerate(drawn({"A": 4, "B": 3, "Zoë": 4.5}))
    ]


def saved(lines, path):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def table(path):
    return write_table(report_on_file("ratings", read_ratings(path)), "json")


def test_the_shortcut_reads_what_the_general_reader_does(lines, tmp_path):
    quick, general = saved(lines, tmp_path / "ratings.jsonl"), saved(lines, tmp_path / "ratings.ndjson")
    assert len(list(export_batches(quick, "utf-8"))) > 1
    with pytest.raises(NotAnExport):
        next(export_batches(general, "utf-8"))
    assert table(quick) == table(general)


def test_an_export_edited_near_its_end_is_read_whole_and_once(lines, tmp_path):
    before = table(saved(lines, tmp_path / "ratings.jsonl"))
    lines[-1]["score"] += 0.0
    assert table(saved(lines, tmp_path / "ratings.jsonl")) == before


@pytest.mark.parametrize(("change", "cause"), [({"score": "good"}, "score is 'good'"), ({"system": ""}, "system is")])
def test_a_fault_in_an_export_is_named_by_its_line(lines, tmp_path, change, cause):
    lines[-1] |= change
    with pytest.raises(BadFile, match=f"line {len(lines)}: {cause}"):
        read_ratings(saved(lines, tmp_path / "ratings.jsonl"))
