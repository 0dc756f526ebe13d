"""Rejoinder as shipped: `rejoinder serve` with its worker, on SQLite, with every save synced to disk."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

from benchmarks.annotator import Rater, Session
from benchmarks.peers.tool import Annotator, Rating, Scores, Tool
from benchmarks.peers.work import Work, pseudonym


class RejoinderAnnotator(Annotator):
    def __init__(self, link: str, number: int) -> None:
        self.rater = Rater(link, pseudonym(number))
        super().__init__(self.rater.session, number)
        self.rater.open()

    def response(self) -> str | None:
        return self.rater.form.scales[0].text if self.rater.form else None

    def save_and_next(self, scores: Scores) -> None:
        scales = self.rater.form.scales if self.rater.form else []
        self.rater.filled = {scale.field: str(scores[scale.criterion]) for scale in scales}
        self.rater.rate()


class Rejoinder(Tool):
    name = "Rejoinder"
    response_selector = ".turn p"
    submit_selector = "#rating .primary"

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        super().__init__(folder, stack)
        self.server = self.site("site", Path(sys.executable).with_name("rejoinder"))
        self.token = self.server.json("add_user", "admin", "--admin", "--token")["token"]
        self.server.serve()
        self.studies: dict[str, Any] = {}

    def write(self, work: Work) -> None:
        (self.folder / f"{work.name}.jsonl").write_text("".join(json.dumps(row._asdict()) + "\n" for row in work))

    def launch(self, work: Work) -> None:
        options = {
            "--responses": self.folder / f"{work.name}.jsonl",
            "--annotators": work.annotators,
            "--ratings-per-response": work.ratings_per_response,
            "--layout": work.layout,
        }
        arguments = (f"{option}={value}" for option, value in options.items())
        self.studies[work.name] = self.server.json("create_study", work.name, *arguments)

    def annotator(self, work: Work, number: int) -> Annotator:
        return RejoinderAnnotator(self.studies[work.name]["links"][number], number)

    def export(self, work: Work) -> str:
        session = Session(self.server.url)
        session.headers["Authorization"] = f"Token {self.token}"
        return session.get(f"/api/studies/{self.studies[work.name]['id']}/export/ratings/?format=jsonl")

    def ratings(self, work: Work, export: str) -> Iterator[Rating]:
        for row in map(json.loads, export.splitlines()):
            yield row["annotator"], row["response"], row["criterion"], row["score"]

    def visit(self, work: Work, page: Page) -> None:
        self.annotator(work, 0)
        page.goto(self.studies[work.name]["links"][0])

    def enter(self, page: Page, scores: Scores) -> None:
        page.keyboard.type("".join(map(str, scores.values())))
