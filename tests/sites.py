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

import psycopg2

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


def family(process):
    """The command line of each living process in its group, by pid."""
    members = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if os.getpgid(int(folder.name)) == process.pid and (line := (folder / "cmdline").read_text()):
                members[int(folder.name)] = line
        except OSError:
            continue
    return members


def execute_on_postgres(url, *statements):
    with contextlib.closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        for statement in statements:
            connection.cursor().execute(statement)


def new_postgres_database(server_url):
    name = f"site_{uuid.uuid4().hex}"
    execute_on_postgres(server_url, f"CREATE DATABASE {name}")
    return urlsplit(server_url)._replace(path=name).geturl()


class Site:
    """Uses PostgreSQL and Redis when TEST_DATABASE_URL and TEST_BROKER_URL name servers, and SQLite otherwise."""

    def __init__(self, home, program=(sys.executable, ROOT / "manage.py"), **environment):
        self.home, self.port, self.program = Path(home), free_port(), program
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

    def start(self, *arguments, **streams):
        command = [*self.program, *map(str, arguments)]
        process = subprocess.Popen(command, env=self.env, text=True, start_new_session=True, **streams)
        self.processes.append(process)
        return process

    def run(self, *arguments, check=True):
        """`rejoinder ARGUMENTS`, to its end."""
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        stdout, stderr = process.communicate()
        self.processes.remove(process)
        assert not check or process.returncode == 0, stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def python(self, code):
        """What the code prints when it runs inside this site."""
        return self.run("shell", "--verbosity=0", "--command", code).stdout

    def ratings(self, study):
        return [json.loads(line) for line in self.run("export", study, "ratings", "--format=jsonl").stdout.splitlines()]

    def spawn(self, *arguments):
        with self.log.open("a") as log:
            return self.start(*arguments, stdout=log, stderr=log)

    def responses_file(self, contexts):
        rows = (
            f"c{n},Where is box {n}?,system {s},Reply {s} about box {n}.\n" for n in range(contexts) for s in (1, 2)
        )
        path = self.home.with_suffix(".csv")
        path.write_text("context_id,context,system,response\n" + "".join(rows))
        return path

    def study(self, contexts=5, annotators=1):
        """Launches "pilot", in which everybody rates two systems' responses to every context."""
        file = self.responses_file(contexts)
        return self.json("create_study", "pilot", "--responses", file, "--annotators", annotators)

    def healthy(self):
        try:
            return urllib.request.urlopen(f"{self.url}/healthz", timeout=30).status == 200
        except OSError:
            return False

    def serve(self, *options):
        """Starts `rejoinder serve`; pass "--no-worker" unless the test generates."""
        process = self.spawn("serve", "--port", self.port, *options)
        wait_for(lambda: process.poll() is not None or self.healthy(), seconds=300)
        assert process.poll() is None, self.log.read_text()
        return process

    def sign_in(self, page, name="admin"):
        """Makes the account, and takes the browser through its sign-in link."""
        page.goto(self.json("add_user", name, *(["--admin"] if name == "admin" else []))["link"])
        for field in page.locator("input[type=password]").all():
            field.fill(PASSWORD)
        page.get_by_role("button", name="Save and sign in").click()
        page.wait_for_url(lambda url: urlsplit(url).path == "/")

    def kill(self, process):
        """kill -9, with its children."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def stop(self):
        for process in self.processes:
            self.kill(process)
