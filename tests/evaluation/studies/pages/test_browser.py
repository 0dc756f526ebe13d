"""A newcomer's way from a job to a running study, in Chromium, with each page checked for access and for width."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

pytestmark = pytest.mark.slow
RATE = """
from evaluation.models import Annotator
from tests.evaluation.studies.work import rate
rate(Annotator.objects.filter(study__name="pilot", study__owner__isnull=False).first(), seconds=0.5)
"""


def test_a_study_is_designed_launched_and_watched_on_a_phone_in_the_dark(site, page):
    def check():
        results = Axe().run(page)
        assert not results.violations_count, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    def press(name, role="button"):
        with page.expect_navigation():
            page.get_by_role(role, name=name, exact=True).first.click()
        check()

    site.study(contexts=6)
    site.serve("--no-worker")
    site.sign_in(page)
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    press("Studies", "link")
    press("New study", "link")
    press("Create draft")
    page.get_by_label("Degraded controls").fill("3")
    press("Add a practice item")
    for label, text in [("Dialogue", "Tea?"), ("Response", "Purple."), ("Feedback", "It is no answer.")]:
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("Coherence to").select_option("2")
    press("Save")
    page.get_by_label("Ratings per response").fill("2")
    press("Save and check")
    press("Launch study")
    expect(page.get_by_role("button", name="Revoke")).to_have_count(2)

    site.python(RATE)
    press("Monitor", "link")
    expect(page.get_by_text("Implausibly fast")).to_be_visible()
    press("A001", "link")
    page.get_by_label("Reason").fill("too fast")
    press("Exclude A001")
    press("Design", "link")
    press("Settings", "link")
    assert {row["reason"] for row in site.ratings("id:2")} == {"excluded", "check", "practice"}
