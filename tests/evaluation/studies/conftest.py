import pytest
from rest_framework.authtoken.models import Token
from rest_framework.test import APIClient


@pytest.fixture
def signed_in(client, researcher):
    client.force_login(researcher)
    return client


@pytest.fixture
def api_of(db):
    def api_of(user):
        client = APIClient(headers={"Authorization": f"Token {Token.objects.get_or_create(user=user)[0].key}"})
        client.default_format = "json"
        return client

    return api_of


@pytest.fixture
def api(api_of, researcher):
    return api_of(researcher)


@pytest.fixture
def small_batches(monkeypatch):
    """Work on a whole study then takes a transaction for each context, as on a large one."""
    monkeypatch.setattr("generation.bulk.BATCH", 1)
