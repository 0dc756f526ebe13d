"""Pearmut: a fixed list of screens for each annotator, held in memory and written to files that are never synced."""

import json
import time
from collections.abc import Iterator
from typing import Any

from playwright.sync_api import Page

from benchmarks.annotator import Session
from benchmarks.peers.tool import Annotator, Peer, Rating, Scores, serve
from benchmarks.peers.work import CRITERIA, Work, pseudonym
from tests.sites import Site


class PearmutAnnotator(Annotator):
    def __init__(self, url: str, campaign: str, number: int) -> None:
        super().__init__(Session(url), number)
        self.who = {"campaign_id": campaign, "user_id": self.name}
        self.screen = self.session.post_json("/get-next-item", self.who)

    def response(self) -> str | None:
        return next(iter(self.screen["payload"][0]["tgt"].values())) if self.screen["status"] == "ok" else None

    def save_and_next(self, scores: Scores) -> None:
        item, now = self.screen["payload"], time.time()
        (system,) = item[0]["tgt"]
        moves = [{"action": name, "index": 0, "model": system, "value": value} for name, value in scores.items()]
        payload = {
            "annotation": [{system: {"score": None, "sliders": scores, "error_spans": [], "textfield": None}}],
            "actions": [{"time": now, **action} for action in ({"action": "load"}, *moves, {"action": "submit"})],
            "item": item,
        }
        self.session.post_json(
            "/log-response", {**self.who, "item_i": self.screen["info"]["item_i"], "payload": payload}
        )
        self.screen = self.session.post_json("/get-next-item", self.who)


class Pearmut(Peer):
    name = "Pearmut"
    requirement = "pearmut==1.1.6"
    response_selector = ".output_tgt"
    submit_selector = "#button_next"

    def write(self, work: Work) -> None:
        lists: list[list[Any]] = [[] for _ in range(work.annotators)]
        for number, row in enumerate(work):
            for seat in range(work.ratings_per_response):
                screen = [{"src": "\n".join(row.context), "tgt": {row.system: row.response}}]
                lists[(number * work.ratings_per_response + seat) % work.annotators].append(screen)
        info = {
            "assignment": "task-based",
            "protocol": "DA",
            "users": [pseudonym(number) for number in range(work.annotators)],
            "sliders": [{"name": name, "min": 1, "max": 5, "step": 1} for name in CRITERIA],
        }
        root = str(self.folder / work.name)
        site = self.site(work.name, self.programs / "pearmut", PEARMUT_ROOT=root, OTEL_SDK_DISABLED="true")
        (site.home / "campaign.json").write_text(json.dumps({"campaign_id": work.name, "info": info, "data": lists}))

    def launch(self, work: Work) -> None:
        site = self.sites[work.name]
        site.run("add", site.home / "campaign.json")

    def _serving(self, work: Work) -> Site:
        site = self.sites[work.name]
        if not site.processes:
            site.program = (self.programs / "uvicorn",)  # `pearmut run` does the same, but on every interface
            serve(site, "pearmut.app:app", "--host=127.0.0.1", f"--port={site.port}")
        return site

    def annotator(self, work: Work, number: int) -> Annotator:
        return PearmutAnnotator(self._serving(work).url, work.name, number)

    def export(self, work: Work) -> str:
        return Session(self._serving(work).url).get(f"/download-annotations?campaign_id={work.name}")

    def ratings(self, work: Work, export: str) -> Iterator[Rating]:
        for entry in json.loads(export)[work.name]:
            for system, answer in entry["annotation"][0].items():
                for criterion, score in answer["sliders"].items():
                    yield entry["user_id"], entry["item"][0]["tgt"][system], criterion, score

    def visit(self, work: Work, page: Page) -> None:
        page.goto(f"{self._serving(work).url}/annotate?campaign_id={work.name}&user_id={pseudonym(0)}")

    def enter(self, page: Page, scores: Scores) -> None:
        for criterion, score in scores.items():
            page.locator(f"input[data-slider={criterion}]").fill(str(score))
