"""Small studies for tests."""

from django.utils import timezone

from evaluation.models import Score
from evaluation.studies.drafts import draft_study, unused_name
from evaluation.studies.launch import launch
from tests.generation.builders import imported_job


def drafted_study(contexts=3, systems=("alpha", "beta"), reply=None, owner=None, name=None, **design):
    """`reply(key, system)` gives a response's text; `design` holds fields of Study, or `criteria`."""
    job = imported_job(contexts, systems, reply, owner)
    return draft_study(name or unused_name("pilot", owner), job, owner, **{"ratings_per_response": 2, **design})


def launched_study(*arguments, **options):
    study = drafted_study(*arguments, **options)
    launch(study, study.owner)
    return study


def finish(assignment, value=3, seconds=5.0):
    """Scores a claimed assignment without a browser. `value` is a number, or a function of reply and criterion."""
    replies, now = assignment.item.replies.in_bulk(), timezone.now()
    Score.objects.bulk_create(
        Score(
            assignment=assignment,
            reply_id=reply_id,
            criterion=criterion,
            value=value(replies[reply_id], criterion) if callable(value) else value,
            points=len(criterion.labels),
            position=position,
            seconds=seconds,
            saved_at=now,
        )
        for criterion in assignment.study.criteria.all()
        for position, reply_id in enumerate(assignment.order, 1)
    )
    assignment.finished_at = now
    assignment.save(update_fields=["finished_at"])
    return assignment
