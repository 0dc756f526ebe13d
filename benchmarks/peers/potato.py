"""Potato: one server for each study, which reads its items as it starts."""

import json
import re
import secrets
from collections.abc import Iterator
from html import escape
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.annotator import Session
from benchmarks.peers.tool import Annotator, Peer, Rating, Scores, serve, sign_in
from benchmarks.peers.work import CRITERIA, Work

INSTANCE = re.compile(r'id="instance_id"[^>]* value="(\d+)"')
SECRET = secrets.token_hex()


class PotatoAnnotator(Annotator):
    def __init__(self, url: str, responses: list[str], number: int) -> None:
        super().__init__(Session(url), number)
        self.responses = responses
        self.session.post_form("/register", {"email": self.name, "pass": SECRET})
        self.session.headers["X-Potato-Navigation"] = "1"
        self._load()

    def _load(self) -> None:
        self.instance = next(iter(INSTANCE.findall(self.session.get("/annotate"))), None)

    def response(self) -> str | None:
        return self.instance and self.responses[int(self.instance)]

    def save_and_next(self, scores: Scores) -> None:
        labels = {f"{criterion}:{score}": str(score) for criterion, score in scores.items()}
        update: dict[str, object] = {"instance_id": self.instance, "annotations": labels, "span_annotations": []}
        self.session.post_json("/updateinstance", update)
        self.session.send_json("/annotate", json.dumps({"action": "next_instance", "instance_id": self.instance}))
        self._load()


class Potato(Peer):
    name = "Potato"
    requirement = "potato-annotation==2.12.1"
    response_selector = "#text-content b"
    submit_selector = "#next-btn"

    def write(self, work: Work) -> None:
        home = self.site(work.name, self.programs / "potato").home
        texts = (f"{'<br>'.join(map(escape, row.context))}<br><b>{escape(row.response)}</b>" for row in work)
        items = (json.dumps({"id": str(number), "text": text}) + "\n" for number, text in enumerate(texts))
        (home / "items.jsonl").write_text("".join(items))
        scale = {"annotation_type": "likert", "size": 5, "min_label": "Worst", "max_label": "Best"}
        config = {
            "annotation_task_name": work.name,
            "task_dir": ".",
            "output_annotation_dir": "output",
            "data_files": ["items.jsonl"],
            "item_properties": {"id_key": "id", "text_key": "text"},
            "num_annotators_per_item": work.ratings_per_response,
            "admin_api_key": SECRET,
            "annotation_schemes": [{"name": name, "description": name, **scale} for name in CRITERIA],
        }
        (home / "config.yaml").write_text(json.dumps(config))

    def launch(self, work: Work) -> None:
        site = self.sites[work.name]
        serve(site, "start", site.home / "config.yaml", "--host=127.0.0.1", f"--port={site.port}")

    def annotator(self, work: Work, number: int) -> Annotator:
        return PotatoAnnotator(self.sites[work.name].url, [row.response for row in work], number)

    def export(self, work: Work) -> str:
        session = Session(self.sites[work.name].url)
        session.headers["X-API-Key"] = SECRET
        return Path(session.post_json("/admin/api/export", {"format": "jsonl"})["files_written"][0]).read_text()

    def ratings(self, work: Work, export: str) -> Iterator[Rating]:
        responses = [row.response for row in work]
        for row in map(json.loads, export.splitlines()):
            for criterion, labels in row["labels"].items():
                for score in labels.values():
                    yield row["user_id"], responses[int(row["instance_id"])], criterion, int(score)

    def visit(self, work: Work, page: Page) -> None:
        url = self.sites[work.name].url
        sign_in(page, url, self.annotator(work, 0).session)
        page.goto(f"{url}/annotate")

    def enter(self, page: Page, scores: Scores) -> None:
        for criterion, score in scores.items():
            page.locator(f'form#{criterion} input[value="{score}"]').check()
