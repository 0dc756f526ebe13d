import hashlib
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.core.management import call_command

from csrr_model.errors import Refusal
from generation import downloads
from generation.downloads import Download, download_corpus, fetch

CONTENT = b"a 1 0\nb 0 2\n"
CHECKSUM = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(404 if self.path == "/gone" else 200)
        self.send_header("Content-Length", len(CONTENT))
        self.end_headers()
        self.wfile.write({"/cut": CONTENT[:5], "/changed": CONTENT.upper()}.get(self.path, CONTENT))

    def log_message(self, *args):
        pass


@pytest.fixture
def publisher(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_corpus_is_fetched_once_and_again_if_the_copy_is_damaged(publisher, tmp_path, monkeypatch):
    monkeypatch.setitem(downloads.CORPORA, "cornell", Download(f"{publisher.url}/corpus.zip", CHECKSUM))
    path = download_corpus("cornell", tmp_path / "downloads")
    assert download_corpus("cornell", tmp_path / "downloads") == path
    assert (path.read_bytes(), publisher.asked) == (CONTENT, ["/corpus.zip"])
    path.write_bytes(b"damaged")
    assert download_corpus("cornell", tmp_path / "downloads").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("name", "message"), [("changed", "wrong checksum"), ("gone", "answered 404"), ("cut", "the connection failed")]
)
def test_a_failed_download_says_why_and_leaves_no_file(publisher, tmp_path, name, message):
    with pytest.raises(Refusal, match=f"{message}.*give its path"):
        fetch(Download(f"{publisher.url}/{name}", CHECKSUM), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_corpus_without_a_publisher_must_be_given_by_path(tmp_path):
    with pytest.raises(Refusal, match="For 'dailydialog', give the path"):
        download_corpus("dailydialog", tmp_path)


def test_one_command_downloads_and_imports_google_news(db, publisher, settings, tmp_path, monkeypatch):
    settings.HOME, out = tmp_path, io.StringIO()
    checksum = f"md5:{hashlib.md5(CONTENT).hexdigest()}"
    monkeypatch.setattr(downloads, "GOOGLE_NEWS", Download(f"{publisher.url}/news", checksum))
    call_command("import_vectors", "google-news", "--json", stdout=out)
    assert json.loads(out.getvalue())["vectors"].startswith("news(2x2,")
