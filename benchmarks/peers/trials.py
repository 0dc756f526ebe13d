"""What is measured. A trial gets ready as it is made, is measured once in each round, and is checked at the end."""

import random
import statistics
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import Browser, Request

from benchmarks.annotator import check_same
from benchmarks.peers.tool import Annotator, Rating, Tool, random_scores
from benchmarks.peers.work import CRITERIA, Work, pseudonym

ROUNDS = 3
SECONDS_A_ROUND = 1.5
SCREENS_A_ROUND = 10  # in the browser


class Trial(ABC):
    def __init__(self, tool: Tool, work: Work) -> None:
        self.tool, self.work = tool, work
        self.samples: dict[str, list[float]] = defaultdict(list)  # by what they measure
        tool.write(work)
        tool.launch(work)

    @abstractmethod
    def measure(self) -> None: ...

    @abstractmethod
    def acknowledged(self) -> list[Rating]: ...

    def check(self) -> int:
        """Raises unless the export holds exactly the scores that were acknowledged. Returns how many there were."""
        if not (given := self.acknowledged()):
            raise AssertionError(f"{self.tool.name} gave out nothing to rate.")
        check_same(given, self.tool.ratings(self.work, self.tool.export(self.work)))
        return len(given)

    def medians(self) -> dict[str, float]:
        return {what: statistics.median(samples) for what, samples in self.samples.items()}


class Saving(Trial):
    """Every annotator saves a screen and takes the next, without a pause."""

    def __init__(self, tool: Tool, work: Work) -> None:
        super().__init__(tool, work)
        self.annotators = [tool.annotator(work, number) for number in range(work.annotators)]
        self.warm_up()

    def warm_up(self) -> None:
        self.rate(screens=1)

    def rate(self, screens: int, seconds: float = float("inf")) -> float:
        """Until each has saved `screens` or the time is up. Returns saves a second, waiting for those under way."""

        def work(annotator: Annotator) -> int:
            saved = 0
            while saved < screens and time.perf_counter() - began < seconds and annotator.rate():
                saved += 1
            return saved

        for annotator in self.annotators:
            annotator.session.connection.close()  # the server may have dropped it between rounds
            annotator.session.connection.connect()
            time.sleep(0.01)  # all at once, they would overflow Label Studio's listen queue
        began = time.perf_counter()
        with ThreadPoolExecutor(len(self.annotators)) as pool:
            saves = sum(pool.map(work, self.annotators))
        return saves / (time.perf_counter() - began)

    def measure(self) -> None:
        work = self.work
        share = work.responses * work.ratings_per_response // work.annotators // (ROUNDS + 1)  # nobody runs out
        what = f"Save and next, {work.responses:,} screens, {work.annotators} annotators, per second"
        self.samples[what].append(self.rate(share, SECONDS_A_ROUND))

    def acknowledged(self) -> list[Rating]:
        return [rating for annotator in self.annotators for rating in annotator.acknowledged]


class Exporting(Saving):
    """The whole study is rated first."""

    def warm_up(self) -> None:
        self.rate(screens=self.work.responses)
        self.tool.export(self.work)

    def measure(self) -> None:
        ratings = len(self.acknowledged()) // len(CRITERIA)
        for _ in range(3):
            began = time.perf_counter()
            self.tool.export(self.work)
            self.samples[f"Export {ratings:,} ratings, ms"].append(1000 * (time.perf_counter() - began))


class Launching(Trial):
    """A new study in each round. The one that the trial was made with has warmed the tool up."""

    def __init__(self, tool: Tool, work: Work) -> None:
        super().__init__(tool, work)
        self.unlaunched = [replace(work, name=f"{work.name}-{number}") for number in range(ROUNDS)]
        for later in self.unlaunched:
            tool.write(later)

    def measure(self) -> None:
        self.work, began = self.unlaunched.pop(), time.perf_counter()
        self.tool.launch(self.work)
        what = f"Import {self.work.responses:,} responses and launch, ms"
        self.samples[what].append(1000 * (time.perf_counter() - began))

    def acknowledged(self) -> list[Rating]:
        """Rates one screen, to show that what was launched is a study."""
        annotator = self.tool.annotator(self.work, 0)
        annotator.rate()
        return annotator.acknowledged


class Browsing(Trial):
    """One person in Chromium, on a laptop's screen. The page itself keeps the time."""

    def __init__(self, tool: Tool, work: Work, browser: Browser) -> None:
        super().__init__(tool, work)
        self.page = page = browser.new_page(viewport={"width": 1366, "height": 768})
        self.random, self.entered = random.Random(0), list[Rating]()
        self.screen = "one response" if work.layout == "single" else "four responses"
        stopwatch = Path(__file__).with_name("stopwatch.js").read_text()
        page.add_init_script(f"({stopwatch})({tool.response_selector!r})")
        requests: list[Request] = []
        page.on("requestfinished", note := lambda request: requests.append(request))
        tool.visit(work, page)
        page.wait_for_selector(tool.response_selector)
        page.wait_for_load_state("networkidle")
        page.remove_listener("requestfinished", note)
        sizes = [request.sizes() for request in requests]
        kilobytes = sum(size["responseHeadersSize"] + size["responseBodySize"] for size in sizes) / 1000
        self.samples[f"First page, {self.screen}, kB"].append(kilobytes)
        self.rate()

    def rate(self) -> dict[str, float]:
        page, tool = self.page, self.tool
        for response in page.locator(tool.response_selector).all_text_contents():
            tool.enter(page, scores := random_scores(self.random))
            self.entered += [(pseudonym(0), response, *score) for score in scores.items()]
        with page.expect_console_message(lambda message: message.text.startswith("stopwatch ")) as message:
            page.eval_on_selector(tool.submit_selector, "button => timeSubmit(button)")
        page.wait_for_load_state()
        shown, painted = map(float, message.value.text.split()[1:])
        return {"Submit to next screen": shown, "The same until it is painted": painted}

    def measure(self) -> None:
        for _ in range(SCREENS_A_ROUND):
            for what, milliseconds in self.rate().items():
                self.samples[f"{what}, {self.screen}, ms"].append(milliseconds)

    def acknowledged(self) -> list[Rating]:
        return self.entered
