import json
import os
import signal
import socket
import urllib.request
from pathlib import Path

import pytest

from tests.sites import family, wait_for

pytestmark = pytest.mark.slow


def workers(process):
    return [pid for pid, line in family(process).items() if "celery" in line]


def test_serve_listens_on_loopback_revives_its_worker_and_leaves_nothing_after_ctrl_c(site):
    process = site.serve()
    assert f"{site.url}/welcome/" in site.log.read_text()
    with socket.socket() as probe:
        probe.bind(("127.0.0.2", site.port))  # would be taken if the server listened on every interface
    [worker] = workers(process)
    os.kill(worker, signal.SIGKILL)
    wait_for(lambda: set(workers(process)) - {worker})
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(30) == 0
    wait_for(lambda: not family(process), seconds=10)


def test_no_web_process_loads_torch(site):
    study = site.study()["id"]
    token = site.json("add_user", "admin", "--admin", "--token")["token"]
    process = site.serve("--no-worker")
    for path in ("systems/", "jobs/1/", f"studies/{study}/results/", "schema/?format=json"):
        request = urllib.request.Request(f"{site.url}/api/{path}", headers={"Authorization": f"Token {token}"})
        assert urllib.request.urlopen(request).read()
    libraries = [Path(f"/proc/{pid}/maps").read_text() for pid in family(process)]
    assert any("numpy" in loaded for loaded in libraries)
    assert not any("libtorch" in loaded for loaded in libraries)


def test_links_lead_to_the_port_that_was_last_served(site):
    del site.env["REJOINDER_URL"]
    site.serve("--no-worker")
    assert json.loads(site.run("add_user", "ada", "--json").stdout)["link"].startswith(site.url)


def test_a_taken_port_is_refused_in_one_line(site):
    with socket.create_server(("127.0.0.1", site.port)):
        refused = site.run("serve", "--port", site.port, check=False)
    assert refused.returncode == 1 and "--port" in refused.stderr and refused.stderr.count("\n") == 1


def test_a_public_address_with_a_path_is_refused(site):
    site.env["REJOINDER_URL"] = "https://rate.example.org/study"
    refused = site.run("add_user", "ada", check=False)
    assert refused.returncode == 1 and "REJOINDER_URL" in refused.stderr and "Traceback" not in refused.stderr


def test_a_worker_for_a_queue_that_does_not_exist_is_refused(site):
    refused = site.run("worker", "--queues", "default,gpus", check=False)
    assert refused.returncode == 1 and "'gpus'" in refused.stderr
