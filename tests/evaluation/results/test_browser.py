import zipfile

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_a_slow_download_says_that_it_has_begun_and_arrives(site, page):
    site.study()
    site.serve("--no-worker")
    site.sign_in(page)
    page.goto(f"{site.url}/studies/1/results/")
    status = page.locator("#export").get_by_role("status")
    expect(status).to_be_empty()
    for link, file in (("Archive", "The archive"), ("Ratings as Excel", "The Excel file")):
        with page.expect_download() as download:
            page.get_by_role("link", name=link).click()
        expect(status).to_contain_text(f"{file} will appear")
        assert zipfile.is_zipfile(download.value.path())


def test_a_results_page_that_does_not_come_at_once_shows_a_clock(site, page):
    page.route("**/results/", lambda route: route.fulfill(status=204))  # the old page stays, as while one loads
    site.study()
    site.serve("--no-worker")
    site.sign_in(page)
    expect(page.get_by_role("timer")).to_be_hidden()
    page.get_by_role("link", name="Results", exact=True).first.click(no_wait_after=True)
    expect(page.get_by_role("timer")).to_contain_text("Working:", timeout=60_000)
    page.keyboard.press("Escape")
    expect(page.get_by_role("timer")).to_be_hidden()
