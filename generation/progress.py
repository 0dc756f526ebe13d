"""How far a job has come, counted from its responses and chunks."""

from dataclasses import dataclass

from django.db.models import Count, Q, Sum
from django.db.models.functions import Now

from generation.models import Chunk, Job, Queue, Scoring, System
from generation.systems import queue_of
from generation.waking import unserved


@dataclass(frozen=True)
class SystemProgress:
    system: System
    total: int
    done: int  # failed contexts included
    failed: int
    per_second: float | None  # of one worker

    @property
    def left(self) -> int:
        return self.total - self.done

    @property
    def answered(self) -> int:
        return self.done - self.failed


@dataclass(frozen=True)
class Progress:
    state: str
    systems: list[SystemProgress]
    contexts: int
    total: int
    done: int
    failed: int
    per_second: float | None  # of the systems being answered now, over all workers
    seconds_left: float | None  # for the systems whose speed is known
    unmeasured: int  # systems that `seconds_left` leaves out
    jobs_ahead: int  # that workers finish before they come to this one
    error: str  # why the job failed, or why a running chunk had to be tried again
    scoring: bool  # metrics are on their way
    scoring_error: str
    queues_without_worker: list[str]

    @property
    def answered(self) -> int:
        return self.done - self.failed

    @property
    def can_retry(self) -> bool:
        gaps = any(each.answered < each.total and each.system.kind != System.Kind.FILE for each in self.systems)
        return gaps or self.state != Job.State.DONE or bool(self.scoring_error)


def progress(job: Job) -> Progress:
    job.refresh_from_db(fields=["state", "error", "metrics"])
    contexts = Job.contexts.through.objects.filter(job=job).count()
    systems = _by_system(job, contexts)
    running = job.state == Job.State.RUNNING
    waiting = [each for each in systems if running and each.left and each.system.kind != System.Kind.FILE]
    in_hand = list(job.chunks.filter(pending=True, leased_until__gt=Now()).values_list("system", flat=True))
    speeds = {each.system.pk: each.per_second for each in systems}
    seconds = [each.left / each.per_second for each in waiting if each.per_second]
    stumble = job.chunks.filter(pending=True).exclude(error="").values_list("error", flat=True).first()
    scoring_error = Scoring.objects.filter(job=job, pending=False).values_list("error", flat=True).first() or ""
    scoring = job.state == Job.State.DONE and job.metrics is None and not scoring_error
    return Progress(
        state=job.state,
        systems=systems,
        contexts=contexts,
        total=contexts * len(systems),
        done=sum(each.done for each in systems),
        failed=sum(each.failed for each in systems),
        per_second=sum(speeds.get(pk) or 0 for pk in in_hand) or None,
        seconds_left=sum(seconds) / max(len(in_hand), 1) if seconds else None,
        unmeasured=sum(not each.per_second and not each.system.is_floor for each in waiting),
        jobs_ahead=_jobs_ahead(job) if running and not in_hand else 0,
        error=job.error or stumble or "",
        scoring=scoring,
        scoring_error=scoring_error,
        queues_without_worker=unserved(
            [scoring_queue([each.system for each in systems])] if scoring else (queue_of(e.system) for e in waiting)
        ),
    )


def scoring_queue(systems: list[System]) -> str:
    """Perplexity runs the checkpoints."""
    return Queue.GPU if any(system.kind == System.Kind.CHECKPOINT for system in systems) else Queue.DEFAULT


def _jobs_ahead(job: Job) -> int:
    first = job.chunks.filter(pending=True).order_by("pk").first()
    if first is None:
        return 0
    return Chunk.objects.filter(pending=True, queue=first.queue, pk__lt=first.pk).values("job").distinct().count()


def _by_system(job: Job, contexts: int) -> list[SystemProgress]:
    done = dict(job.responses.values_list("system").annotate(Count("context")))
    failed = dict(job.responses.filter(~Q(error="")).values_list("system").annotate(Count("pk")))
    timed = job.chunks.filter(seconds__gt=0).values_list("system").annotate(Sum("size"), Sum("seconds"))
    speeds = {pk: size / seconds for pk, size, seconds in timed}
    return [
        SystemProgress(system, contexts, done.get(system.pk, 0), failed.get(system.pk, 0), speeds.get(system.pk))
        for system in job.systems.order_by("pk")
    ]
