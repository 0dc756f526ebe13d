"""What a person is told, and agrees to, before they begin."""

from collections.abc import Mapping
from typing import Any

from evaluation.models import Annotator, Study
from evaluation.rating.course import Course
from evaluation.rating.design import design_of
from evaluation.rating.screens import Welcome


def welcome_to(annotator: Annotator) -> Welcome:
    """The annotator need not be stored yet."""
    practice = len(design_of(annotator.study).practice)
    return Welcome(annotator.study.consent, Course.of(annotator).progress(practice + 1), practice)


def consent_problem(study: Study, form: Mapping[str, Any]) -> str:
    return "To take part, tick the box to say that you agree." if study.consent and "agree" not in form else ""
