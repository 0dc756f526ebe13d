"""The study that every tool is given: five-turn dialogues, four systems, three scales from 1 to 5."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import uuid4

from tests.sites import ROOT

CRITERIA = ("Fluency", "Coherence", "Informativeness")
POINTS = range(1, 6)
SYSTEMS = ("alpha", "beta", "gamma", "delta")


class Response(NamedTuple):
    context_id: str
    context: list[str]
    system: str
    response: str  # no two are the same, so the text tells an export's rows apart


@dataclass(frozen=True)
class Work:
    responses: int
    annotators: int
    ratings_per_response: int
    layout: str = "single"  # the other tools always show one response a screen
    name: str = field(default_factory=lambda: f"study-{uuid4().hex[:8]}")

    def __iter__(self) -> Iterator[Response]:
        lines = (ROOT / "annotation_site" / "demo" / "dialogues.jsonl").read_text().splitlines()
        turns, draw = [turn for line in lines for turn in json.loads(line)["turns"]], random.Random(0)
        for number in range(self.responses // len(SYSTEMS)):
            context = draw.sample(turns, 5)
            for place, system in enumerate(SYSTEMS):
                yield Response(f"c{number}", context, system, f"{draw.choice(turns)} Ticket {number}x{place}.")


def pseudonym(number: int) -> str:
    """Of the annotator with this number, from 0."""
    return f"A{number + 1:03}"
