"""A real site in processes of its own: gunicorn, Celery workers, and their database and broker."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
import uuid
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).parent.parent
PASSWORD = "a long test phrase"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.1)
    return value


def new_postgres_database(server_url):
    import psycopg2

    name = f"site_{uuid.uuid4().hex}"
    with contextlib.closing(psycopg2.connect(server_url)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
    return urlsplit(server_url)._replace(path=name).geturl()


class Site:
    """Uses PostgreSQL and Redis when TEST_DATABASE_URL and TEST_BROKER_URL name servers, and SQLite otherwise."""

    def __init__(self, home, **environment):
        self.home, self.port = Path(home), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.home.mkdir(parents=True, exist_ok=True)
        self.log = self.home.with_suffix(".log")
        self.processes = []
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("DJANGO_", "DATABASE_"))}
        self.env = inherited | {"REJOINDER_HOME": str(self.home), "REJOINDER_URL": self.url, "OMP_NUM_THREADS": "1"}
        if "DATABASE_URL" not in environment and (server := os.environ.get("TEST_DATABASE_URL")):
            self.env["DATABASE_URL"] = new_postgres_database(server)
        if broker := os.environ.get("TEST_BROKER_URL"):
            self.env["CELERY_BROKER_URL"] = f"{broker}/{int(os.environ.get('PYTEST_XDIST_WORKER', 'gw0')[2:])}"
        self.env |= environment

    def _command_line(self, arguments):
        return [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]

    def run(self, *arguments, check=True):
        """`rejoinder ARGUMENTS`, to its end."""
        done = subprocess.run(self._command_line(arguments), env=self.env, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def python(self, code):
        """What the code prints when it runs inside this site."""
        return self.run("shell", "--verbosity=0", "--command", code).stdout

    def ratings(self, study):
        return [json.loads(line) for line in self.run("export", study, "ratings", "--format=jsonl").stdout.splitlines()]

    def spawn(self, *arguments):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                self._command_line(arguments), env=self.env, stdout=log, stderr=log, start_new_session=True
            )
        self.processes.append(process)
        return process

    def healthy(self):
        try:
            return urllib.request.urlopen(f"{self.url}/healthz", timeout=30).status == 200
        except OSError:
            return False

    def serve(self, *options):
        """Starts `rejoinder serve`; pass "--no-worker" unless the test generates."""
        process = self.spawn("serve", "--port", self.port, *options)
        wait_for(lambda: process.poll() is not None or self.healthy())
        assert process.poll() is None, self.log.read_text()
        return process

    def sign_in(self, page, name="admin"):
        """Makes the account, and takes the browser through its sign-in link."""
        page.goto(self.json("add_user", name, *(["--admin"] if name == "admin" else []))["link"])
        for field in page.locator("input[type=password]").all():
            field.fill(PASSWORD)
        page.get_by_role("button", name="Save and sign in").click()
        page.wait_for_url(f"{self.url}/")

    def kill(self, process):
        """kill -9, with its children."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def stop(self):
        for process in self.processes:
            self.kill(process)
