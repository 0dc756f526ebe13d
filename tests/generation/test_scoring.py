import io
import json

import pytest
from django.core.management import CommandError, call_command

from generation import scoring
from generation.imports import import_responses
from generation.metrics.catalog import NO_VECTORS, PAPER
from generation.models import Response, System
from generation.responses_file import ResponseSet
from generation.scoring import install_vectors, sample_metrics, score_job
from tests.files import delimited, write
from tests.generation.builders import imported_job

HEADER = ["context_id", "context", "system", "response", "reference"]


@pytest.fixture(autouse=True)
def own_home(settings, tmp_path):
    settings.HOME = tmp_path


@pytest.fixture
def vectors(tmp_path):
    return write(tmp_path / "glove.txt", "red 1 0\nbox 3 4\n")


def stored(job, metric):
    job.refresh_from_db()
    return job.metrics["rows"][0]["values"][metric]


def run(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out)
    return out.getvalue()


def test_importing_vectors_fills_in_the_jobs_that_were_scored_without_them(db, vectors):
    job = imported_job()
    score_job(job)
    assert (stored(job, "average")["value"], stored(job, "average")["note"]) == (None, NO_VECTORS)
    assert "Jobs scored again: 1." in run("import_vectors", vectors)
    assert stored(job, "average")["value"] == pytest.approx(0.6)
    assert [one.metrics["average"] for one in job.responses.all()] == pytest.approx([0.6] * 6)
    assert "Jobs scored again: 0." in run("import_vectors", vectors)


def test_vectors_imported_while_a_job_is_being_scored_are_not_missed(db, vectors, monkeypatch):
    store_items = scoring._store_items

    def import_meanwhile(ids):
        monkeypatch.setattr(scoring, "_store_items", store_items)
        install_vectors(vectors)

    monkeypatch.setattr(scoring, "_store_items", import_meanwhile)
    score_job(job := imported_job())
    assert stored(job, "average")["value"] == pytest.approx(0.6)


def test_a_failed_response_is_not_scored_and_its_context_is_left_out_for_all(db):
    job = imported_job()
    failed = job.responses.filter(context__key="c1", system__name="beta")
    failed.update(error="The server answered 400.", text="")
    score_job(job)
    assert (job.metrics["contexts"], job.metrics["left_out"], failed.get().metrics) == (2, 1, None)


def test_the_metrics_of_a_sample_equal_those_of_a_job_of_only_its_contexts(db, vectors):
    def reply(key, system):
        return f"The {'red ' * int(key[1:])}box of {system}."

    install_vectors(vectors)
    whole, part = imported_job(15, reply=reply), imported_job(12, reply=reply, name="part")
    score_job(whole)
    score_job(part)
    sample = Response.objects.filter(job=whole, context__key__in=part.contexts.values("key"))
    found = sample_metrics(sample.order_by("-pk"), whole)
    assert [row["values"] for row in found["rows"]] == [row["values"] for row in part.metrics["rows"][:2]]


def test_a_checkpoint_gets_the_perplexity_that_it_gives_itself_until_its_weights_change(db, tmp_path):
    from csrr_model.responder import Responder
    from csrr_model.training import train
    from tests.csrr_model.tiny import QUICK, shop_corpus

    corpus, folder = shop_corpus(), tmp_path / "hred"
    train("hred", corpus, folder, "small", 0, QUICK, device="cpu", precision="fp32")
    contexts = {one.key: (list(one.context), one.reference) for one in corpus.splits["test"]}
    job = import_responses("shop", ResponseSet(contexts, ["HRED"], {(key, "HRED"): "Yes." for key in contexts}), None)
    job.systems.update(kind=System.Kind.CHECKPOINT, settings={"path": "hred"})
    score_job(job)
    found = stored(job, "perplexity")
    assert found["value"] == pytest.approx(Responder.load(folder).perplexity(corpus.splits["test"]))
    assert found["signature"].endswith("|exact")

    job.metrics, job.weights = None, {str(job.systems.get().pk): "earlier weights"}
    score_job(job)
    assert stored(job, "perplexity")["note"] == "The checkpoint has changed since it gave these responses."


def test_score_gives_a_file_the_values_that_a_job_of_it_gets(db, tmp_path, vectors):
    install_vectors(vectors)
    score_job(job := imported_job())
    rows = [[one.context.key, "Hi.", one.system.name, one.text, one.context.reference] for one in job.responses.all()]
    path = write(tmp_path / "out.csv", delimited([HEADER, *rows]))
    document = json.loads(run("score", path, "--json"))
    assert document == json.loads(run("score", path, "--json", "--vectors", vectors))
    found = {(one["system"], one["metric"]): (one["value"], one["signature"]) for one in document["metrics"]}
    assert {metric for _, metric in found} > set(PAPER)
    assert found == {
        (row["system"], metric): (value["value"], value["signature"])
        for row in job.metrics["rows"][:2]
        for metric, value in row["values"].items()
    }


def test_score_prints_a_table_and_says_how_to_get_what_it_lacks(tmp_path):
    rows = [HEADER, [1, "Hi.", "mine", "No no", "Yes"], [1, "Hi.", "human", "Yes", "Yes"]]
    lines = run("score", write(tmp_path / "a.csv", delimited(rows))).splitlines()
    assert lines[1].split()[:6] == ["mine", "–", "–", "–", "0.500", "1.000"]
    assert f"Average, Extrema and Greedy: {NO_VECTORS}" in lines
    assert "Average, Extrema, Greedy, BLEU and chrF of human: This system is the reference." in lines


def test_score_refuses_systems_that_share_no_context(tmp_path):
    path = write(tmp_path / "a.csv", delimited([HEADER, [1, "Hi.", "a", "x", ""], [2, "Ho.", "b", "y", ""]]))
    with pytest.raises(CommandError, match=r"No context is answered by every system.*'b' lacks '1'"):
        run("score", path)
