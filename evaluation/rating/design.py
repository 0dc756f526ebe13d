"""What a study froze at launch, read once by each process."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from evaluation.models import Criterion, Item, Study
from evaluation.rating.screens import Question


@dataclass(frozen=True)
class Design:
    questions: tuple[Question, ...]
    criteria: tuple[int, ...]  # the questions' ids
    dialogues: int  # rated ones
    practice: tuple[int, ...]  # item ids
    checks: tuple[int, ...]


def design_of(study: Study) -> Design:
    return _read(study.pk, study.launched_at)


@lru_cache(maxsize=256)
def _read(study_id: int, launched_at: datetime | None) -> Design:
    """`launched_at` only tells a study from an earlier one that had its id."""
    criteria = list(Criterion.objects.filter(study=study_id))
    # Each kind of check has its own positions, and every process must put them in one order.
    items = Item.objects.filter(study=study_id).order_by("position", "kind").values_list("pk", flat=True)
    return Design(
        questions=tuple(map(question_of, criteria)),
        criteria=tuple(criterion.pk for criterion in criteria),
        dialogues=items.filter(kind=Item.Kind.RATED).count(),
        practice=tuple(items.filter(kind=Item.Kind.PRACTICE)),
        checks=tuple(items.filter(kind__in=[Item.Kind.INSTRUCTED, Item.Kind.DEGRADED])),
    )


def question_of(criterion: Criterion) -> Question:
    return Question(criterion.name, criterion.question, tuple(criterion.labels))
