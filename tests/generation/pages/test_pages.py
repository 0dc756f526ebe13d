import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from generation import sharing, uploads
from generation.models import Corpus, Job, System, Upload
from generation.systems import floor, register_hub_model
from generation.worker.loop import Worker
from tests.files import json_lines
from tests.generation.builders import imported_job, stored_corpus
from tests.generation.chat_server import usual
from tests.generation.running import finished, queued, texts, work, work_once

pytestmark = pytest.mark.django_db
HTMX = {"headers": {"HX-Request": "true"}}
MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def client(client, researcher):
    client.force_login(researcher)
    return client


def words(response):
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text)).split())


def send(client, url, name, content, /, **fields):
    return client.post(url, {"file": SimpleUploadedFile(name, content.encode()), **fields}, follow=True)


def test_an_empty_site_says_what_to_do(client):
    assert "No corpus yet" in words(client.get("/corpora/"))
    assert "An admin can add a checkpoint" in words(client.get("/systems/"))
    assert "No job yet" in words(client.get("/jobs/"))
    assert "A job needs a corpus" in words(client.get("/jobs/new/"))


def test_from_an_upload_to_a_job_that_is_ready_for_a_study(client, checkpoint):
    preview = send(client, "/corpora/new/", "talks.jsonl", json_lines([f"Is it {n}?", "Yes."] for n in range(40)))
    assert "Training 32 Validation 4 Test 4" in words(preview) and not Corpus.objects.exists()
    assert "talks.jsonl has been imported" in words(client.post(f"{preview.request['PATH_INFO']}confirm/", follow=True))

    chosen = {"corpus": Corpus.objects.get().pk, "systems": [checkpoint.pk, floor("retrieval").pk], "beam": 2}
    assert "has 4 test contexts" in words(client.post("/jobs/new/", chosen | {"contexts": 5}))
    waiting = words(client.post("/jobs/new/", chosen | {"contexts": 3}, follow=True))
    assert "No worker is running" in waiting and "rejoinder worker" in waiting and "Make a study" not in waiting
    work()
    url = Job.objects.get().get_absolute_url()
    assert client.get(f"{url}progress/?phase=running", **HTMX).headers["HX-Refresh"] == "true"
    assert re.search("beam 2.*Make a study.*Responses 6 of 6.*Dist-1", words(client.get(url)))

    assert "has 2 lines and the job has 3" in words(send(client, f"{url}outputs/", "a.txt", "A\nB\n", holds="lines"))
    preview = send(client, f"{url}outputs/", "a.txt", "A\nB\nC\n", holds="lines", name="mine")
    client.post(f"{preview.request['PATH_INFO']}confirm/")
    assert "Responses 12 of 12" in words(client.post(f"{url}reference/", follow=True))
    assert client.get(f"{url}export/responses/").getvalue().count(b"\n") == 12


def test_a_running_job_shows_speed_and_time_left_and_can_be_steered(client, researcher, chat_server):
    corpus = stored_corpus(researcher, test=40)
    job = queued(chat_server.system(concurrency=1), corpus=corpus, contexts=32, owner=researcher)
    later, url = queued(floor("stock"), corpus=corpus, owner=researcher), job.get_absolute_url()
    work_once()
    Worker().beat()
    job.chunks.filter(pending=False).update(seconds=80)
    assert re.search("8 of 32 .* Time left 4 min .* 0.1 a second", words(client.get(f"{url}progress/", **HTMX)))
    assert "Waiting for one earlier job" in words(client.get(later.get_absolute_url()))
    assert re.search("cancelled .* Resume Make a study", words(client.post(f"{url}cancel/", follow=True)))
    assert "cannot shrink" in words(client.post(f"{url}extend/", {"contexts": 4}))
    client.post(f"{url}extend/", {"contexts": 40, "systems": floor("stock").pk})
    work()
    assert "Responses 80 of 80" in words(client.get(url))
    removal = f"{url}remove/{floor('stock').pk}/"
    assert "cannot be undone" in words(client.post(removal)) and job.systems.count() == 2
    assert "Responses 40 of 40" in words(client.post(removal, {"confirm": "yes"}, follow=True))


def test_failures_are_shown_with_their_reasons_and_retried(client, researcher, chat_server):
    chat_server.fail({3}, body="Too long.")
    job = finished(chat_server.system(), owner=researcher)
    url = job.get_absolute_url()
    assert "1 × The endpoint answered 400: Too long." in words(client.get(url))
    assert re.findall(r"test\d", words(client.get(f"{url}?failed"))) == ["test3"]
    chat_server.fail({3}, 404)
    client.post(f"{url}retry/")
    work()
    assert "The job failed. chat: The endpoint knows no such address or model" in words(client.get(url))
    chat_server.script = usual
    client.post(f"{url}retry/")
    work()
    assert len(texts(job)) == 10 and "ailed" not in words(client.get(url))


def test_a_large_upload_shows_that_it_waits_and_can_be_given_up(client, monkeypatch, home):
    monkeypatch.setattr(uploads, "READ_IN_REQUEST", 1)
    page = words(send(client, "/jobs/upload/", "mine.csv", "context_id,context\nc1,Tea?\n"))
    assert "No worker is running" in page and "Choose another file" in page
    url = Upload.objects.get().get_absolute_url()
    Worker().beat()
    assert words(client.get(url, **HTMX)).startswith("Reading the file")
    work()
    assert client.get(url, **HTMX).headers["HX-Refresh"] == "true"
    assert re.search("Nothing has been stored.*mine.csv.*response", words(client.get(url)))
    assert client.post(f"{url}discard/").url == "/jobs/upload/" and not any((home / "uploads").iterdir())


def test_a_checkpoint_has_curves_and_a_box_to_try_it(client, checkpoint):
    page = client.get(url := checkpoint.get_absolute_url())
    assert page.text.count("<svg") == 3 and "8 of 8 steps on 30 dialogues" in words(page)
    assert str(checkpoint.folder.parent) not in page.text
    assert "does not sample" in words(client.post(url, {"dialogue": "Hi.", "beam": 2, "temperature": 1}, **HTMX))
    poll = re.search('hx-get="(.*?)"', client.post(url, {"dialogue": "Hi.\r\nMy lamp?"}, **HTMX).text)[1]
    work()
    answered = client.get(poll, **HTMX)
    assert "hx-get" not in answered.text and re.fullmatch(r"Hi\. My lamp\? \S.*", words(answered))


def test_only_an_admin_adds_a_model(client, admin_client, checkpoint_folder, chat_server):
    forms = {
        "checkpoint": {"path": checkpoint_folder},
        "hub": {"model": "lab/tiny"},
        "endpoint": {"url": chat_server.url, "model": "big", "concurrency": 2},
    }
    for kind, fields in forms.items():
        assert client.post(f"/systems/new/{kind}/", fields).status_code == 403
        assert not System.objects.filter(kind=kind).exists()
        assert "Try it" in words(admin_client.post(f"/systems/new/{kind}/", fields, follow=True))
    pasted = admin_client.post("/systems/new/endpoint/", forms["endpoint"] | {"key_variable": "sk-0123456789"})
    assert "not the key itself" in words(pasted) and "0123456789" not in pasted.text


def test_systems_and_corpora_of_one_name_are_told_apart(admin_client):
    old, new = (register_hub_model("", f"{lab}/HRED", None) for lab in ("old", "new"))
    corpus, _ = stored_corpus(), stored_corpus()
    assert re.search("HRED .* new/HRED .* HRED .* old/HRED", words(admin_client.get("/systems/")))
    form = words(admin_client.get("/jobs/new/"))
    assert f"HRED Hugging Face model old/HRED, id {old.pk}" in form and f"10 test contexts, id {corpus.pk})" in form
    both = {"corpus": corpus.pk, "systems": [old.pk, new.pk]}
    assert "Rename one first" in words(admin_client.post("/jobs/new/", both))
    admin_client.post(f"{old.get_absolute_url()}rename/", {"name": "Old"})
    assert re.search("Old old/HRED .* HRED new/HRED", words(admin_client.post("/jobs/new/", both, follow=True)))


def test_a_shared_job_can_be_read_and_not_changed(client, outsider):
    job = imported_job(owner=outsider)
    url, system = job.get_absolute_url(), job.systems.first()
    assert client.get(url).status_code == client.get(f"{url}export/responses/").status_code == 404
    sharing.share(job, True, outsider)
    assert "Answer 1 about box 0" in words(client.get(url))
    changes = ["cancel", "retry", "extend", "reference", "outputs", "share", "delete", f"remove/{system.pk}"]
    for address in [*(f"{url}{change}/" for change in changes), f"{system.get_absolute_url()}rename/"]:
        assert client.post(address, {"confirm": "yes"}).status_code == 403


def test_anothers_corpus_or_system_cannot_be_named_in_a_form(client, researcher, outsider, chat_server):
    mine, theirs, hidden = stored_corpus(researcher), stored_corpus(outsider), chat_server.system(shared=False)
    for corpus, system in ((theirs, floor("stock")), (mine, hidden)):
        assert "Select a valid choice" in words(client.post("/jobs/new/", {"corpus": corpus.pk, "systems": system.pk}))


def test_deleting_takes_a_confirmation(client, researcher):
    url = f"{imported_job(owner=researcher).get_absolute_url()}delete/"
    assert "cannot be undone" in words(client.post(url)) and Job.objects.exists()
    assert "has been deleted" in words(client.post(url, {"confirm": "yes"}, follow=True)) and not Job.objects.exists()


def test_users_text_stays_text(client):
    content = json_lines([dict.fromkeys(["context_id", "context", "system", "response", "reference"], MARKUP)])
    preview = send(client, "/jobs/upload/", "mine.jsonl", content, name=MARKUP)
    client.post(f"{preview.request['PATH_INFO']}confirm/")
    work()
    things = [Job.objects.get(), Corpus.objects.get(), System.objects.get(kind="file")]
    urls = ["/jobs/", "/corpora/", "/jobs/new/", *(thing.get_absolute_url() for thing in things)]
    for page in [preview, *map(client.get, urls)]:
        assert MARKUP in words(page) and MARKUP not in page.text


def test_no_query_count_grows_with_the_data(client, researcher, chat_server):
    def counts(size):
        systems = [chat_server.system(f"chat {size} {n}") for n in range(size)]
        job = queued(*systems, corpus=stored_corpus(researcher, test=3 * size), owner=researcher)
        work_once()
        for _ in range(size):
            done = imported_job(3 * size, [f"system {n}" for n in range(size + 1)], owner=researcher)
        work()
        running = queued(*systems, corpus=job.corpus, owner=researcher)
        urls = ["/corpora/", "/systems/", "/jobs/", f"/corpora/{job.corpus_id}/", f"/systems/{systems[0].pk}/"]
        urls += [f"/jobs/{each.pk}/{end}" for each in (job, done, running) for end in ("", "progress/")]
        urls += [f"/api{url}" for url in urls] + [f"/api/corpora/{job.corpus_id}/contexts/"]
        urls += ["/jobs/new/", f"/jobs/{job.pk}/extend/", f"/jobs/{job.pk}/?failed", f"/api/jobs/{job.pk}/responses/"]
        found = []
        for url in urls:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(url).status_code == 200
            found.append(len(queries))
        return found

    chat_server.fail({0})
    floor("stock")
    assert counts(1) == counts(4)
