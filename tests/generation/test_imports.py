import json

import pytest

from csrr_model.errors import BadFile, Refusal
from generation import exports, imports
from generation.corpora import import_corpus
from generation.jobs import queue_job
from generation.models import Corpus, Job, Response, System
from generation.responses_file import read_responses
from generation.systems import floor
from tests.files import json_lines, write
from tests.generation.builders import imported_job, response_set
from tests.generation.running import finished, texts, work

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("format", exports.FORMATS)
def test_an_export_imports_as_the_same_job(format, tmp_path):
    replies = {"c0": "=1+1", "c1": "", "c2": 'مرحبا\n"NA", 007'}
    job = imported_job(reply=lambda key, system: replies[key])
    path = write(tmp_path / f"job.{format}", b"".join(exports.export(job, "responses", format, None)))
    assert read_responses(path) == response_set(reply=lambda key, system: replies[key])


def test_an_import_that_breaks_off_leaves_nothing(monkeypatch):
    real = imports.insert_responses

    def insert_half(rows):
        real(list(rows)[:3])
        raise KeyboardInterrupt

    job = imported_job()
    monkeypatch.setattr(imports, "insert_responses", insert_half)
    with pytest.raises(KeyboardInterrupt):
        imported_job()
    with pytest.raises(KeyboardInterrupt):
        imports.add_outputs(job, response_set(systems=("gamma", "delta")))
    assert [model.objects.count() for model in (Corpus, Job, System, Response)] == [1, 1, 2, 6]


def test_outputs_join_a_job_by_context_id_and_are_scored():
    job = imported_job()
    work()
    (system,) = imports.add_outputs(job, response_set(5, ("gamma",), lambda key, system: key.upper()))
    work()
    job.refresh_from_db()
    assert texts(job, system) == {"c0": "C0", "c1": "C1", "c2": "C2"}
    assert "gamma" in [row["system"] for row in job.metrics["rows"]]


@pytest.mark.parametrize("key", ["cafe\u0301-1", "shop  1", "shop\xa01"], ids=["as macOS spells it", "spaces", "nbsp"])
def test_outputs_join_whatever_the_spelling_of_the_corpuss_ids(key, tmp_path):
    dialogues = [{"id": each, "turns": ["Tea?", "Yes."]} for each in (key, "plain")]
    job = queue_job(
        "j", import_corpus("c", write(tmp_path / "test.jsonl", json_lines(dialogues)), None), [floor("stock")]
    )
    contexts = map(json.loads, b"".join(exports.export(job, "contexts", "jsonl", None)).splitlines())
    path = write(tmp_path / "mine.jsonl", json_lines(each | {"system": "mine", "response": "Hm."} for each in contexts))
    (system,) = imports.add_outputs(job, read_responses(path))
    assert list(texts(job, system).values()) == ["Hm.", "Hm."]


def test_outputs_for_other_dialogues_or_under_a_taken_name_are_refused():
    job, shifted = imported_job(), response_set(systems=("gamma",))
    shifted.contexts["c1"] = shifted.contexts["c2"]
    with pytest.raises(BadFile, match="'c1' is another dialogue"):
        imports.add_outputs(job, shifted)
    with pytest.raises(BadFile, match="No context_id in the file"):
        imports.add_outputs(finished(floor("stock")), response_set())
    with pytest.raises(Refusal, match="called 'beta'"):
        imports.add_outputs(job, response_set(systems=("beta", "gamma")))
    assert job.systems.count() == 2


def test_lines_answer_the_contexts_in_the_order_of_their_export():
    job = finished(floor("stock"), contexts=4, seed=3)
    exported = b"".join(exports.export(job, "contexts", "csv", None)).decode()
    keys = sorted(texts(job), key=exported.index)
    lines = ["First.", "", "Third.", ""]
    (system,) = imports.add_outputs(job, imports.lines_as_responses(job, "mine", [*lines, "", ""], "mine.txt"))
    assert keys != sorted(keys) and texts(job, system) == dict(zip(keys, lines, strict=True))


@pytest.mark.parametrize("count", [0, 2, 4])
def test_lines_are_refused_if_the_counts_differ(count):
    with pytest.raises(BadFile, match=f"mine.txt has {count} lines and the job has 3 contexts"):
        imports.lines_as_responses(imported_job(), "mine", ["Hm."] * count, "mine.txt")


@pytest.mark.parametrize("line", ['{"id": "c0", "response": "Hm."}', "context_id,context,system,response"])
def test_a_responses_file_is_not_taken_for_lines(line):
    with pytest.raises(BadFile, match="is a responses file"):
        imports.lines_as_responses(imported_job(), "mine", [line] * 3, "mine.txt")


def test_the_human_reference_joins_once_and_without_a_worker():
    job = imported_job()
    assert imports.add_reference(job) == imports.add_reference(job) == floor("reference")
    assert list(texts(job, floor("reference")).values()) == ["The red one."] * 3
