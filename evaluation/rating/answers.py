"""Reads a submitted rating form. Only a point on its scale counts as an answer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evaluation.rating.screens import Choices, Question

LONGEST_NOTE = 2000  # a comment, or a reason for skipping


@dataclass(frozen=True)
class Answers:
    choices: Choices
    comment: str
    replaces: str  # the digest of the saved scores that the form showed
    shown_at: float  # as the form says, in Unix time
    problem: str  # why they cannot be saved


def field_name(position: int, question: int) -> str:
    return f"r{position}q{question}"


def read_answers(form: Mapping[str, Any], positions: range, questions: tuple[Question, ...]) -> Answers:
    choices, problem = {}, ""
    for position in positions:
        for number, question in enumerate(questions, 1):
            value, points = form.get(field_name(position, number)), len(question.labels)
            if value in [str(point) for point in range(1, points + 1)]:
                choices[position, number] = int(str(value))
            elif not problem:
                problem = f"Not saved yet: response {position} needs a score from 1 to {points} for {question.name}."
    comment = read_note(form.get("comment", ""))
    if len(comment) > LONGEST_NOTE:
        problem = f"Not saved yet: a comment may have {LONGEST_NOTE:,} characters, and this has {len(comment):,}."
    return Answers(choices, comment, form.get("replaces", ""), _number(form.get("shown", "")), problem)


def read_note(text: str) -> str:
    storable = text.encode(errors="replace").decode().replace("\0", "")  # databases refuse lone surrogates and NUL
    return storable.replace("\r\n", "\n").strip()


def _number(text: str) -> float:
    try:
        return number if math.isfinite(number := float(text)) else 0.0
    except ValueError:
        return 0.0
