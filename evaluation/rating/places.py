"""Where a person is: an assignment, and which of its screens."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from evaluation.models import Annotator, Assignment, Study
from evaluation.rating import sql
from evaluation.rating.course import Course
from evaluation.rating.design import design_of
from evaluation.rating.screens import Advice, Choices, Screen

KEY = re.compile(r"([0-9]{1,9})-([0-9]{1,4})-([0-9a-f]{32})")
SCORES = "SELECT position, criterion_id, value, saved_at FROM evaluation_score WHERE assignment_id = %s"
TEXTS = """
    SELECT id, text, NULL FROM evaluation_reply WHERE item_id = %s
    UNION ALL SELECT 0, NULL, CAST(turns AS text) FROM evaluation_item WHERE id = %s"""


@dataclass
class Work:
    """An assignment, with its scores."""

    annotator: Annotator
    assignment: Assignment
    scores: Choices
    last_saved: datetime | None

    @classmethod
    def on(cls, annotator: Annotator, assignment: Assignment) -> "Work":
        criteria, rows = design_of(annotator.study).criteria, sql.select(SCORES, assignment.pk)
        scores = {(position, criteria.index(criterion) + 1): value for position, criterion, value, _ in rows}
        return cls(annotator, assignment, scores, max((row[3] for row in rows), default=None))

    @property
    def responses_rated(self) -> int:
        return max((position for position, _ in self.scores), default=0)

    @property
    def step(self) -> int:
        return self.assignment.step or 0

    @property
    def is_practice(self) -> bool:
        return self.assignment.item_id in design_of(self.annotator.study).practice


@dataclass
class Place:
    work: Work
    first: int  # the position of the first response on the screen

    @cached_property
    def positions(self) -> range:
        return positions_from(self.first, len(self.work.assignment.order), self.work.annotator.study)

    @cached_property
    def saved(self) -> Choices:
        return {key: value for key, value in self.work.scores.items() if key[0] in self.positions}

    @property
    def key(self) -> str:
        # The random token keeps a key from meaning another dialogue, even after a backup has been restored.
        token = self.work.assignment.token
        return f"{self.work.step}-{self.first}-{token and token.hex}"


def positions_from(first: int, responses: int, study: Study) -> range:
    return range(first, first + 1) if study.layout == Study.Layout.SINGLE else range(1, responses + 1)


def first_unrated(work: Work) -> Place:
    return Place(work, min(work.responses_rated + 1, len(work.assignment.order)))


def find(annotator: Annotator, key: str) -> Place | None:
    """None unless the key names a screen that this person has been shown."""
    if not (match := KEY.fullmatch(key)):
        return None
    step, first, token = int(match[1]), int(match[2]), match[3]
    assignment = sql.first(Assignment, "annotator_id = %s AND step = %s AND token = %s", annotator.pk, step, token)
    if assignment is None:
        return None
    place = Place(Work.on(annotator, assignment), first)
    reached = 1 <= first <= min(place.work.responses_rated + 1, len(assignment.order))
    return place if reached and place.positions.start == first else None


def before(annotator: Annotator, place: Place | None) -> Place | None:
    """The rated screen before this one; without one, the last."""
    if place and place.first > 1:
        return Place(place.work, place.first - 1)
    finished = annotator.assignments.filter(finished_at__isnull=False, step__isnull=False)
    assignment = (finished.filter(step__lt=place.work.step) if place else finished).order_by("-step").first()
    if assignment is None:
        return None
    count = len(assignment.order)
    return Place(Work.on(annotator, assignment), positions_from(count, count, annotator.study).start)


def screen_at(place: Place) -> Screen:
    work, assignment = place.work, place.work.assignment
    rows = sql.select(TEXTS, assignment.item_id, assignment.item_id)
    texts = {reply: text or turns or "" for reply, text, turns in rows}
    progress = Course.of(work.annotator).progress(work.step, looking_back=bool(place.saved or assignment.retired))
    practised = bool(design_of(work.annotator.study).practice) and not progress.practice
    return Screen(
        key=place.key,
        turns=json.loads(texts[0]),
        responses={position: texts[assignment.order[position - 1]] for position in place.positions},
        responses_in_all=len(assignment.order),
        questions=design_of(work.annotator.study).questions,
        progress=progress,
        has_previous=place.first > 1 or progress.number > 1 or practised,
        comment=assignment.comment,
        saved=place.saved,
        advice=_advice(place) if place.saved and work.is_practice else {},
    )


def _advice(place: Place) -> dict[int, Advice]:
    assignment = place.work.assignment
    replies = assignment.item.replies.in_bulk()
    shown = {position: replies[assignment.order[position - 1]] for position in place.positions}
    return {position: Advice(reply.feedback, reply.expected or {}) for position, reply in shown.items()}
