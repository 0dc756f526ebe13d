"""Label Studio, on PostgreSQL, which its makers advise for more than one annotator."""

import json
import secrets
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

from benchmarks.annotator import Refused, Session
from benchmarks.peers.tool import Annotator, Peer, Rating, Scores, serve, sign_in
from benchmarks.peers.work import CRITERIA, POINTS, Work, pseudonym
from tests.servers import Postgres

NO_TELEMETRY = {
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
}
CHOICES = "".join(f'<Choice value="{point}"/>' for point in POINTS)
SCALES = "".join(
    f'<View className="{name}"><Header value="{name}"/>'
    f'<Choices name="{name}" toName="response" showInline="true" required="true">{CHOICES}</Choices></View>'
    for name in CRITERIA
)
FORM = f"""<View><Paragraphs name="context" value="$context" layout="dialogue"/>
<View className="response"><Text name="response" value="$response"/></View>{SCALES}</View>"""


class LabelStudioAnnotator(Annotator):
    def __init__(self, session: Session, project: int, number: int) -> None:
        super().__init__(session, number)
        self.project = project
        self.task = self._next_task()

    def _next_task(self) -> Any:
        try:
            return self.session.post_json(f"/api/dm/actions?id=next_task&project={self.project}", {})
        except Refused as refusal:
            if refusal.args[0] != 404:
                raise
            return None

    def response(self) -> str | None:
        return self.task and self.task["data"]["response"]

    def save_and_next(self, scores: Scores) -> None:
        result = [
            {"from_name": criterion, "to_name": "response", "type": "choices", "value": {"choices": [str(score)]}}
            for criterion, score in scores.items()
        ]
        self.session.post_json(f"/api/tasks/{self.task['id']}/annotations", {"result": result, "lead_time": 1})
        self.task = self._next_task()


class LabelStudio(Peer):
    name = "Label Studio"
    requirement = "label-studio==1.23.2"
    response_selector = ".response .lsf-richtext__container"
    submit_selector = "button[name=submit]"

    def __init__(self, folder: Path, stack: ExitStack, environment: Path) -> None:
        super().__init__(folder, stack, environment)
        port = stack.enter_context(Postgres()).port
        settings = {"DJANGO_DB": "postgresql", "POSTGRE_HOST": "127.0.0.1", "POSTGRE_PORT": str(port), **NO_TELEMETRY}
        settings |= {f"XDG_{kind}_HOME": str(folder / kind.lower()) for kind in ("DATA", "CONFIG", "CACHE")}
        self.server = self.site("site", self.programs / "label-studio", **settings)
        serve(self.server, "start", "--no-browser", "--internal-host=127.0.0.1", f"--port={self.server.port}")
        self.cookies: dict[str, dict[str, str]] = {}
        self.projects: dict[str, int] = {}
        self.names: dict[int, str] = {}  # by user id

    def _session(self, name: str) -> Session:
        session = Session(self.server.url)
        if name not in self.cookies:
            session.get("/user/signup/")
            account = {"email": f"{name}@example.org", "password": secrets.token_hex()}
            session.post_form("/user/signup/", account | {"csrfmiddlewaretoken": session.cookies["csrftoken"]})
            self.names[json.loads(session.get("/api/current-user/whoami"))["id"]] = name
            self.cookies[name] = session.cookies
        session.cookies = dict(self.cookies[name])
        return session

    def write(self, work: Work) -> None:
        tasks = [
            {**row._asdict(), "context": [{"author": "AB"[n % 2], "text": turn} for n, turn in enumerate(row.context)]}
            for row in work
        ]
        (self.folder / f"{work.name}.json").write_text(json.dumps(tasks))

    def launch(self, work: Work) -> None:
        session = self._session("admin")
        settings = {"title": work.name, "label_config": FORM, "maximum_annotations": work.ratings_per_response}
        self.projects[work.name] = project = session.post_json("/api/projects/", settings)["id"]
        session.send_json(f"/api/projects/{project}/import", (self.folder / f"{work.name}.json").read_text())

    def annotator(self, work: Work, number: int) -> Annotator:
        return LabelStudioAnnotator(self._session(pseudonym(number)), self.projects[work.name], number)

    def export(self, work: Work) -> str:
        return self._session("admin").get(f"/api/projects/{self.projects[work.name]}/export?exportType=JSON")

    def ratings(self, work: Work, export: str) -> Iterator[Rating]:
        for task in json.loads(export):
            for annotation in task["annotations"]:
                for answer in annotation["result"]:
                    name, (score,) = self.names[annotation["completed_by"]], answer["value"]["choices"]
                    yield name, task["data"]["response"], answer["from_name"], int(score)

    def visit(self, work: Work, page: Page) -> None:
        sign_in(page, self.server.url, self._session(pseudonym(0)))
        page.goto(f"{self.server.url}/projects/{self.projects[work.name]}/data?labeling=1")

    def enter(self, page: Page, scores: Scores) -> None:
        for criterion, score in scores.items():
            page.locator(f".{criterion} input").nth(score - 1).check()
