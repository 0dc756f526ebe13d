"""From an empty site to the exported table, against gunicorn and a real worker."""

import csv
import json
import re
import subprocess
import sys
from collections import Counter

import pytest

from benchmarks.annotator import Rater, check_export
from csrr_model.config import LABELS
from csrr_model.corpora import read_corpus
from csrr_model.training import train
from tests.sites import ROOT, wait_for

pytestmark = pytest.mark.slow
CORPUS = ROOT / "annotation_site" / "demo" / "dialogues.jsonl"
CRITERIA = ["Fluency", "Coherence", "Informativeness"]
AUTOMATIC = ["Average", "Extrema", "Greedy", "Dist-1", "Dist-2"]


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoint")
    train("csrr", read_corpus(CORPUS), folder, "demo", 0, {"steps": 30}, quiet=True)
    return folder


def press(page, name):
    page.get_by_role("main").get_by_role("button", name=name).or_(
        page.get_by_role("main").get_by_role("link", name=name)
    ).first.click()


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("link", name=label, exact=True).first.click()
    return started.value.path().read_text(encoding="utf-8-sig")


def generate_in_browser(page, corpus, models, contexts):
    """`models` maps a tab of "Add a model" to what its first field takes."""
    press(page, "Upload a corpus")
    page.get_by_label("File").set_input_files(corpus)
    press(page, "Preview")
    press(page, "Import")
    page.get_by_role("link", name="Generate responses").wait_for()
    for tab, source in models.items():
        page.get_by_role("link", name="Systems", exact=True).click()
        press(page, "Add a model")
        press(page, tab)
        page.locator("form.card input[type=text]").first.fill(str(source))
        page.get_by_label("Name").fill(f"My {tab}")
        press(page, re.compile("^Add$"))
        page.get_by_role("heading", name=f"My {tab}").wait_for()
    page.get_by_role("link", name="Rejoinder").click()
    press(page, "Queue a job")
    for name in [*(f"My {tab}" for tab in models), "retrieval"]:
        page.get_by_role("checkbox", name=name).check()
    page.get_by_label("Contexts").fill(str(contexts))
    press(page, "Queue the job")
    page.get_by_role("link", name="Make a study").wait_for(timeout=600_000)


def launch_in_browser(page, contexts):
    """Adds a file of outputs and the reference to the job on the page, and returns an annotator's link."""
    press(page, "Add a file of outputs")
    lines = "".join(f"Line number {number}.\n" for number in range(contexts)).encode()
    page.get_by_label("File", exact=True).set_input_files({"name": "Mine.txt", "mimeType": "", "buffer": lines})
    press(page, "Preview")
    press(page, "Add to the job")
    press(page, "Add the human reference")
    for button in ("Make a study", "Create draft", "Save and check", "Launch study"):
        press(page, button)
    return page.locator("a.address").first.get_attribute("href")


def rate_in_browser(browser, link, screens):
    """Gives each response three scores that follow from its length, and returns them by the text shown."""
    given = Counter()
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(link)
        page.get_by_role("button", name="Start").click()
        for _ in range(screens):
            screen = page.locator("#rating [name=screen]").first.input_value()
            page.locator("#stage:focus-within").wait_for()  # the keys work from here on
            page.locator("#rating .scale input").first.focus()  # under a long dialogue, a first digit only scrolls
            for text in page.locator("#rating .turn h2 + p").all():
                shown = "" if text.get_attribute("class") == "empty" else text.text_content()
                for number, criterion in enumerate(CRITERIA):
                    score = (len(shown) + number) % 5 + 1
                    page.keyboard.press(str(score))
                    given[shown, criterion, score] += 1
            page.keyboard.press("Enter")
            page.locator(f"#rating [value='{screen}']").first.wait_for(state="detached")
    return given


def test_a_researcher_goes_from_a_corpus_to_the_table_in_the_browser(site, page, browser, checkpoint):
    site.serve()
    site.sign_in(page)
    generate_in_browser(page, CORPUS, {"Checkpoint": checkpoint}, contexts=4)
    given = rate_in_browser(browser, launch_in_browser(page, contexts=4), screens=4)

    press(page, "Results")
    ratings = [json.loads(line) for line in download(page, "Ratings as JSON Lines").splitlines()]
    assert len(ratings) == 4 * 4 * 3
    assert {(row["shown"], row["criterion"], row["score"]) for row in ratings} == set(given)
    table = {row["system"]: row for row in csv.DictReader(download(page, "Table as CSV").splitlines())}
    assert sorted(table) == ["Human reference", "Mine", "My Checkpoint", "TF-IDF retrieval"]
    length = len("Line number 0.")
    assert [float(table["Mine"][name]) for name in CRITERIA] == [(length + number) % 5 + 1 for number in range(3)]
    assert "Traceback" not in site.log.read_text()


def test_the_script_in_the_docs_does_the_same_through_the_api(site, checkpoint, tmp_path):
    script = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(), re.DOTALL)[1]
    script, downloads = re.subn(r".*HuggingFaceTB.*\n", "", script)
    assert downloads == 1
    token = site.json("add_user", "admin", "--admin", "--token")["token"]
    site.serve()
    command, environment = [sys.executable, "-uc", script, CORPUS, checkpoint], site.env | {"REJOINDER_TOKEN": token}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, cwd=tmp_path, **pipes) as run:
        rater = Rater(run.stdout.readline().strip(), "A001")
        rater.open()
        while rater.rate():
            pass
        run.communicate("\n")
    assert run.returncode == 0
    ratings = [json.loads(line) for line in (tmp_path / "ratings.jsonl").read_text().splitlines()]
    assert len(ratings) == 20 * 4 * 3
    check_export(rater.acknowledged, ratings)
    assert "Echo" in (tmp_path / "table.csv").read_text()


def test_reproduce_goes_on_after_a_kill_and_ends_in_the_papers_table(site, tmp_path):
    words = sorted(set(re.findall(r"[a-z]+", CORPUS.read_text().lower())))
    (tmp_path / "glove.txt").write_text(
        "".join(f"{word} {len(word)} {n % 7} {n % 3}\n" for n, word in enumerate(words))
    )
    command = ["reproduce", "cornell", "--source", CORPUS, "--preset=demo", "--set=steps=20", "--name=paper"]
    command += ["--vectors", tmp_path / "glove.txt"]
    first = site.spawn(*command)
    wait_for(lambda: first.poll() is not None or "3 of 4" in site.log.read_text())
    site.kill(first)
    finished = site.home / "checkpoints" / "paper-hred"
    written = {file: file.stat().st_mtime_ns for file in finished.glob("*.safetensors")}

    links = site.json(*command)["links"]
    assert written and {file: file.stat().st_mtime_ns for file in finished.glob("*.safetensors")} == written
    assert len(links) == 7 and site.json(*command)["links"] == links
    site.serve("--no-worker")
    rater = Rater(links[0], "A001")
    rater.open()
    assert rater.rate() and rater.rate()
    table = list(
        csv.DictReader(site.run("export", "paper", "table", "--format=csv").stdout.lstrip("\ufeff").splitlines())
    )
    assert sorted(row["system"] for row in table) == sorted(LABELS.values())
    assert all(0 <= float(row[name]) <= 5 for row in table for name in AUTOMATIC + CRITERIA)
