import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluation.models import Assignment, Study
from tests.evaluation.builders import drafted_study, launched_study
from tests.evaluation.studies.work import OVERALL, log, rate, rated_study
from tests.generation.builders import imported_job

pytestmark = pytest.mark.django_db


def test_a_study_is_drafted_checked_launched_and_run(api, researcher):
    job = imported_job(4, ("a", "b", "c"), owner=researcher)
    made = api.post("/api/studies/", {"job": job.pk, "systems": ["a", "c"], "criteria": [OVERALL], "sample_size": 3})
    assert (made.status_code, made.data["state"], made.data["owner"]) == (201, "draft", "researcher")
    url = f"/api/studies/{made.data['id']}/"
    changed = api.patch(url, {"ratings_per_response": 2, "add_reference": True, "lease_minutes": 5}).json()
    assert (changed["systems"], changed["criteria"]) == (["a", "c", "Human reference"], [OVERALL])
    review = api.get(url + "review/", {"annotators": 4}).json()
    assert (review["contexts"], review["annotators"], review["plan"]["scores"]) == (3, 4, 3 * 2 * 3)

    assert len(api.post(url + "launch/").json()["links"]) == 2
    rate(Study.objects.get().annotators.first(), 2)
    assert api.post(url + "extend/", {"ratings_per_response": 3}).json()["ratings_per_response"] == 3
    progress = {"contexts": 3, "complete_contexts": 0, "seats": 9, "finished": 3, "in_hand": 0}
    assert api.get(url + "progress/").json() == progress
    states = [api.post(f"{url}{verb}/").json()["state"] for verb in ("pause", "resume", "close")]
    assert states == ["paused", "open", "closed"]
    assert "/join/" in api.put(url + "open-link/", {"enabled": True}).json()["open_link"]
    assert api.post(url + "clone/", {"name": "again"}).json()["lease_minutes"] == 5
    assert [study["name"] for study in api.get("/api/studies/").json()["results"]] == ["again", "outputs"]
    assert [line[:2] for line in log()] == [("researcher", v) for v in ("launch", "extend", "pause", "resume", "close")]


@pytest.mark.parametrize(
    ("method", "call", "body", "cause"),
    [
        ("patch", "", {"seed": 1}, "frozen this study's seed"),
        ("patch", "", {"state": "draft"}, "no such setting"),
        ("patch", "", {"quota": "some"}, "valid integer"),
        ("patch", "", [1], "Expected a dictionary"),
        ("post", "launch/", {}, "already been launched"),
        ("get", "review/", {}, "has been launched"),
        ("post", "extend/", {"ratings_per_response": 1}, "only go up"),
        ("put", "sharing/", {"usernames": ["nobody"]}, "no account named"),
    ],
)
def test_a_bad_request_gets_400_and_its_cause(api, researcher, method, call, body, cause):
    url = f"/api/studies/{launched_study(owner=researcher).pk}/"
    before, reply = api.get(url).json(), getattr(api, method)(url + call, body)
    assert reply.status_code == 400 and cause in reply.text
    assert api.get(url).json() == before


def test_a_study_file_goes_out_and_comes_back_for_another_job(api, researcher):
    study, other = drafted_study(owner=researcher, seed=3), imported_job(owner=researcher, name="other")
    file = SimpleUploadedFile(
        "x.toml", api.get(f"/api/studies/{study.pk}/file/", HTTP_ACCEPT="application/toml").getvalue()
    )
    made = api.post("/api/studies/from-file/", {"file": file, "job": other.pk}, format="multipart").json()
    assert (made["name"], made["job"], made["seed"]) == ("pilot 2", other.pk, 3)


def test_notes_are_listed(api, researcher):
    study = rated_study(1, owner=researcher)
    Assignment.objects.filter(annotator__number=2).update(comment="Odd.")
    note = {"annotator": "A002", "context_id": "c0", "item": "rated", "comment": "Odd.", "skip_reason": ""}
    assert api.get(f"/api/studies/{study.pk}/notes/").json()["results"] == [note]


def test_somebody_elses_job_or_pilot_is_as_if_it_did_not_exist(api, researcher, outsider):
    mine, theirs = drafted_study(owner=researcher), rated_study(owner=outsider)
    assert api.post("/api/studies/", {"job": theirs.job_id}).json() == {"detail": f"There is no job {theirs.job_id}."}
    reply = api.get(f"/api/studies/{mine.pk}/review/", {"pilot": theirs.pk})
    assert reply.json() == {"detail": f"There is no study {theirs.pk}."}


@pytest.mark.parametrize("deleter", ["researcher", "admin_user"])
def test_only_the_owner_or_an_admin_shares_and_deletes(request, api, api_of, researcher, outsider, deleter):
    url, colleague = f"/api/studies/{rated_study(owner=researcher).pk}/", api_of(outsider)
    assert colleague.get(url).status_code == 404
    api.put(url + "sharing/", {"usernames": ["outsider"]})
    assert colleague.get(url).json()["shared_with"] == ["outsider"]
    assert colleague.put(url + "sharing/", {"usernames": []}).status_code == 404
    assert colleague.delete(url + "?confirm=pilot").status_code == 404
    allowed = api_of(request.getfixturevalue(deleter))
    assert [allowed.delete(url + query).status_code for query in ("", "?confirm=pilot")] == [400, 204]
    assert not Study.objects.exists()
