"""Chromium against gunicorn. What each test enters is compared with the export."""

import itertools
import json
import os
import signal
import uuid

import pytest
import tomli_w
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.annotator import check_export
from tests.evaluation.rating.people import PRACTICE
from tests.sites import Site, wait_for

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)
CRITERIA = ("Fluency", "Coherence", "Informativeness")
TURNS = [
    "Have you booked the train for Friday yet, or should I do it on my way home from the office tonight?",
    "Not yet. I was waiting to hear whether Sam is coming with us.",
    "He called this morning. He can come, but not before six.",
    "Then we will miss the direct one.",
    "Is there anything later that still gets us in before midnight?",
]
REPLIES = [
    "There is one at half past seven, but we would have to change once and wait for twenty minutes.",
    "I do not know.",
    "Yes, there is a later train.",
    "My sister has a red bicycle.",
]
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("rating") / "home")
    site.server = site.serve("--no-worker")
    yield site
    site.stop()


@pytest.fixture
def new_page(browser):
    contexts = []

    def new_page(**options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options))
        contexts[-1].set_default_timeout(60_000)
        return contexts[-1].new_page()

    yield new_page
    for context in contexts:
        context.close()


class Sitting:
    """A new study, and a record of what its first annotator enters."""

    def __init__(self, site, contexts=2, turns=TURNS, replies=REPLIES, annotators=1, **design):
        self.site, self.name, self.entered = site, uuid.uuid4().hex, {}
        responses, study_file = site.home / "responses.json", site.home / "study.toml"
        records = [
            {"context_id": f"c{n}", "context": turns, "system": f"s{s}", "response": text and f"{text} ({n})"}
            for n in range(contexts)
            for s, text in enumerate(replies)
        ]
        responses.write_text(json.dumps(records))
        study_file.write_text(tomli_w.dumps({"surface": "keep", "ratings_per_response": 1, **design}))
        options = ["--responses", responses, "--design", study_file, "--annotators", annotators]
        self.links = site.json("create_study", self.name, *options)["links"]

    def start(self, page):
        page.goto(self.links[0])
        page.get_by_role("button", name="Start").press("Enter")
        page.wait_for_selector("#rating")
        page.wait_for_load_state()

    def note(self, page, scores):
        """`scores` are meant for the questions on the screen, in reading order."""
        shown = page.locator(".turn p").all()
        texts = ["" if text.get_attribute("class") == "empty" else text.text_content() for text in shown]
        first = int(page.locator(".turn h2").first.text_content().lower().partition("response ")[2].split()[0])
        for ((position, text), criterion), score in zip(
            itertools.product(enumerate(texts, first), CRITERIA), scores, strict=True
        ):
            self.entered["A001", position, text, criterion] = int(score)

    def type(self, page, scores):
        expect(page.locator(".scale :focus")).to_have_count(1)
        self.note(page, scores)
        page.keyboard.type(scores)

    def point(self, page, scores, how):
        self.note(page, scores)
        for scale, score in zip(page.locator(".scale").all(), scores, strict=True):
            getattr(scale.get_by_role("radio", name=score), how)()

    def check_export(self):
        rows = self.site.ratings(self.name)
        check_export([(*question, score) for question, score in self.entered.items()], rows)
        return rows


def reaches(page, heading):
    expect(page.locator("h1")).to_contain_text(heading)


def one_dialogue_rated(site, page, keys):
    sitting = Sitting(site, replies=REPLIES[: len(keys) // len(CRITERIA)])
    sitting.start(page)
    sitting.type(page, keys)
    page.keyboard.press("Enter")
    reaches(page, "Dialogue 2")
    return sitting


def chosen(page):
    return "".join(radio.get_attribute("value") for radio in page.locator(":checked").all())


def test_four_responses_fit_a_laptop_screen_and_take_thirteen_keys(site, page):
    complaints = []  # the content policy's among them
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    sitting = Sitting(site)
    sitting.start(page)
    for scores, heading in (("123451234512", "Dialogue 2"), ("543215432154", "You are done")):
        assert page.evaluate("document.documentElement.scrollHeight") <= 768
        sitting.type(page, scores)
        page.keyboard.press("Enter")
        reaches(page, heading)
    assert all(row["counted"] for row in sitting.check_export())
    assert complaints == []


def test_arrows_correct_a_slip_and_no_stray_key_scores_or_saves(site, page):
    sitting = Sitting(site, contexts=1, replies=REPLIES[:2], layout="single")
    sitting.start(page)
    expect(page.locator(".scale :focus")).to_have_count(1)
    for key in ("9", "5", "Enter", "ArrowUp", "ArrowRight", "ArrowDown", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    page.locator(".scale :focus").dispatch_event("keydown", {"key": "?", "code": "Digit7"})  # a Russian keyboard
    expect(page.get_by_role("dialog", name="Guidelines")).to_be_visible()
    for key in ("4", "Escape", "ArrowDown", "3", "1"):
        page.keyboard.press(key)
    sitting.note(page, "523")
    page.get_by_label("Comment").press_sequentially("2 b?\n")
    expect(page.locator(".turn h2")).to_have_text("Same dialogue, response 2 of 2")
    assert chosen(page) == ""
    page.mouse.click(5, 765)  # on nothing: the keys still work
    sitting.note(page, "414")
    page.keyboard.type("414\n")
    reaches(page, "You are done")
    assert {row["comment"] for row in sitting.check_export()} == {"2 b?"}


def test_an_earlier_screen_can_be_revised_without_losing_the_one_in_hand(site, page):
    sitting = one_dialogue_rated(site, page, "111222")
    sitting.note(page, "345345")
    page.keyboard.type("345b")
    reaches(page, "Dialogue 1")
    assert chosen(page) == "111222"
    sitting.note(page, "151222")
    page.keyboard.press("ArrowDown")
    page.keyboard.type("5\n")
    reaches(page, "Dialogue 2")
    page.reload()
    expect(page.locator(":checked")).to_have_count(3)
    page.keyboard.type("345\n")
    reaches(page, "You are done")
    assert [(row["score"], row["revised_from"]) for row in sitting.check_export() if row["revised_from"]] == [(5, "1")]


def test_a_change_that_was_left_unsaved_does_not_come_back_as_if_it_were_saved(site, page):
    sitting = one_dialogue_rated(site, page, "111")
    page.keyboard.type("b")
    reaches(page, "Dialogue 1")
    page.keyboard.type("5")
    assert chosen(page) == "511"
    page.get_by_role("link", name="return to where you were").click()
    reaches(page, "Dialogue 2")
    expect(page.locator(".scale :focus")).to_have_count(1)
    page.keyboard.type("b")
    reaches(page, "Dialogue 1")
    assert chosen(page) == "111"
    sitting.check_export()


def test_skipping_leaves_no_choice_comment_or_reason_on_the_next_screen(site, page):
    sitting = Sitting(site, contexts=3, replies=REPLIES[:2])
    sitting.start(page)
    for left in (2, 1):
        expect(page.locator(".scale :focus")).to_have_count(1)
        page.keyboard.type("55")
        page.get_by_label("Comment").fill("Left behind")
        page.get_by_role("button", name="Skip").click()
        if left == 2:
            page.get_by_label("Another reason").press_sequentially("My 2 reasons\n")
        else:
            expect(page.get_by_label("Another reason")).to_be_empty()
            page.get_by_role("button", name="The text looks broken").click()
        reaches(page, f"Dialogue 1 of {left}")
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert (chosen(page), page.get_by_label("Comment").input_value()) == ("", "")
    sitting.type(page, "123451")
    page.keyboard.press("Enter")
    reaches(page, "You are done")
    assert {row["comment"] for row in sitting.check_export()} == {""}
    reasons = f"Assignment.objects.filter(study__name={sitting.name!r}, retired='skipped').order_by('step')"
    assert site.python(f"print(*(row.skip_reason for row in {reasons}))") == "My 2 reasons The text looks broken\n"


def test_a_phone_shows_awkward_text_exactly_and_never_scrolls_sideways(site, new_page):
    turns = ["<script>alert(1)</script> &amp; {{ x }}", "one\n  two", *TURNS * 3, "مرحبا، كيف حالك؟"]
    replies = ["", "<b>bold</b>\n\n**next**", "w" * 200, "שלום, מה שלומך?"]
    sitting, page = Sitting(site, contexts=1, turns=turns, replies=replies), new_page(**PHONE)
    sitting.start(page)
    assert page.locator(".chat li").all_inner_texts() == turns
    assert {*page.locator(".turn p").all_inner_texts()} == {
        "This response is empty",
        *(f"{r} (0)" for r in replies[1:]),
    }
    expect(page.locator(".chat li").last).to_have_css("direction", "rtl")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    sitting.point(page, "123451234512", "tap")
    expect(page.locator(".chat li").last).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Save and next").tap()
    reaches(page, "You are done")
    sitting.check_export()


def test_after_a_long_dialogue_the_keys_keep_each_response_in_view_below_the_last_turn(site, page):
    def read_to_the_end():
        expect(page.locator("#stage")).to_be_focused()
        page.evaluate("addEventListener('scrollend', () => (window.scrolled = true))")
        page.keyboard.press("ArrowDown")
        page.wait_for_function("() => window.scrolled")  # or the animation would go on under the next step
        expect(page.locator("#stage")).to_be_focused()
        page.keyboard.type("5")  # only brings the first response into view
        expect(page.locator(".scale :focus")).to_be_in_viewport()

    sitting = Sitting(site, contexts=1, turns=TURNS * 4, replies=[text * 3 for text in REPLIES])
    sitting.start(page)
    read_to_the_end()
    assert chosen(page) == ""
    sitting.note(page, "123" * 4)
    for response in page.locator(".turn p").all():
        page.keyboard.type("12")
        last, box = page.locator(".chat li").last.bounding_box(), response.bounding_box()
        assert 0 < last["y"] < last["y"] + last["height"] < box["y"]
        assert box["y"] + box["height"] < page.locator(".foot").bounding_box()["y"]
        page.keyboard.type("3")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Review your answers").click()
    reaches(page, "Dialogue 1")
    read_to_the_end()
    assert chosen(page) == "123" * 4
    sitting.check_export()


def test_rating_revising_and_skipping_work_without_javascript(site, new_page):
    sitting, page = Sitting(site, replies=REPLIES[:2]), new_page(java_script_enabled=False)
    sitting.start(page)
    sitting.point(page, "123451", "click")
    page.get_by_role("button", name="Save and next").click()
    reaches(page, "Dialogue 2")
    page.get_by_role("link", name="Back").click()
    reaches(page, "Dialogue 1")
    sitting.point(page, "523451", "click")
    page.get_by_role("button", name="Save changes").click()
    page.get_by_role("button", name="Skip").click()
    page.get_by_role("button", name="The text looks broken").click()
    reaches(page, "You are done")
    sitting.check_export()


@pytest.mark.parametrize("device", [{}, {**PHONE, "color_scheme": "dark"}], ids=["light laptop", "dark phone"])
def test_axe_finds_no_violation_on_any_kind_of_page(site, new_page, device):
    def audit(page):
        results = Axe().run(page, options={"rules": {"target-size": {"enabled": True}}})
        assert results.violations_count == 0, results.generate_report()

    design = {"practice": [PRACTICE], "consent": "May we?", "completion_url": "https://panel.example/done"}
    sitting, page = Sitting(site, contexts=1, replies=["", REPLIES[0]], **design), new_page(**device)
    page.goto(sitting.links[0])
    audit(page)
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Start").click()
    sitting.type(page, "543")
    page.keyboard.press("Enter")
    expect(page.get_by_text(PRACTICE["feedback"])).to_be_visible()
    audit(page)
    page.keyboard.press("Enter")
    reaches(page, "Dialogue 1")
    audit(page)
    for sheet in ("Guidelines", "Skip"):
        page.get_by_role("button", name=sheet).click()
        audit(page)
        page.keyboard.press("Escape")
    sitting.point(page, "123451", "click")
    page.context.set_offline(True)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
    audit(page)
    page.get_by_role("button", name="Skip").click()
    page.context.set_offline(False)
    reaches(page, "You are done")
    expect(page.get_by_role("dialog")).to_have_count(0)  # it was about the screen that has gone
    audit(page)
    sitting.check_export()


def interceptors(page, link):
    """The last one added answers. A route added to a page that is already open can miss its next request."""
    handlers = []
    page.route(link, lambda route: handlers[-1](route) if handlers else route.continue_())
    return handlers


def test_choices_outlive_a_server_that_dies_mid_submit_before_or_after_its_commit(site, page):
    def die_before_answering(route):
        handlers.clear()
        route.fetch()
        site.kill(site.server)
        route.abort()

    def is_told_and_goes_on(scores, heading):
        expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
        assert (chosen(page), page.locator(".saved:visible").count()) == (scores, 0)
        site.server = site.serve("--no-worker")
        reaches(page, heading)
        expect(page.get_by_role("alert")).to_be_hidden()

    sitting = Sitting(site, replies=REPLIES[:2])
    handlers = interceptors(page, sitting.links[0])
    sitting.start(page)
    sitting.type(page, "123451")
    os.killpg(site.server.pid, signal.SIGSTOP)
    with page.expect_request(sitting.links[0]):
        page.keyboard.press("Enter")
    site.kill(site.server)
    is_told_and_goes_on("123451", "Dialogue 2")
    sitting.type(page, "543215")
    handlers.append(die_before_answering)
    page.keyboard.press("Enter")
    is_told_and_goes_on("543215", "You are done")
    assert not any(row["revised_from"] for row in sitting.check_export())


@pytest.mark.parametrize("seat_lost", [False, True])
def test_a_submit_that_a_wifi_portal_swallowed_is_sent_when_the_link_is_next_opened(site, page, seat_lost):
    sitting = Sitting(site, contexts=1, replies=REPLIES[:2], annotators=2)
    handlers = interceptors(page, sitting.links[0])
    sitting.start(page)
    sitting.type(page, "123451")
    handlers.append(lambda route: route.fulfill(status=200, body="<h1>Welcome to the hotel</h1>"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
    page, closed = page.context.new_page(), page
    closed.close()
    if seat_lost:
        site.python("Assignment.objects.exclude(expires_at=None).update(expires_at='2000-01-01T00:00Z')")
        page.request.post(sitting.links[1], form={"start": "1"})
    page.goto(sitting.links[0])
    wait_for(lambda: page.evaluate("localStorage.length") == 0)
    assert {row["reason"] for row in sitting.check_export()} == {"late" if seat_lost else ""}


def test_the_first_page_is_under_75_kb_over_the_wire_and_all_from_the_site(site, page):
    sitting, requests = Sitting(site), []
    page.request.post(sitting.links[0], form={"start": "1"})
    page.on("requestfinished", lambda request: requests.append(request))
    page.goto(sitting.links[0], wait_until="networkidle")
    sizes = [request.sizes() for request in requests]
    assert all(request.url.startswith(site.url) for request in requests)
    assert 10_000 < sum(size["responseBodySize"] + size["responseHeadersSize"] for size in sizes) < 75_000
