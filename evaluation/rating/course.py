"""One person's course through a study: practice, then seats, with checks among them; and how far along they are."""

import math
import random
import statistics
from dataclasses import dataclass

from evaluation.models import Annotator
from evaluation.rating import sql
from evaluation.rating.design import design_of
from evaluation.rating.screens import Progress

PACE_FROM = 9  # the latest dialogues
WIDEST_GAP_BETWEEN_CHECKS = 10  # where nobody can tell how long a person will stay

TALLY = """
    SELECT
      (SELECT count(*) FROM evaluation_assignment WHERE annotator_id = %s AND seat IS NULL),
      count(*),
      count(seat),
      (SELECT count(*) FROM evaluation_annotator WHERE study_id = %s AND NOT revoked AND excluded_because = '')
    FROM evaluation_assignment WHERE annotator_id = %s AND finished_at IS NULL AND retired > ''"""
RECENT = """
    SELECT claimed_at, finished_at FROM evaluation_assignment
    WHERE annotator_id = %s AND step > %s ORDER BY step DESC LIMIT %s"""
GIVEN_UP_SINCE = """
    SELECT count(*) FROM evaluation_assignment
    WHERE annotator_id = %s AND finished_at IS NULL AND retired > '' AND step + 0 >= %s"""


@dataclass(frozen=True)
class Course:
    annotator: Annotator
    unseated: int  # practice and checks met so far
    given_up: int  # skipped, or lost with a lease
    seats_given_up: int
    people: int  # in the study

    @classmethod
    def of(cls, annotator: Annotator) -> "Course":
        return cls(annotator, *sql.select(TALLY, annotator.pk, annotator.study_id, annotator.pk)[0])

    @property
    def most(self) -> int:
        """The most dialogues that they could rate."""
        study = self.annotator.study
        left = design_of(study).dialogues - self.given_up
        return min(left, study.quota or left)

    @property
    def share(self) -> int:
        """How many dialogues they can expect to rate."""
        study = self.annotator.study
        if study.open_token:
            return self.most
        return min(self.most, math.ceil(design_of(study).dialogues * study.ratings_per_response / max(self.people, 1)))

    @property
    def open_ended(self) -> bool:
        return bool(self.annotator.study.open_token) and not self.annotator.study.quota

    def rated(self, steps: int) -> int:
        """How many seats they have finished, in time or late, once `steps` assignments are behind them."""
        return steps - self.unseated - self.seats_given_up

    def quota_met(self, steps: int) -> bool:
        return self.rated(steps) >= (self.annotator.study.quota or math.inf)

    def next_unseated(self, steps: int, *, last_chance: bool = False) -> int | None:
        """The practice item or check that is due. Checks not met by the end of the seats come then."""
        design = design_of(self.annotator.study)
        if self.unseated < len(design.practice):
            return design.practice[self.unseated]
        index, rated = self.unseated - len(design.practice), self.rated(steps)
        if index >= len(design.checks) or not rated:
            return None
        chance = random.Random(f"{self.annotator.study.seed} {self.annotator.number}")
        checks = chance.sample(design.checks, len(design.checks))
        gap = min(self.share / len(checks), WIDEST_GAP_BETWEEN_CHECKS if self.open_ended else math.inf)
        places = [(stretch + chance.random()) * gap for stretch in range(len(checks))]  # one in each stretch
        return checks[index] if last_chance or rated >= places[index] else None

    def progress(self, step: int, *, looking_back: bool = False) -> Progress:
        """Checks count like any other dialogue, so that these figures do not give them away."""
        design = design_of(self.annotator.study)
        if step <= len(design.practice):
            return Progress(step, len(design.practice), practice=True)
        since = sql.select(GIVEN_UP_SINCE, self.annotator.pk, step)[0][0] if looking_back else 0
        number = step - len(design.practice) - self.given_up + since
        share, most = self.share + len(design.checks), self.most + len(design.checks)
        if number > share or self.open_ended:
            return Progress(number, max(most, number), "up to")
        pace = None if looking_back or number == 1 else self._pace(len(design.practice))
        return Progress(number, share, "about" * (share < most), seconds_left=pace and pace * (share - number + 1))

    def _pace(self, practice: int) -> float | None:
        """Seconds a dialogue: a median, which a break does not move."""
        recent = sql.select(RECENT, self.annotator.pk, practice, PACE_FROM + 1)
        seconds = [(finished - claimed).total_seconds() for claimed, finished in recent if finished]
        return statistics.median(seconds) if len(seconds) >= 2 else None
