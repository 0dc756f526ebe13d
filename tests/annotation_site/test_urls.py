"""Every address of the site, asked for by those whom it does not belong to."""

import itertools

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from evaluation.studies import recruiting
from tests.annotation_site.addresses import addresses, routes
from tests.annotation_site.belongings import CANARY, RESPONSES, belongings_of
from tests.evaluation.builders import launched_study
from tests.generation.builders import stored_corpus

pytestmark = pytest.mark.django_db
METHODS = ("get", "post", "put", "patch", "delete")
OPEN_TO_ALL = ("/healthz", "/sign-in/", "/sign-out/", "/welcome/", "/r/", "/join/")


def everything_stored():
    models = [model for app in ("generation", "evaluation") for model in apps.get_app_config(app).get_models(True)]
    rows = {model.__name__: list(model.objects.order_by("pk").values()) for model in models}
    users = apps.get_model("auth.User").objects.order_by("pk")
    return rows | {"User": list(users.values("username", "is_superuser", "is_active"))}


def text_of(response):
    return (response.getvalue().decode(errors="replace") + str(response.headers)).lower()


@pytest.fixture
def theirs(researcher):
    return belongings_of(researcher)


@pytest.fixture(params=["visitor", "annotator", "researcher"])
def stranger(request, outsider):
    client = Client()
    client.is_researcher = request.param == "researcher"
    if request.param == "annotator":
        [annotator] = recruiting.invite(launched_study(owner=outsider), 1)
        assert client.post(recruiting.link(annotator), {"start": "1"}, follow=True).status_code == 200
    if client.is_researcher:
        client.force_login(outsider)
    return client


def test_no_address_shows_or_changes_what_is_somebody_elses(theirs, stranger):
    before = everything_stored()
    wishes = {"shared": True, "confirm": theirs.study.name, "state": "closed", "reason": "none", "admin": True}
    for route in (route for route in routes() if route != "/sign-out/"):
        private = "pk>" in route or "/people/" in route or "/log/" in route or "<slug:kind>" in route
        closed = private or not (stranger.is_researcher or route.startswith(OPEN_TO_ALL))
        for address, method in itertools.product(addresses(route, theirs.ids), METHODS):
            as_json = {"content_type": "application/json"} if "/api/" in route else {}
            body = {} if method == "get" else {"data": wishes, **as_json}
            response = getattr(stranger, method)(address, **body)
            assert CANARY not in text_of(response), (method, address)
            turned_away = response.status_code in (401, 403, 404, 405) or "/sign-in/" in response.get("Location", "")
            assert turned_away or not closed, (method, address, response.status_code)
            assert response.status_code < 500, (method, address)
    assert everything_stored() == before


def test_the_same_addresses_lead_an_admin_to_those_things(theirs, admin_client, researcher):
    """Otherwise the walk above could be turned away for asking for nothing."""
    researcher.is_superuser = True
    researcher.save()
    admin_client.force_login(researcher)
    shown = 0
    for route in (route for route in routes() if "pk>" in route):
        responses = [admin_client.get(address) for address in addresses(route, theirs.ids)]
        assert {response.status_code for response in responses} != {404}, route
        shown += any(CANARY in text_of(response) for response in responses)
    assert shown > 30


def test_nobody_builds_on_what_is_somebody_elses(theirs, outsider, client):
    client.force_login(outsider)
    mine, served = launched_study(owner=outsider), theirs.trial.system_id
    corpus, job, system = stored_corpus(outsider).pk, theirs.job.pk, theirs.system.pk
    draft = client.post("/api/studies/", {"job": mine.job_id}, content_type="application/json").json()["id"]
    before = everything_stored()
    for address, body in [
        ("jobs/", {"name": "taken", "corpus": theirs.corpus.pk, "systems": [served]}),
        ("jobs/", {"name": "taken", "corpus": corpus, "systems": [system]}),
        (f"jobs/{mine.job_id}/extend/", {"systems": [system]}),
        ("trials/", {"system": system, "turns": ["Hello"]}),
        ("studies/", {"job": job}),
        ("studies/", {"job": mine.job_id, "systems": [system]}),
    ]:
        response = client.post(f"/api/{address}", body, content_type="application/json")
        assert response.status_code in (400, 403, 404) and CANARY not in text_of(response), (address, body)
    for address, form in [
        ("/jobs/new/", {"corpus": theirs.corpus.pk, "systems": [served], "split": "test", "seed": 0}),
        ("/studies/new/", {"job": job}),
        ("/api/uploads/", {"job": job, "holds": "responses", "file": SimpleUploadedFile("more.csv", RESPONSES)}),
        ("/api/studies/from-file/", {"job": job, "file": SimpleUploadedFile("study.toml", b'name = "taken"')}),
    ]:
        assert CANARY not in text_of(client.post(address, form)), address
    for address in (f"/studies/{draft}/", f"/api/studies/{draft}/review/"):
        response = client.get(address, {"pilot": theirs.study.pk})
        assert CANARY not in text_of(response), address
    assert response.status_code in (400, 404)
    assert everything_stored() == before


def test_no_page_asks_the_database_more_often_when_there_is_more_data(theirs, researcher, client):
    researcher.is_superuser = True
    researcher.save()
    client.force_login(researcher)

    def queries(address):
        client.get(address).getvalue()  # fills the caches
        with CaptureQueriesContext(connection) as made:
            client.get(address).getvalue()
        return len(made)

    def counts(ids):
        return {route: [queries(address) for address in addresses(route, ids)] for route in routes()}

    few = counts(theirs.ids)
    assert counts(belongings_of(researcher, size=3).ids) == few
