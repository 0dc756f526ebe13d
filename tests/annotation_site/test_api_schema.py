"""Schemathesis makes up requests from the OpenAPI schema. No worker runs, so nothing that it registers is called."""

import socket

import pytest
import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings

from annotation_site.accounts import people
from tests.annotation_site.belongings import belongings_of

pytestmark = pytest.mark.django_db


def test_the_schema_is_valid_and_describes_every_view(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/studies/{id}/results/" in (tmp_path / "schema.yaml").read_text()


@pytest.fixture
def token(admin_user, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("The web server called out."))
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)  # as Django's own test client does
    yield {"Authorization": f"Token {people.new_api_token(admin_user)}"}
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.mark.slow
@pytest.mark.parametrize("section", ["corpora|systems|trials|uploads|people|log", "jobs", "studies"])
def test_no_request_is_a_server_error(section, token, researcher):
    mine = belongings_of(researcher)
    schema = schemathesis.openapi.from_wsgi(
        "/api/schema/?format=json", get_wsgi_application(), headers=token | {"Host": "localhost"}
    )
    known = {"job": mine.job.pk, "corpus": mine.corpus.pk, "system": mine.trial.system_id}
    statuses = []

    def ask(case):
        # Made-up ids would all be 404s.
        for pk in mine.ids[case.path.split("/")[2]] if "{id}" in case.path else [None]:
            if pk:
                case.path_parameters |= {"id": pk} | {"number": 1, "system_id": mine.system.pk}
            if isinstance(case.body, dict):
                case.body |= {name: value for name, value in known.items() if type(case.body.get(name)) is int}
            with transaction.atomic():
                response = case.call(headers=token)
                transaction.set_rollback(True)
            statuses.append(response.status_code)
            assert response.status_code < 500, (case.method, case.formatted_path, case.query, case.body)

    quick = settings(
        max_examples=12,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    for result in schema.include(path_regex=f"^/api/({section})/").get_all_operations():
        operation = result.ok()
        cases = operation.as_strategy() | operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE)
        quick(given(cases)(ask))()
    assert sum(status < 300 for status in statuses) > len(statuses) / 5 and 400 in statuses
