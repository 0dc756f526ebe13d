"""What a worker does with each kind of work."""

import time
from collections.abc import Sequence

from django.db import transaction

from csrr_model.config import Decoding
from csrr_model.errors import Refusal
from generation import jobs, uploads
from generation.models import Chunk, Context, Job, Scoring, Trial, Upload, Work
from generation.progress import scoring_queue
from generation.speakers import Answer, speaker_for
from generation.systems import weights_of
from generation.worker.leases import held, outlast_outage


def perform(work: Work) -> None:
    match work:
        case Chunk():
            answer_chunk(work)
        case Scoring():
            score(work)
        case Trial():
            answer_trial(work)
        case Upload():
            uploads.advance(work)


def give_up(work: Work, reason: str) -> None:
    if not isinstance(work, Chunk):
        held(work).update(pending=False, error=reason)
    elif held(work).exists():
        jobs.stop(work.job, Job.State.FAILED, f"{work.system.name}: {reason}")


def answer_chunk(chunk: Chunk) -> None:
    job, system = chunk.job, chunk.system
    if (weights := job.weights.get(str(system.pk))) and weights != weights_of(system):
        raise Refusal("Its weights have changed since the job began. Remove it from the job, then add it again.")
    answered = job.responses.filter(system=system, context__in=chunk.context_ids).values("context")
    contexts = list(Context.objects.filter(pk__in=chunk.context_ids).exclude(pk__in=answered).order_by("pk"))
    speak = speaker_for(system, job.corpus)
    started = time.monotonic()
    answers = speak(contexts, Decoding(**job.decoding), job.seed) if contexts else []
    seconds = time.monotonic() - started
    outlast_outage(lambda: _save(chunk, weights, contexts, answers, seconds))


@transaction.atomic
def _save(
    chunk: Chunk, weights: str | None, contexts: Sequence[Context], answers: Sequence[Answer], seconds: float
) -> None:
    """Whoever finishes first wins. Answers that come after a cancel are kept: they may have been paid for."""
    job = chunk.job
    try:
        jobs.lock(job)
    except Job.DoesNotExist:
        return
    if not job.systems.filter(pk=chunk.system_id).exists() or job.weights.get(str(chunk.system_id)) != weights:
        return  # the system was removed meanwhile
    rows = [
        (job.pk, chunk.system_id, context.pk, answer.text, answer.error)
        for context, answer in zip(contexts, answers, strict=True)
    ]
    jobs.insert_responses(rows)
    job.chunks.filter(pk=chunk.pk, pending=True).update(pending=False, context_ids=[], size=len(rows), seconds=seconds)
    jobs.finish_if_complete(job)


def answer_trial(trial: Trial) -> None:
    speak = speaker_for(trial.system, corpus=None)
    (answer,) = speak([Context(key="trial", turns=trial.turns)], Decoding(**trial.decoding), trial.pk)
    held(trial).update(pending=False, reply=answer.text, error=answer.error)


def request_scorings() -> None:
    for job in Job.objects.filter(whole=True, state=Job.State.DONE, metrics__isnull=True, scoring=None):
        Scoring.objects.get_or_create(job=job, defaults={"queue": scoring_queue(list(job.systems.all()))})


def score(scoring: Scoring) -> None:
    from generation.scoring import score_job

    job = Job.objects.get(pk=scoring.job_id)
    if job.state == Job.State.DONE and job.metrics is None:
        score_job(job)
        if not Scoring.objects.filter(pk=scoring.pk).exists():  # the job changed meanwhile
            jobs.forget_metrics(job)
    held(scoring).delete()
