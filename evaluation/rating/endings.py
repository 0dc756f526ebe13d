"""Tells apart the reasons for which someone has nothing to rate."""

import math

from django.utils import timezone

from evaluation.models import Annotator, Study
from evaluation.rating import leases
from evaluation.rating.course import Course
from evaluation.rating.design import design_of
from evaluation.rating.screens import Ending


def ending_for(annotator: Annotator) -> Ending:
    """Whoever has rated gets the completion link, even if excluded: pay is the researcher's to decide."""
    study = annotator.study
    if study.state == Study.State.PAUSED and not _has_done_their_part(annotator):
        return Ending("paused")
    rated = annotator.assignments.filter(finished_at__isnull=False).exclude(item__in=design_of(study).practice).count()
    link = study.completion_url if rated else ""
    if study.state == Study.State.CLOSED:
        return Ending("closed", rated, link)
    finished = annotator.excluded_because or _has_done_their_part(annotator)
    if not finished and (minutes := _minutes_to_wait(study, annotator)):
        return Ending("waiting", rated, link, minutes, can_revise=bool(rated))
    return Ending("done", rated, link, can_revise=study.state == Study.State.OPEN) if rated else Ending("full")


def turned_away(study: Study, annotator: Annotator | None = None) -> Ending | None:
    """Why someone who has not begun should not: nobody is to read the guidelines and practise for nothing."""
    if study.state != Study.State.OPEN:
        return Ending("paused" if study.state == Study.State.PAUSED else "closed")
    if leases.has_room(study):
        return None
    minutes = _minutes_to_wait(study, annotator)
    return Ending("waiting", minutes_to_wait=minutes) if minutes else Ending("full")


def _has_done_their_part(annotator: Annotator) -> bool:
    """Their quota and every check."""
    last, course = leases.latest(annotator), Course.of(annotator)
    if last and leases.in_hand(last):
        return False
    steps = leases.steps_taken(last)
    return course.quota_met(steps) and not course.next_unseated(steps, last_chance=True)


def _minutes_to_wait(study: Study, annotator: Annotator | None) -> int:
    """Until a seat that they could take may fall free; 0 if none ever will."""
    ends = leases.leased_to_others(study, annotator).values_list("expires_at", flat=True).first()
    return max(math.ceil((ends - timezone.now()).total_seconds() / 60), 1) if ends else 0
