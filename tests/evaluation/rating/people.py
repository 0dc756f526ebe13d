"""Annotators for tests, who know nothing but their link and what its pages say."""

import json
import re
from collections import defaultdict
from html import unescape
from types import SimpleNamespace
from urllib.parse import urlencode

from django.test import Client
from django.utils.html import strip_tags

from benchmarks.annotator import ENDING, Form
from evaluation.results.exports import export
from evaluation.studies.recruiting import invite

PRACTICE = {
    "turns": ["Where is the station?"],
    "response": "I like cheese.",
    "expected": {"Fluency": [4, 5], "Coherence": [1, 2]},
    "feedback": "A sound sentence that ignores the question.",
}


class Person:
    def __init__(self, annotator=None, path=None, client=None):
        self.annotator, self.path = annotator, path or f"/r/{annotator.token}/"
        self.client, self.replies = client or Client(enforce_csrf_checks=True), []

    def _see(self, reply):
        self.replies.append(reply)
        if reply.status_code == 303:
            self.path = reply["Location"].partition("?")[0]
            return self._see(self.client.get(reply["Location"]))
        self.status, self.page = reply.status_code, reply.content.decode()
        self.form = Form.read(self.page)
        return self

    def get(self, query=""):
        return self._see(self.client.get(self.path + query))

    def post(self, fields, script=True):
        headers = {"HX-Request": "true"} if script else {}
        body, kind = urlencode(fields), "application/x-www-form-urlencoded"
        return self._see(self.client.post(self.path, body, kind, headers=headers))

    def start(self, **fields):
        return self.post({"start": "1", **fields}, script=False)

    def filled(self, score=3, **fields):
        """The form in hand. `score` is a number, or a function of the scale."""
        scores = {scale.field: score(scale) if callable(score) else score for scale in self.form.scales}
        return self.form.hidden | scores | fields

    def rate(self, score=3, **fields):
        return self.post(self.filled(score, **fields))

    def rate_all(self, score=3):
        while self.form:
            assert self.rate(score).status == 200
        return self

    def skip(self, reason="I do not understand it"):
        return self.post({"screen": self.form.hidden["screen"], "reason": reason})

    def back(self):
        return self.get(re.search(r'class="button back" href="[^"?]*([^"]*)"', self.page)[1])

    @property
    def ending(self):
        return next(iter(ENDING.findall(self.page)), None)

    @property
    def heading(self):
        return " ".join(strip_tags(re.search(r"<h1.*?</h1>", self.page)[0]).split())

    @property
    def turns(self):
        return [unescape(turn) for turn in re.findall(r'<li dir="auto">([^<]*)', self.page)]

    @property
    def texts(self):
        return list({scale.position: scale.text for scale in self.form.scales}.values())

    @property
    def chosen(self):
        return [int(value) for value in re.findall(r'value="(\d+)"(?: required)? checked', self.page)]


def invited(study, count):
    return [Person(annotator) for annotator in invite(study, count)]


def started(study, count):
    return [person.start() for person in invited(study, count)]


def rows(study):
    lines = b"".join(export(study, "ratings", "jsonl", None).pieces).splitlines()
    return [SimpleNamespace(**json.loads(line)) for line in lines]


def counted_raters(study):
    """Who counts on each question about each response; a person who counted twice would be listed twice."""
    raters = defaultdict(list)
    for row in rows(study):
        if row.counted:
            raters[row.context_id, row.system, row.criterion].append(row.annotator)
    return {question: sorted(names) for question, names in raters.items()}
