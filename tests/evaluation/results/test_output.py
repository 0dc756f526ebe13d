import json
import os
import sys

import pytest
from django.core.management import CommandError, call_command

from evaluation.results.output import write_out
from tests.evaluation.stats.samples import drawn


@pytest.fixture
def ratings(tmp_path):
    rows = [("context_id", "system", "annotator", "criterion", "score"), *drawn({"A": 2, "B": 4})]
    (path := tmp_path / "ratings.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def test_analyze_json_has_the_promised_keys_and_needs_no_database(ratings, capsys):
    call_command("analyze", ratings, "--json")
    document = json.loads(capsys.readouterr().out)
    (best, worst), (pair,) = document["systems"], document["pairs"]
    assert best.keys() >= {"system", "criterion", "mean", "low", "high", "ratings"}
    assert pair.keys() >= {"a", "b", "criterion", "difference", "low", "high", "p", "p_holm"}
    assert document["agreement"][0].keys() >= {"criterion", "alpha", "low", "high"}
    assert (pair["a"], pair["b"], pair["difference"]) == ("B", "A", pytest.approx(best["mean"] - worst["mean"]))


def test_analyze_prints_a_report_or_writes_the_format_that_the_file_is_named_for(ratings, capsys):
    call_command("analyze", ratings)
    call_command("analyze", ratings, "-o", ratings.with_suffix(".tex"))
    assert "B is rated best on Fluency" in capsys.readouterr().out
    assert "\\toprule" in ratings.with_suffix(".tex").read_text()


def test_analyze_does_not_write_over_what_it_reads(ratings):
    before = ratings.read_bytes()
    with pytest.raises(CommandError, match="is the file being read"):
        call_command("analyze", ratings, "-o", ratings)
    assert ratings.read_bytes() == before


def test_a_failed_export_leaves_the_old_file_and_nothing_else(tmp_path):
    def pieces():
        yield b"half"
        raise ConnectionError

    (path := tmp_path / "ratings.csv").write_text("old")
    with pytest.raises(ConnectionError):
        write_out(pieces(), path)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"ratings.csv": "old"}


def test_output_redirected_to_a_file_shows_progress_and_output_to_a_pipe_does_not(tmp_path, capsys, monkeypatch):
    def progress(destination):
        with os.fdopen(destination, "w") as stdout, monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stdout)
            write_out([b"a,b\n"], None)
        return capsys.readouterr().err

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "Writing: 0 MB" in progress(os.open(tmp_path / "ratings.csv", os.O_WRONLY | os.O_CREAT))
    assert (tmp_path / "ratings.csv").read_bytes() == b"a,b\n"
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as pipe:
        assert progress(writing) == ""
        assert pipe.read() == b"a,b\n"
