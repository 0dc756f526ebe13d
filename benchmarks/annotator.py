"""A program that rates over HTTP as the page's script does: it reads the real form, and posts it back filled in.

It is lean, because it shares the machine with the server that it measures.
"""

import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from html import unescape
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlencode, urlsplit

Rating = tuple[str, int, str, str, int]  # annotator, position, text as shown, criterion, score

HIDDEN = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')
RESPONSE = re.compile(r'esponse (\d+)[^<]*</h2><p (?:class="empty"|[^>]*>([^<]*))')
CRITERION = re.compile(r"</span>([^<]*)</legend>")
RADIO = re.compile(r'type="radio" name="(\w+)" value="(\d+)"')
ENDING = re.compile(r'class="[^"]*\bending (\w+)"')


class Unconfirmed(Exception):
    """The server could not be reached, or failed. Calling again sends the same form again."""


class Refused(Exception):
    """Holds the status, the request and the reply."""


class Session:
    """One connection to one server, with its cookies. It follows no redirect."""

    def __init__(self, url: str) -> None:
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=300)
        self.headers = {"Accept-Encoding": "gzip"}
        self.cookies: dict[str, str] = {}

    def get(self, path: str) -> str:
        return self._request("GET", path, None, {})

    def post_form(self, path: str, fields: Mapping[str, str], headers: Mapping[str, str] = {}) -> str:
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        return self._request("POST", path, urlencode(fields).encode(), {**kind, **headers})

    def post_json(self, path: str, document: object) -> Any:
        return json.loads(self.send_json(path, json.dumps(document)))

    def send_json(self, path: str, text: str) -> str:
        return self._request("POST", path, text.encode(), {"Content-Type": "application/json"})

    def _request(self, method: str, path: str, body: bytes | None, headers: dict[str, str]) -> str:
        if self.cookies:
            headers["Cookie"] = "; ".join(map("=".join, self.cookies.items()))
        try:
            self.connection.request(method, path, body, self.headers | headers)
            reply = self.connection.getresponse()
            content = reply.read()
        except (OSError, HTTPException) as error:
            self.connection.close()
            raise Unconfirmed(repr(error)) from error
        for cookie in reply.headers.get_all("Set-Cookie", ()):
            name, _, value = cookie.partition(";")[0].partition("=")
            self.cookies[name] = value
        text = (gzip.decompress(content) if reply.getheader("Content-Encoding") else content).decode()
        if reply.status >= 500:
            raise Unconfirmed(f"status {reply.status}")
        if reply.status >= 400:
            raise Refused(reply.status, f"{method} {path}", text)
        return text


@dataclass(frozen=True)
class Scale:
    field: str
    position: int
    text: str
    criterion: str
    values: list[str]


@dataclass(frozen=True)
class Form:
    hidden: dict[str, str]
    scales: list[Scale]

    @classmethod
    def read(cls, page: str) -> "Form | None":
        if 'id="rating"' not in page:
            return None
        form = page[page.index('id="rating"') : page.index("</form>")]
        head, *responses = form.split('<div class="turn">')
        scales = []
        for response in responses:
            position, text = RESPONSE.findall(response)[0]
            for scale in response.split("<fieldset")[1:]:
                radios, criterion = RADIO.findall(scale), unescape(CRITERION.findall(scale)[0])
                scales.append(Scale(radios[0][0], int(position), unescape(text), criterion, [v for _, v in radios]))
        return cls(dict(HIDDEN.findall(head)), scales)


class Rater:
    """One annotator. `name` is their pseudonym in the export: A001 for a study's first link, and so on."""

    def __init__(self, link: str, name: str, seed: int = 0) -> None:
        self.name, self.path, self.session = name, urlsplit(link).path, Session(link)
        self.random = random.Random(f"{name} {seed}")
        self.page, self.form = "", Form.read("")
        self.filled: dict[str, str] | None = None  # sent, and not yet acknowledged
        self.acknowledged: list[Rating] = []

    @property
    def ending(self) -> str | None:
        """ "done", "waiting", "full" and so on, once there is no form."""
        return next(iter(ENDING.findall(self.page)), None)

    def open(self) -> None:
        """Loads the link, and presses Start if this is the first visit."""
        self._turn_to(self.session.get(self.path))
        if 'name="start"' in self.page:
            self.session.post_form(self.path, {"start": "1", "agree": "on"})
            self._turn_to(self.session.get(self.path))

    def rate(self) -> bool:
        """Saves random scores for the screen in hand and takes the next. False if there was no screen."""
        if (form := self.form) is None:
            return False
        self.filled = self.filled or {scale.field: self.random.choice(scale.values) for scale in form.scales}
        page = self.session.post_form(self.path, form.hidden | self.filled, {"HX-Request": "true"})
        if not form.hidden["replaces"]:  # otherwise this was practice feedback, and the scores stay as they were
            self.acknowledged += [
                (self.name, scale.position, scale.text, scale.criterion, int(self.filled[scale.field]))
                for scale in form.scales
            ]
        scores = self.filled
        self._turn_to(page)
        self.filled = scores if self.form and self.form.hidden["replaces"] else None
        return True

    def _turn_to(self, page: str) -> None:
        self.page, self.form, self.filled = page, Form.read(page), None


def raters_for(links: Iterable[str], seed: int = 0) -> list[Rater]:
    return [Rater(link, f"A{number:03}", seed) for number, link in enumerate(links, 1)]


def exported_ratings(rows: Iterable[Mapping[str, Any]]) -> Counter[Rating]:
    """Rows of the JSON Lines export. A rating that identical responses share was given once."""
    ratings: Counter[Rating] = Counter()
    seen = set()
    for row in rows:
        shared = row["shared_id"] and (row["shared_id"], row["annotator"], row["criterion"])
        if not shared or shared not in seen:
            seen.add(shared)
            shown = row["shown"] if row["shown"].strip() else ""
            ratings[row["annotator"], row["position"], shown, row["criterion"], row["score"]] += 1
    return ratings


def check_export(acknowledged: Iterable[Rating], rows: Iterable[Mapping[str, Any]]) -> None:
    """Every acknowledged rating must be there once, and nothing else: so first let each rater finish its last save."""
    check_same(acknowledged, exported_ratings(rows).elements())


def check_same(acknowledged: Iterable[Hashable], stored: Iterable[Hashable]) -> None:
    given, exported = Counter(acknowledged), Counter(stored)
    lost, extra = given - exported, exported - given
    if lost or extra:
        example = next(iter(lost or extra))
        raise AssertionError(
            f"{lost.total()} ratings were lost and {extra.total()} were never given, such as {example}"
        )
