import pytest
from rest_framework.authtoken.models import Token
from rest_framework.test import APIClient

from generation import sharing
from generation.models import Job, System
from generation.systems import floor
from tests.files import write
from tests.generation.builders import corpus_file, imported_job, stored_corpus
from tests.generation.chat_server import usual
from tests.generation.running import work

pytestmark = pytest.mark.django_db


class Caller:
    def __init__(self, user):
        self.client = APIClient(headers={"Authorization": f"Token {Token.objects.create(user=user).key}"})

    def __call__(self, method, path, /, status=200, format="json", **body):
        response = getattr(self.client, method)(f"/api/{path}", body, format=format)
        assert response.status_code == status, response.content
        return response.json() if response.content else None

    def upload(self, path, status=201, **fields):
        with path.open("rb") as file:
            return self("post", "uploads/", status, "multipart", file=file, **fields)


@pytest.fixture
def api(researcher):
    return Caller(researcher)


@pytest.fixture
def admin(admin_user):
    return Caller(admin_user)


def test_from_an_upload_to_an_export(api, admin, tmp_path, checkpoint_folder, chat_server):
    upload = api.upload(corpus_file(tmp_path), holds="corpus", name="lost")
    assert upload["preview"]["dialogues"]["test"] == 10 and api("get", "corpora/")["count"] == 0
    corpus = api("post", f"uploads/{upload['id']}/confirm/")["corpus"]
    assert api("get", f"corpora/{corpus}/contexts/", split="valid")["results"][1] == {
        "context_id": "valid1",
        "context": ["Hello, valid 1 here.", "Have you seen my bicycle?"],
        "reference": "Your bicycle is in room 1.",
    }
    admin("post", "systems/checkpoint/", 201, path=str(checkpoint_folder))
    admin("post", "systems/endpoint/", 201, url=chat_server.url, model="big")
    ids = {system["kind"]: system["id"] for system in api("get", "systems/")["results"]}
    assert api("get", f"systems/{ids['checkpoint']}/training/")["history"][-1]["step"] == 8

    chat_server.fail({2})
    wanted = {"name": "first", "corpus": corpus, "systems": [ids["endpoint"]], "decoding": {"max_tokens": 9}}
    url = f"jobs/{api('post', 'jobs/', 201, **wanted)['id']}"
    assert api("post", f"{url}/cancel/")["state"] == "cancelled"
    assert api("post", f"{url}/extend/", systems=[ids["checkpoint"], ids["stock"]])["state"] == "running"
    assert api("get", f"{url}/progress/")["queues_without_worker"] == ["default", "gpu"]
    work()
    (failed,) = api("get", f"{url}/responses/", failed=True)["results"]
    assert (failed["context_id"], failed["system"], failed["response"]) == ("test2", "big", None)
    chat_server.script = usual
    api("post", f"{url}/retry/")
    api("delete", f"{url}/systems/{ids['stock']}/", 204)
    api("post", f"{url}/reference/")
    api.upload(write(tmp_path / "mine.txt", "Hm.\n" * 10), holds="lines", job=url[5:], confirmed=True)
    work()
    now = api("get", f"{url}/progress/")
    assert (now["state"], now["done"], now["failed"]) == ("done", 40, 0)
    assert api("get", f"{url}/metrics/")["metrics"]["contexts"] == 10
    assert len(api("get", f"{url}/responses/", page_size=15, page=3)["results"]) == 10
    export = api.client.get(f"/api/{url}/export/responses/?format=csv", headers={"Accept": "text/csv"})
    assert export.getvalue().count(b",mine,Hm.,") == 10
    api("delete", f"corpora/{corpus}/", 400)
    api("delete", f"{url}/", 204)
    api("delete", f"corpora/{corpus}/", 204)


def test_only_an_admin_registers_and_sees_addresses(api, admin, checkpoint_folder, chat_server):
    bodies = {
        "checkpoint": {"path": str(checkpoint_folder)},
        "hub": {"model": "lab/tiny"},
        "endpoint": {"url": chat_server.url, "model": "big"},
    }
    for kind, body in bodies.items():
        assert api("post", f"systems/{kind}/", 403, **body) == {"detail": "Only an admin may do this."}
        assert not System.objects.filter(kind=kind).exists()
        system = admin("post", f"systems/{kind}/", 201, **body)
        assert body.items() <= system["settings"].items()
    listed = str(api("get", "systems/"))
    assert "tiny-csrr" in listed and str(checkpoint_folder) not in listed and chat_server.url not in listed
    api("post", f"systems/{system['id']}/rename/", 403, name="mine")
    assert admin("post", f"systems/{system['id']}/rename/", name="Large")["name"] == "Large"


def test_a_trial_is_answered_by_a_worker_and_is_its_owners_alone(api, admin, chat_server):
    trial = api("post", "trials/", 201, system=chat_server.system().pk, turns=["Is it 7?"])
    work()
    assert trial["pending"] and api("get", f"trials/{trial['id']}/")["reply"] == "Reply 7."
    admin("get", f"trials/{trial['id']}/", 404)
    assert "is no model" in api("post", "trials/", 400, system=floor("stock").pk, turns=["Hi."])["detail"]


def test_what_is_not_shared_cannot_be_named_and_what_is_cannot_be_changed(api, outsider, chat_server, tmp_path):
    job, lines = imported_job(owner=outsider), write(tmp_path / "mine.txt", "A\nB\nC\n")
    hidden = chat_server.system(shared=False).pk
    refused = api("post", "jobs/", 400, name="x", corpus=job.corpus_id, systems=[hidden])
    assert set(refused) == {"corpus", "systems"} and "job" in api.upload(lines, 400, holds="lines", job=job.pk)
    api("post", "trials/", 400, system=hidden, turns=["Hi."])
    api("get", f"jobs/{job.pk}/", 404)
    assert Caller(outsider)("patch", f"jobs/{job.pk}/", shared=True)["shared"]
    assert api("get", f"jobs/{job.pk}/responses/")["count"] == 6
    api.upload(lines, 403, holds="lines", job=job.pk)
    for method, end in [("patch", ""), ("delete", ""), *(("post", f"{end}/") for end in ("cancel", "retry", "extend"))]:
        api(method, f"jobs/{job.pk}/{end}", 403)


def test_a_retry_cannot_spend_a_key_that_is_no_longer_shared(api, chat_server):
    system = chat_server.system()
    job = api("post", "jobs/", 201, name="x", corpus=stored_corpus().pk, systems=[system.pk])["id"]
    api("post", f"jobs/{job}/cancel/")
    sharing.share(system, False, None)
    assert "not shared with you" in api("post", f"jobs/{job}/retry/", 400)["detail"]


def test_a_refusal_is_a_400_that_names_its_cause(api, tmp_path):
    job = {"name": "x", "corpus": stored_corpus().pk, "systems": [floor("stock").pk]}
    assert "does not sample" in api("post", "jobs/", 400, **job, decoding={"beam": 2, "temperature": 1})["detail"]
    path = write(tmp_path / "mine.csv", "context_id,context,system,response\nc1,Tea?,a,Yes.\nc1,Tea?,a,No.\n")
    assert "mine.csv, line 3" in api.upload(path, 400, holds="responses")["detail"]
    assert "needs a job" in api.upload(path, 400, holds="lines")["detail"]
    assert "rot13" in api.upload(path, 400, holds="responses", encoding="rot13")["detail"]
    assert not Job.objects.exists()
