import json
import shutil
from dataclasses import replace

import pytest

from csrr_model.config import Decoding
from csrr_model.errors import Refusal
from csrr_model.manifest import read_manifest, write_manifest
from csrr_model.responder import Responder
from evaluation.studies.drafts import draft_study
from evaluation.studies.launch import launch
from generation import exports, imports, jobs, sharing
from generation.models import Event, Job
from generation.systems import floor, register_checkpoint
from tests.generation.builders import imported_job, stored_corpus
from tests.generation.chat_server import usual
from tests.generation.running import errors, finished, queued, texts, work, work_once

pytestmark = pytest.mark.django_db
SAMPLING = Decoding(temperature=1.0, max_tokens=8)


def state(job):
    return Job.objects.get(pk=job.pk).state


def test_every_system_answers_the_same_contexts_and_the_job_is_scored(checkpoint, chat_server):
    systems = [checkpoint, chat_server.system(), floor("reference"), floor("retrieval")]
    job = finished(*systems, contexts=4)
    keys = set(job.contexts.values_list("key", flat=True))
    assert job.state == "done" and len(keys) == 4
    assert [set(texts(job, system)) for system in systems] == [keys] * 4
    assert [row["system"] for row in job.metrics["rows"] if row["system_id"]] == [each.name for each in systems]


@pytest.mark.parametrize("decoding", [Decoding(max_tokens=8), Decoding(beam=3, max_tokens=8), SAMPLING], ids=str)
def test_a_response_is_the_models_own_whatever_the_chunks(checkpoint, decoding, monkeypatch):
    monkeypatch.setattr(jobs, "_chunk_size", lambda system: 3)
    job = finished(checkpoint, decoding=decoding, seed=5)
    contexts = dict(job.contexts.values_list("key", "turns"))
    direct = Responder.load(checkpoint.folder).respond(list(contexts.values()), decoding, 5)
    assert job.chunks.count() == 4
    assert texts(job) == dict(zip(contexts, direct, strict=True))


def test_an_extended_job_equals_one_that_was_that_large_from_the_start(checkpoint):
    corpus = stored_corpus()
    grown = finished(checkpoint, corpus=corpus, contexts=3, decoding=SAMPLING)
    jobs.extend(grown, contexts=8)
    work()
    at_once = finished(checkpoint, corpus=corpus, contexts=8, decoding=SAMPLING)
    assert grown.context_ids() == at_once.context_ids()
    assert texts(grown) == texts(at_once) and len(set(texts(grown).values())) > 4
    assert (
        texts(finished(checkpoint, corpus=corpus, decoding=SAMPLING, seed=1)).items().isdisjoint(texts(grown).items())
    )


def test_cancel_keeps_what_is_finished_and_retry_generates_only_the_rest(chat_server):
    job = queued(chat_server.system(concurrency=1), corpus=stored_corpus(test=20))
    work_once()
    jobs.cancel(job)
    work()
    assert (state(job), len(texts(job))) == ("cancelled", 8)
    jobs.retry(job)
    jobs.retry(job)
    work()
    assert state(job) == "done"
    assert texts(job) == {f"test{n}": f"Reply {n}." for n in range(20)}
    assert set(chat_server.asked.values()) == {1}


def test_extending_a_running_job_generates_nothing_twice(chat_server):
    job = queued(chat_server.system(concurrency=1), corpus=stored_corpus(test=30), contexts=12)
    work_once()
    jobs.extend(job, contexts=25, systems=[floor("stock")])
    work()
    job.refresh_from_db()
    assert job.responses.count() == 50 and job.metrics["contexts"] == 25
    assert list(chat_server.asked.values()) == [1] * 25


def test_cancelling_a_finished_job_changes_nothing():
    job = finished(floor("stock"))
    jobs.cancel(job)
    assert state(job) == "done"


def test_retry_generates_the_failed_contexts_alone(chat_server):
    chat_server.fail({2, 7})
    job = finished(chat_server.system())
    assert job.state == "done" and set(errors(job)) == {"test2", "test7"} and job.metrics["contexts"] == 8
    chat_server.script = usual
    jobs.retry(job)
    work()
    job.refresh_from_db()
    assert not errors(job) and job.metrics["contexts"] == 10
    assert {number for number, times in chat_server.asked.items() if times > 1} == {2, 7}


def test_a_failed_context_is_never_rated_or_exported_as_text(chat_server):
    chat_server.fail({3})
    job = finished(chat_server.system(), floor("stock"))
    with pytest.raises(Refusal, match="test3"):
        launch(draft_study("strict", job, None), by=None)
    launch(study := draft_study("lenient", job, None, drop_incomplete=True), by=None)
    rated = set(study.items.values_list("key", flat=True))
    assert len(rated) == 9 and "test3" not in rated
    rows = [json.loads(line) for line in b"".join(exports.export(job, "responses", "jsonl", None)).splitlines()]
    assert [row["system"] for row in rows if row["context_id"] == "test3"] == ["Stock phrase"]


def test_a_job_in_which_every_context_failed_still_ends(chat_server):
    chat_server.fail(range(10))
    job = finished(chat_server.system())
    assert job.state == "done" and len(errors(job)) == 10 and job.metrics["contexts"] == 0


def test_new_weights_never_answer_in_a_job_that_the_old_ones_began(checkpoint_folder, tmp_path):
    system = register_checkpoint("", shutil.copytree(checkpoint_folder, tmp_path / "copy"), None)
    job = finished(system, floor("stock"), contexts=3)
    write_manifest(replace(read_manifest(system.folder), seed=9), system.folder)
    jobs.extend(job, contexts=6)
    work()
    job.refresh_from_db()
    assert job.state == "failed" and "weights have changed" in job.error and len(texts(job, system)) == 3

    jobs.remove_system(job, system, None)
    jobs.extend(job, systems=[system])
    work()
    assert state(job) == "done" and job.responses.count() == 12


@pytest.mark.parametrize(
    "options, message",
    [({"contexts": 11}, "has 10 test contexts"), ({"contexts": 0}, "not 0"), ({"seed": 2**31}, "seed must be")],
)
def test_an_impossible_job_is_refused_and_leaves_nothing(options, message):
    with pytest.raises(Refusal, match=message):
        queued(floor("stock"), **options)
    assert not Job.objects.exists()


def test_two_systems_of_one_name_cannot_share_a_job(chat_server):
    first, second = chat_server.system("HRED"), chat_server.system("HRED", prompt="Be brief.")
    with pytest.raises(Refusal, match=r"called 'HRED'.*Rename one"):
        queued(first, second)
    with pytest.raises(Refusal, match="called 'HRED'"):
        jobs.extend(queued(first), systems=[second])


def test_what_cannot_extend_a_job():
    job = finished(floor("stock"), contexts=5)
    with pytest.raises(Refusal, match="cannot shrink"):
        jobs.extend(job, contexts=4)
    with pytest.raises(Refusal, match="adds nothing"):
        jobs.extend(job, contexts=5, systems=[floor("stock")])
    with pytest.raises(Refusal, match="came from a file and cannot generate"):
        jobs.extend(job, systems=imported_job().systems.all())
    imports.add_outputs(job, imports.lines_as_responses(job, "mine", ["Hm."] * 5, "mine.txt"))
    with pytest.raises(Refusal, match="'mine' came from a file"):
        jobs.extend(job, contexts=6)
    assert job.contexts.count() == 5


def test_a_model_can_join_an_imported_job(chat_server):
    job = imported_job()
    jobs.extend(job, systems=[system := chat_server.system()])
    work()
    assert state(job) == "done" and texts(job, system) == {f"c{n}": f"Reply {n}." for n in range(3)}
    assert chat_server.calls[0].body["max_tokens"] == 60


def test_a_system_that_is_no_longer_shared_generates_no_more(chat_server, researcher):
    job = queued(system := chat_server.system(), contexts=5, owner=researcher)
    jobs.cancel(job)
    sharing.share(system, False, None)
    for change in ({"contexts": 6}, {"systems": [floor("stock")]}):
        with pytest.raises(Refusal, match="'chat' is not shared with you"):
            jobs.extend(job, by=researcher, **change)
    with pytest.raises(Refusal, match="'chat' is not shared with you"):
        jobs.retry(job, researcher)
    work()
    assert not chat_server.calls


def test_a_failed_job_is_done_once_the_system_that_failed_is_removed(chat_server):
    job = finished(floor("stock"), keyless := chat_server.system(key_variable="ABSENT_KEY"))
    assert job.state == "failed"
    jobs.remove_system(job, keyless, None)
    assert (state(job), job.error) == ("done", "")


def test_removing_a_system_takes_its_responses_unless_a_study_uses_them():
    job = finished(stock := floor("stock"), reference := floor("reference"))
    study = draft_study("pilot", job, None)
    with pytest.raises(Refusal, match="a study of this job uses it"):
        jobs.remove_system(job, stock, None)
    study.delete()
    jobs.remove_system(job, stock, None)
    assert set(job.responses.values_list("system", flat=True)) == {reference.pk}
    assert job.metrics is None and Event.objects.filter(action="delete", detail__contains="Stock phrase").exists()
    with pytest.raises(Refusal, match="at least one system"):
        jobs.remove_system(job, reference, None)
