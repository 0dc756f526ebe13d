"""Stores what was entered on one screen, and brings the place's `work` up to date with it.

Callers hold a transaction, and `leases.lock` on the annotator.
"""

from datetime import UTC, datetime

from django.utils import timezone

from evaluation.models import Assignment, Revision, Study
from evaluation.rating import leases, sql
from evaluation.rating.answers import Answers
from evaluation.rating.design import design_of
from evaluation.rating.places import Place
from evaluation.rating.screens import digest

ADD_SCORES = (
    "INSERT INTO evaluation_score (assignment_id, reply_id, criterion_id, value, points, position, seconds, saved_at) "
    "VALUES "
)
NOTE_PROGRESS = "UPDATE evaluation_assignment SET finished_at = %s, expires_at = %s, comment = %s WHERE id = %s"


def save(place: Place, answers: Answers) -> str:
    """Returns why nothing was saved, or "" if these answers are now what the database holds."""
    if answers.problem:
        return answers.problem
    closed = place.work.annotator.study.state == Study.State.CLOSED
    if not place.saved:
        if closed:  # kept as late work: the results of a closed study stay as they are
            leases.retire(place.work.assignment, Assignment.Retired.EXPIRED)
        _add(place, answers)
    elif answers.replaces == digest(place.saved) and not closed:
        _revise(place, answers)
    elif answers.choices != place.saved or answers.comment not in place.work.assignment.comment:
        return (
            "The study has closed, so these scores can no longer be changed."
            if closed
            else "You had already saved other answers for this screen. Save again to replace them with those below."
        )
    place.work.scores |= answers.choices
    return ""


def skip(place: Place, reason: str) -> str:
    """Gives the seat to someone else, or returns why not."""
    if not reason:
        return "To skip this dialogue, give a reason."
    assignment = place.work.assignment
    if leases.in_hand(assignment) and not place.work.is_practice:
        leases.retire(assignment, Assignment.Retired.SKIPPED)
        Assignment.objects.filter(pk=assignment.pk).update(skip_reason=reason)
    return ""


def _add(place: Place, answers: Answers) -> None:
    """The row may have been retired meanwhile. The scores are stored all the same, and are then late."""
    annotator, assignment, now = place.work.annotator, place.work.assignment, timezone.now()
    design, seconds = design_of(annotator.study), _seconds_on(place, answers, now) / len(place.positions)
    values: list[object] = []
    for (position, question), value in answers.choices.items():
        criterion, points = design.criteria[question - 1], len(design.questions[question - 1].labels)
        values += [assignment.pk, assignment.order[position - 1], criterion, value, points, position, seconds, now]
    finished_at = now if place.positions[-1] == len(assignment.order) else None
    expires_at = assignment.expires_at if finished_at or assignment.seat is None else leases.lease_end(annotator, now)
    assignment.finished_at, assignment.comment = finished_at, answers.comment or assignment.comment
    sql.change(NOTE_PROGRESS, finished_at, expires_at, assignment.comment, assignment.pk)
    sql.change(ADD_SCORES + ", ".join(["(%s, %s, %s, %s, %s, %s, %s, %s)"] * len(answers.choices)), *values)


def _seconds_on(place: Place, answers: Answers, now: datetime) -> float:
    """Since the page was served. A form cannot claim more time than has passed since its screen became due."""
    due = place.work.last_saved or place.work.assignment.claimed_at or now
    due = due.replace(tzinfo=due.tzinfo or UTC)  # SQLite returns no zone
    return round(max(now.timestamp() - max(due.timestamp(), answers.shown_at), 0), 3)


def _revise(place: Place, answers: Answers) -> None:
    assignment, criteria, now = place.work.assignment, design_of(place.work.annotator.study).criteria, timezone.now()
    for score in assignment.scores.filter(position__in=place.positions):
        value = answers.choices[score.position, criteria.index(score.criterion_id) + 1]
        if value != score.value:
            Revision.objects.create(score=score, value=score.value, replaced_at=now)
            assignment.scores.filter(pk=score.pk).update(value=value, saved_at=now)
    if answers.comment != assignment.comment:
        assignment.comment = answers.comment
        assignment.save(update_fields=["comment"])
