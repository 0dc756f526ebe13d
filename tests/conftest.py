import re
import shutil

import pytest

from tests.sites import ROOT, Site


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption("--database-only", action="store_true", help="leave out the tests that touch no database")
    parser.addoption("--may-skip", metavar="PATTERN", help="fail each test that skips for any other reason")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--database-only"):
        databases = {"db", "transactional_db", "site"}
        items[:] = [item for item in items if item.get_closest_marker("django_db") or databases & {*item.fixturenames}]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # Tests of bad input log lone surrogates, which xdist cannot send.
    report.sections = [(name, text.encode(errors="backslashreplace").decode()) for name, text in report.sections]
    allowed = item.config.getoption("--may-skip")
    if allowed and report.skipped and not re.search(allowed, str(report.longrepr[-1])):
        report.outcome, report.longrepr = "failed", f"This test may not skip here. {report.longrepr[-1]}"
    return report


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("slow: `make test SLOW=1` runs it")


@pytest.fixture(scope="session")
def real_data():
    """Public corpora, responses and ratings, which their licences keep out of the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs real data in ../shared/data")
    return folder


@pytest.fixture
def researcher(django_user_model):
    return django_user_model.objects.create_user("researcher")


@pytest.fixture
def outsider(django_user_model):
    """A researcher with whom nothing is shared."""
    return django_user_model.objects.create_user("outsider")


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path / "home")
    yield site
    site.stop()


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(60_000)
        yield context.new_page()
