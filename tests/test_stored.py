"""What each released format stored must open, whole, in today's code.

A folder under stored/ has `site.zip` (a backup, which is also the data folder's content), `study.toml`, and what that
release answered: `ratings.jsonl`, `means.json` and `responses.jsonl`. Its ratings are a program's.
"""

import json
import tomllib
import zipfile
from pathlib import Path

import pytest

from benchmarks.annotator import Rater
from csrr_model.config import Decoding
from csrr_model.responder import Responder

FORMATS = sorted(Path(__file__).with_name("stored").iterdir())
pytestmark = pytest.mark.parametrize("stored", FORMATS, ids=lambda folder: folder.name)


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def assert_holds(now, then):
    """Later releases may add columns."""
    assert then and [{key: new[key] for key in old} for new, old in zip(now, then, strict=True)] == then


def test_its_data_folder_opens(stored, site):
    site.env.pop("DATABASE_URL", None)
    zipfile.ZipFile(stored / "site.zip").extractall(site.home)
    assert_holds(site.ratings("pilot"), rows((stored / "ratings.jsonl").read_text()))
    responses = site.run("job", "export", "first", "responses", "--format=jsonl").stdout
    assert_holds(rows(responses), rows((stored / "responses.jsonl").read_text()))
    table = json.loads(site.run("export", "pilot", "table", "--format=json").stdout)
    means = {f"{row['system']} {row['criterion']}": row["mean"] for row in table["systems"]}
    assert means == pytest.approx(json.loads((stored / "means.json").read_text()))


@pytest.mark.slow
def test_its_backup_is_restored_and_its_study_goes_on(stored, site):
    site.run("restore", stored / "site.zip")
    then = rows((stored / "ratings.jsonl").read_text())
    assert_holds(site.ratings("pilot"), then)
    site.serve("--no-worker")
    rater = Rater(site.json("study", "links", "pilot")["links"][-1], "A003")
    rater.open()
    assert rater.rate() and len(site.ratings("pilot")) > len(then)
    site.run("job", "queue", "second", "--corpus=dialogues", "--system=CSRR")

    site.run("study", "draft", stored / "study.toml", "--name=again")
    design = tomllib.loads((stored / "study.toml").read_text()) | {"name": "again"}
    assert design.items() <= tomllib.loads(site.run("study", "file", "again").stdout).items()


def test_its_checkpoint_gives_the_same_replies(stored, tmp_path):
    zipfile.ZipFile(stored / "site.zip").extractall(tmp_path)
    then = [row for row in rows((stored / "responses.jsonl").read_text()) if row["system"] == "HRED"]
    responder = Responder.load(tmp_path / "checkpoints" / "hred", "cpu", "fp32")
    replies = responder.respond([row["context"] for row in then], Decoding(), seed=0)
    assert then and replies == [row["response"] for row in then]
