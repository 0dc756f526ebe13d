import errno
import logging

import pytest
from django.contrib.sessions.backends.db import SessionStore
from django.db import OperationalError

from annotation_site.logs import FORMAT, WithoutLinks
from evaluation.models import Study

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("path", ["/", "/sign-in/", "/missing/", "/static/site/theme.css", "/api/jobs/", "/r/nobody/"])
def test_every_answer_forbids_third_parties_and_inline_code(client, path):
    policy = client.get(path)["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "unsafe" not in policy and "http" not in policy


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (OperationalError("connection refused"), b"database cannot be reached"),
        (OperationalError("database or disk is full"), b"disk is full"),
        (OSError(errno.ENOSPC, "No space left on device"), b"disk is full"),
    ],
)
def test_an_outage_is_a_503_that_names_the_cause(client, monkeypatch, error, words):
    def fail():
        raise error

    monkeypatch.setattr(Study.objects, "exists", fail)
    answer = client.get("/healthz")
    assert answer.status_code == 503 and words in answer.content


@pytest.mark.parametrize(
    ("path", "error", "status", "words"),
    [
        ("/", OperationalError, 503, b"database cannot be reached"),
        ("/api/jobs/", OperationalError, 503, b'{"detail": "The database'),
        ("/", ValueError, 500, b"Something went wrong"),
    ],
)
def test_an_outage_is_explained_to_those_signed_in_too(admin_client, monkeypatch, path, error, status, words):
    def fail(session):
        raise error("connection refused")

    monkeypatch.setattr(SessionStore, "load", fail)
    admin_client.raise_request_exception = False
    answer = admin_client.get(path)
    assert answer.status_code == status and words in answer.content


@pytest.mark.parametrize("path", ["/r/SECRET/", "/join/SECRET/?PROLIFIC_PID=SECRET", "/welcome/MQ/SECRET/"])
def test_links_stay_out_of_log_lines_and_their_tracebacks(path):
    error = ValueError(f"at {path}")
    record = logging.LogRecord("any", logging.ERROR, "", 0, "Failed: %s today", (path,), (ValueError, error, None))
    line = WithoutLinks(FORMAT).format(record)
    assert "SECRET" not in line and "today" in line and "ValueError" in line


def post_claiming(client, path, size):
    """Claims a size and sends nothing: reading the body would fail."""
    return client.generic("POST", path, "x", "multipart/form-data; boundary=x", CONTENT_LENGTH=str(size))


def test_a_visitor_cannot_make_the_server_store_a_file(client):
    assert post_claiming(client, "/sign-in/", 3_000_000).status_code == 413
    assert post_claiming(client, "/api/uploads/", 3_000_000).status_code == 401


def test_an_upload_past_the_limit_is_refused_unread(admin_client):
    answer = post_claiming(admin_client, "/corpora/new/", 2_200_000_000)
    assert answer.status_code == 413 and b"2,000 MB" in answer.content
