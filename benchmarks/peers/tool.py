"""What the trials need of a tool."""

import random
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import ClassVar

from playwright.sync_api import Page

from benchmarks.annotator import Session, Unconfirmed
from benchmarks.peers.work import CRITERIA, POINTS, Work, pseudonym
from tests.sites import Site

Rating = tuple[str, str, str, int]  # annotator, response, criterion, score
Scores = dict[str, int]  # by criterion


def random_scores(draw: random.Random) -> Scores:
    return {criterion: draw.choice(POINTS) for criterion in CRITERIA}


class Annotator(ABC):
    """Sends over HTTP what the tool's own page sends for one screen."""

    def __init__(self, session: Session, number: int) -> None:
        self.session, self.name, self.random = session, pseudonym(number), random.Random(number)
        self.acknowledged: list[Rating] = []

    @abstractmethod
    def response(self) -> str | None:
        """The one on the screen; None when no work is left."""

    @abstractmethod
    def save_and_next(self, scores: Scores) -> None: ...

    def rate(self) -> bool:
        if (response := self.response()) is None:
            return False
        scores = random_scores(self.random)
        self.save_and_next(scores)
        self.acknowledged += [(self.name, response, *score) for score in scores.items()]
        return True


class Tool(ABC):
    """Its servers listen on 127.0.0.1, and stop when `stack` closes."""

    name: ClassVar[str]
    response_selector: ClassVar[str]  # of the elements that show the responses being rated
    submit_selector: ClassVar[str]

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder, self.stack = folder, stack
        self.sites: dict[str, Site] = {}

    def site(self, name: str, program: Path, **environment: str) -> Site:
        """A data folder and a port for the program."""
        self.sites[name] = site = Site(self.folder / name, program=(program,), **environment)
        self.stack.callback(site.stop)
        return site

    @abstractmethod
    def write(self, work: Work) -> None:
        """Puts the work in the tool's own input format. This is not timed."""

    @abstractmethod
    def launch(self, work: Work) -> None:
        """From that input to a study that can be rated."""

    @abstractmethod
    def annotator(self, work: Work, number: int) -> Annotator:
        """Signed in, with a first screen in hand."""

    @abstractmethod
    def export(self, work: Work) -> str:
        """From the running server."""

    @abstractmethod
    def ratings(self, work: Work, export: str) -> Iterator[Rating]: ...

    @abstractmethod
    def visit(self, work: Work, page: Page) -> None:
        """Takes a browser with an empty cache to the first annotator's first screen."""

    @abstractmethod
    def enter(self, page: Page, scores: Scores) -> None:
        """For the first response on the screen that has none."""


class Peer(Tool):
    """Another tool, in an environment of its own."""

    requirement: ClassVar[str]

    def __init__(self, folder: Path, stack: ExitStack, environment: Path) -> None:
        super().__init__(folder, stack)
        self.programs = environment / "bin"

    @classmethod
    def install(cls, folder: Path, python: str) -> Path:
        environment = folder / cls.requirement.replace("==", "-")
        if not (installed := environment / "installed").exists():
            print(f"Installing {cls.requirement} in {environment}", file=sys.stderr)
            subprocess.run([python, "-m", "venv", environment], check=True)
            subprocess.run([environment / "bin" / "pip", "install", "--quiet", cls.requirement], check=True)
            installed.touch()
        return environment


def serve(site: Site, *arguments: object) -> None:
    """Starts the server in its data folder, and returns as soon as it answers."""
    with site.log.open("a") as log:
        process = site.start(*arguments, cwd=site.home, stdout=log, stderr=log)
    while process.poll() is None:
        with suppress(Unconfirmed):
            Session(site.url).get("/")
            return
        time.sleep(0.01)
    raise RuntimeError(f"The server stopped:\n{site.log.read_text()}")


def sign_in(page: Page, url: str, session: Session) -> None:
    """Gives the browser the session's cookies."""
    page.context.add_cookies([{"name": name, "value": value, "url": url} for name, value in session.cookies.items()])
