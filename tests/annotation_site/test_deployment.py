"""The shipped nginx configuration in front of a real site, and the installed package away from the checkout."""

import json
import re
import shutil
import subprocess
import sys
import urllib.request

import pytest

from benchmarks.annotator import Rater, check_export
from tests.sites import ROOT, Site, free_port, wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def behind_tls(site, tmp_path):
    if not (nginx := shutil.which("nginx")):
        pytest.skip("needs nginx on the PATH")
    port, key, certificate = free_port(), tmp_path / "key", tmp_path / "certificate"
    openssl = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    subprocess.run([*openssl.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    server = (ROOT / "deploy" / "nginx.conf").read_text()
    for shipped, here in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/rejoinder.crt": str(certificate),
        "/etc/ssl/rejoinder.key": str(key),
        "http://127.0.0.1:8000": site.url,
    }.items():
        assert shipped in server
        server = server.replace(shipped, here)
    folders = "".join(f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http {{ {folders} {server} }}"
    (tmp_path / "nginx.conf").write_text(config)
    site.env["REJOINDER_URL"] = f"https://localhost:{port}"
    with subprocess.Popen([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as proxy:
        wait_for((tmp_path / "pid").exists)
        yield site
        proxy.terminate()


def test_behind_a_tls_proxy_the_site_is_clean_and_keeps_links_to_itself(behind_tls, browser):
    site, public = behind_tls, behind_tls.env["REJOINDER_URL"]
    assert "no issues" in site.run("check", "--deploy", "--fail-level=WARNING").stdout
    link = site.study()["links"][0]
    site.serve("--no-worker")
    with browser.new_context(ignore_https_errors=True) as context:
        page, requests, complaints = context.new_page(), [], []
        page.on("request", lambda request: requests.append((request.url, request.headers.get("referer", ""))))
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        site.sign_in(page)
        assert "max-age" in page.goto(f"{public}/api/docs/").headers["strict-transport-security"]
        page.get_by_text("/api/studies/", exact=True).first.wait_for()
        assert {cookie["secure"] for cookie in context.cookies()} == {True}

        page.goto(link)
        page.get_by_role("button", name="Start").click()
        page.locator("#rating input:focus").wait_for(state="attached")
        page.keyboard.type("543214")
        page.keyboard.press("Enter")
        wait_for(lambda: site.ratings("pilot"))
    assert sorted(row["score"] for row in site.ratings("pilot")) == [1, 2, 3, 4, 4, 5]
    assert [url for url, _ in requests if not url.startswith((f"{public}/", "data:"))] == []
    assert [url for url, referrer in requests if link.split("/")[-2] in referrer] == []
    assert complaints == []


@pytest.fixture(scope="module")
def new_environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder / "bin"


def pip(environment, *arguments):
    done = subprocess.run([environment / "pip", *arguments], cwd=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_wheel_and_the_git_url_each_run_the_demo(new_environment, tmp_path):
    pip(new_environment, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    for number, source in enumerate([*tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}"]):
        pip(new_environment, "uninstall", "--yes", "rejoinder")
        pip(new_environment, "install", "--no-compile", "--constraint", ROOT / "requirements.txt", source)
        site = Site(tmp_path / f"home{number}", program=[new_environment / "rejoinder"])
        try:
            site.serve("--demo")
            use_demo(site)
        finally:
            site.stop()
    assert number == 1


def use_demo(site):
    rater = Rater(re.search(r"Rate: +(\S+)", site.log.read_text())[1], "A001")
    rater.open()
    assets = re.findall(r'"(/static/[^"]+)"', rater.page)
    assert assets and all(urllib.request.urlopen(site.url + asset).read() for asset in assets)
    assert rater.rate()
    check_export(rater.acknowledged, site.ratings("Demo: ready to rate"))
    table = site.run("export", "Demo: simulated ratings", "table", "--format=jsonl").stdout
    assert len([json.loads(line) for line in table.splitlines()]) == 4 and "Simulated ratings" in table
    assert "Traceback" not in site.log.read_text()
