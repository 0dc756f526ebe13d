import os
import time
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from csrr_model.errors import BadFile, Refusal
from generation import uploads
from generation.models import Context, Corpus, Job, Response, System, Upload
from tests.files import as_bytes, json_lines, tarred, workbook, zipped
from tests.generation.builders import imported_job
from tests.generation.running import texts, work

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("home")]
DIALOGUES = json_lines([f"Is it {n}?", "Yes."] for n in range(20))
ROWS = [["context_id", "context", "system", "response"], ["c1", "Tea?", "a", "Café."], ["c1", "Tea?", "b", ""]]
RESPONSES = "".join(",".join(row) + "\n" for row in ROWS)


@pytest.fixture
def receive(researcher):
    def receive(content, holds="responses", file_name="mine.csv", **options):
        return uploads.receive(SimpleUploadedFile(file_name, as_bytes(content)), holds, researcher, **options)

    return receive


@pytest.fixture
def by_worker(monkeypatch):
    monkeypatch.setattr(uploads, "READ_IN_REQUEST", 10)


def nothing_is_stored():
    return not any(model.objects.exists() for model in (Corpus, Context, System, Job, Response))


def test_a_corpus_is_previewed_and_then_stored_once(receive, researcher):
    upload = receive(DIALOGUES, "corpus", "my talks.jsonl")
    assert upload.preview["dialogues"] == {"train": 16, "valid": 2, "test": 2} and nothing_is_stored()
    stale = Upload.objects.get()
    uploads.confirm(upload)
    uploads.confirm(stale)
    corpus = Corpus.objects.get()
    assert (corpus.name, corpus.owner, corpus.dialogues) == ("my talks", researcher, upload.preview["dialogues"])
    assert upload.stored and upload.corpus == stale.corpus == corpus and not upload.path.exists()


def test_the_preview_of_responses_counts_what_is_empty_or_missing(receive):
    preview = receive(RESPONSES + "c2,Milk?,a,No.\n").preview
    assert {key: preview[key] for key in ("contexts", "systems", "responses", "empty", "first_missing")} == {
        "contexts": 2,
        "systems": ["a", "b"],
        "responses": 3,
        "empty": 1,
        "first_missing": [["c2", "b"]],
    }
    assert nothing_is_stored()


@pytest.mark.parametrize(
    "content, encoding",
    [
        (workbook(ROWS), "utf-8"),
        (RESPONSES.encode("cp1252"), "cp1252"),
        ("\ufeff" + RESPONSES.replace(",", ";"), "utf-8"),
    ],
    ids=["xlsx", "cp1252", "semicolons"],
)
def test_a_file_as_people_save_it_is_stored_like_the_clean_one(receive, content, encoding):
    job = receive(content, encoding=encoding, confirmed=True).job
    assert sorted(job.responses.values_list("system__name", "text")) == [("a", "Café."), ("b", "")]


@pytest.mark.parametrize("confirmed", [False, True])
def test_a_fault_in_the_last_line_stores_nothing_and_keeps_no_file(receive, home, confirmed):
    with pytest.raises(BadFile, match=r"mine\.csv, line 4: 'a' answers context 'c1' twice"):
        receive(RESPONSES + "c1,Tea?,a,Again.\n", confirmed=confirmed)
    assert nothing_is_stored() and not Upload.objects.exists() and not any((home / "uploads").iterdir())


def test_a_large_file_is_read_and_stored_by_a_worker(receive, by_worker):
    upload = receive(RESPONSES)
    assert upload.pending and upload.preview is None
    with pytest.raises(Refusal, match="still being read"):
        uploads.confirm(upload)
    work()
    upload.refresh_from_db()
    uploads.confirm(upload)
    assert upload.preview["responses"] == 2 and nothing_is_stored()
    with pytest.raises(Refusal, match="cannot be withdrawn now"):
        uploads.withdraw(upload)
    work()
    upload.refresh_from_db()
    assert upload.stored and upload.job.responses.count() == 2


def test_a_workers_refusal_stays_with_the_upload(receive, by_worker):
    upload = receive(RESPONSES + "c1,Milk?,c,Hm.\n", confirmed=True)
    work()
    upload.refresh_from_db()
    assert "line 4" in upload.error and not upload.stored and nothing_is_stored()
    with pytest.raises(Refusal, match="line 4"):
        uploads.confirm(upload)


def test_a_confirmation_that_fails_can_be_repeated(receive):
    job = imported_job()
    first, second = (receive("One.\nTwo.\nThree.\n", "lines", "mine.txt", job=job) for _ in range(2))
    uploads.confirm(first)
    with pytest.raises(Refusal, match="called 'mine'"):
        uploads.confirm(second)
    job.systems.filter(name="mine").update(name="earlier")
    second.refresh_from_db()
    uploads.confirm(second)
    assert texts(job, job.systems.get(name="mine")) == {"c0": "One.", "c1": "Two.", "c2": "Three."}


def test_a_file_past_the_limit_is_refused_before_it_is_copied(researcher, home):
    file = SimpleUploadedFile("huge.csv", b"x")
    file.size = uploads.LIMITS["responses"] + 1
    with pytest.raises(BadFile, match="500 MB"):
        uploads.receive(file, "responses", researcher)
    assert not any(home.iterdir())


def test_an_archive_that_unpacks_past_the_limit_is_refused(receive, monkeypatch):
    monkeypatch.setattr("csrr_model.corpora.members.MAX_BYTES", 1_000_000)
    with pytest.raises(BadFile, match="1 MB"):
        receive(zipped({"talks.jsonl": DIALOGUES * 5000}), "corpus", "talks.zip")


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_no_name_in_an_upload_decides_where_anything_is_written(pack, researcher, home, tmp_path):
    members = {"../../train.jsonl": DIALOGUES, f"{tmp_path}/test.jsonl": json_lines([["Tea?", "Yes."]])}
    file = SimpleUploadedFile("talks", pack(members))
    file._name = "../../escaped.zip"
    upload = uploads.receive(file, "corpus", researcher, name="../../escaped", confirmed=True)
    assert upload.corpus.dialogues == {"train": 20, "valid": 0, "test": 1}
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [home / upload.corpus.file]
    assert "escaped" not in upload.corpus.file


def test_an_unconfirmed_upload_is_kept_for_a_day(receive):
    old, fresh = receive(RESPONSES), receive(RESPONSES)
    Upload.objects.filter(pk=old.pk).update(created_at=timezone.now() - timedelta(hours=25))
    os.utime(old.path, (0, time.time() - 25 * 3600))
    uploads.discard_old()
    assert list(Upload.objects.all()) == [fresh] and list(old.path.parent.iterdir()) == [fresh.path]


STORABLE = {
    "corpus": (DIALOGUES, Corpus),
    "responses": (RESPONSES, Job),
    "lines": ("One.\nTwo.\nThree.\n", System),
}


@pytest.mark.parametrize("holds", STORABLE)
def test_a_worker_that_dies_as_it_marks_an_upload_done_stores_it_once(receive, by_worker, holds):
    class Killed(BaseException):
        pass

    def die_at_the_mark(execute, sql, *rest):
        if sql.startswith('UPDATE "generation_upload" SET "pending"'):
            raise Killed
        return execute(sql, *rest)

    content, model = STORABLE[holds]
    upload = receive(content, holds, job=imported_job() if holds == "lines" else None, confirmed=True)
    with connection.execute_wrapper(die_at_the_mark), pytest.raises(Killed):
        uploads.advance(upload)
    work()
    upload.refresh_from_db()
    assert upload.stored and model.objects.filter(name="mine").count() == 1


@pytest.mark.parametrize("holds", ["corpus", "responses"])
def test_two_workers_that_hold_one_upload_store_it_once(receive, by_worker, holds):
    content, model = STORABLE[holds]
    upload = receive(content, holds, confirmed=True)
    uploads.advance(upload)
    upload.path.write_bytes(as_bytes(content))  # the slower one had opened it already
    with pytest.raises(Refusal, match="already"):
        uploads.advance(upload)
    upload.refresh_from_db()
    assert upload.stored and model.objects.get() == (upload.corpus or upload.job)
