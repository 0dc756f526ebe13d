"""Throw-away PostgreSQL and Redis servers on loopback.

`python -m tests.servers COMMAND...` runs a command with both, named by TEST_DATABASE_URL and TEST_BROKER_URL.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.sites import execute_on_postgres, free_port, wait_for


def postgres_programs():
    """The folder with initdb, or None."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    return next((Path(program).parent for program in found if program), None)


class Postgres:
    def __init__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="rejoinder-postgres-")), free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)

    def _run(self, program, *arguments, check=True):
        command = [postgres_programs() / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "start", "--log", self.folder / "log", "--options", options)

    def execute(self, *statements):
        execute_on_postgres(self.url, *statements)

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate", check=False)

    def __enter__(self):
        self._run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *error):
        self.crash()
        shutil.rmtree(self.folder)


class Redis:
    """Keeps nothing on disk, so a restart also empties it."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_for(self._listening)

    def crash(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.crash()


if __name__ == "__main__":
    with Postgres() as postgres, Redis() as redis:
        environment = os.environ | {"TEST_DATABASE_URL": postgres.url, "TEST_BROKER_URL": redis.url}
        sys.exit(subprocess.run(sys.argv[1:], env=environment).returncode)
