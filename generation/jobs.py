"""Queuing jobs and changing them. The database says what is left to do; workers are only woken."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count

from csrr_model.config import Decoding
from csrr_model.errors import Refusal
from generation import audit
from generation.bulk import delete_rows, insert_rows
from generation.deletion import all_or_nothing, purge
from generation.models import Chunk, Corpus, Job, Response, Scoring, System
from generation.names import checked_name, refuse_twin_systems
from generation.sampling import refuse_training_data, sample_contexts
from generation.systems import queue_of, weights_of
from generation.waking import wake

MAX_SEED = 2**31 - 1
# Long enough that a chat model's sentence is not cut short.
DEFAULT_DECODING = Decoding(max_tokens=60)


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise Refusal(f"The seed must be from 0 to {MAX_SEED}, not {seed}.")


def queue_job(
    name: str,
    corpus: Corpus,
    systems: Iterable[System],
    *,
    contexts: int | None = None,
    seed: int = 0,
    decoding: Decoding = DEFAULT_DECODING,
    owner: User | None = None,
    split: str = "test",
) -> Job:
    """`contexts=None` takes the whole split."""
    name, systems = checked_name(name), list(dict.fromkeys(systems))
    if not systems:
        raise Refusal("Choose at least one system.")
    check_seed(seed)
    context_ids = sample_contexts(corpus, split, contexts, seed)
    weights = _weights(systems)
    _check_fit(corpus, systems, context_ids)
    fields = {"owner": owner, "shared": owner is None, "seed": seed, "decoding": asdict(decoding), "whole": False}
    with all_or_nothing() as made:
        job = Job.objects.create(name=name, corpus=corpus, weights=weights, **fields)
        made.append(job)
        job.systems.set(systems)
        link_contexts(job, context_ids)
        _plan(job, _missing(job, systems))
    wake(map(queue_of, systems))
    return job


def extend(job: Job, *, contexts: int | None = None, systems: Iterable[System] = (), by: User | None = None) -> None:
    """Grow the sample to `contexts` in all, and add systems. Finished responses are kept."""
    present = list(job.systems.all())
    added = [system for system in dict.fromkeys(systems) if system not in present]
    context_ids = job.context_ids()
    more = _further_contexts(job, context_ids, contexts, present) if contexts is not None else []
    if by:
        _refuse_unshared([job.corpus, *present] if more else _unfinished_systems(job), by)
    if not added and not more:
        raise Refusal("That adds nothing. Choose more contexts, or a system that the job does not have.")
    refuse_twin_systems(system.name for system in present + added)
    weights = _weights(added)
    _check_fit(job.corpus, added + present if more else added, context_ids + more)
    link_contexts(job, more)
    delete_rows(job.responses.filter(system__in=added))  # what an interrupted removal left
    with transaction.atomic():
        lock(job)
        job.systems.add(*added)
        job.weights = weights | job.weights
        if not job.decoding and not all(system.is_floor for system in added):  # an imported job has none yet
            job.decoding = asdict(DEFAULT_DECODING)
        job.save(update_fields=["weights", "decoding"])
    _resume(job)


def retry(job: Job, by: User | None = None) -> None:
    """Generate whatever is missing or failed, and nothing else."""
    if by:
        _refuse_unshared(_unfinished_systems(job), by)
    delete_rows(job.responses.exclude(error=""))
    _resume(job)


def cancel(job: Job) -> None:
    stop(job, Job.State.CANCELLED)


def remove_system(job: Job, system: System, by: User | None) -> None:
    with transaction.atomic():
        lock(job)
        if job.studies.filter(systems=system).exists():
            raise Refusal(f"{system.name!r} cannot be removed while a study of this job uses it.")
        if not job.systems.exclude(pk=system.pk).exists():
            raise Refusal("A job needs at least one system. Delete the job instead.")
        job.systems.remove(system)
        job.chunks.filter(system=system).delete()
        job.weights.pop(str(system.pk), None)
        job.save(update_fields=["weights"])
        forget_metrics(job)
        finish_if_complete(job)
        if job.state == Job.State.FAILED and not _unfinished_systems(job):
            _set_state(job, Job.State.DONE)
        audit.record(by, "delete", job, f"the responses of {system.name}")
    delete_rows(job.responses.filter(system=system))
    if system.kind == System.Kind.FILE:
        purge(system)


def stop(job: Job, state: str, error: str = "") -> None:
    with transaction.atomic():
        lock(job)
        if job.state == Job.State.RUNNING:
            job.chunks.filter(pending=True).delete()
            _set_state(job, state, error)


def finish_if_complete(job: Job) -> None:
    """Call with the job locked, or two workers may each leave this to the other."""
    if job.state == Job.State.RUNNING and not job.chunks.filter(pending=True).exists():
        _set_state(job, Job.State.DONE)


def forget_metrics(job: Job) -> None:
    """Workers score every finished job that has no metrics."""
    job.metrics = None
    Job.objects.filter(pk=job.pk).update(metrics=None)
    Scoring.objects.filter(job_id=job.pk).delete()


def lock(job: Job) -> None:
    """Take turns with whoever else changes this job, and see what they did."""
    job.refresh_from_db(fields=["state", "weights"], from_queryset=Job.objects.select_for_update(no_key=True))


def link_contexts(job: Job, context_ids: Iterable[int]) -> None:
    insert_rows(Job.contexts.through, ("job_id", "context_id"), ((job.pk, pk) for pk in context_ids))


def insert_responses(rows: Iterable[tuple[int, int, int, str, str]]) -> None:
    """A response that exists is never replaced."""
    insert_rows(Response, ("job_id", "system_id", "context_id", "text", "error"), rows)


def _set_state(job: Job, state: str, error: str = "") -> None:
    job.state, job.error = state, error
    job.save(update_fields=["state", "error"])


def _resume(job: Job) -> None:
    systems = list(job.systems.exclude(kind=System.Kind.FILE))
    missing = _missing(job, systems)
    with transaction.atomic():
        lock(job)
        _plan(job, missing)
        _set_state(job, Job.State.RUNNING)
        forget_metrics(job)
        finish_if_complete(job)
    wake(map(queue_of, systems))


def _missing(job: Job, systems: Sequence[System]) -> dict[System, list[int]]:
    covered: defaultdict[int, set[int]] = defaultdict(set)
    # Chunks first: one that finishes between the two queries is then seen twice rather than never.
    for system_id, context_ids in job.chunks.filter(pending=True).values_list("system", "context_ids"):
        covered[system_id].update(context_ids)
    for system_id, context_id in job.responses.values_list("system", "context"):
        covered[system_id].add(context_id)
    context_ids = job.context_ids()
    return {system: [pk for pk in context_ids if pk not in covered[system.pk]] for system in systems}


def _plan(job: Job, missing: dict[System, list[int]]) -> None:
    """One system after another, so that a worker loads each model once."""
    rows = []
    for system, context_ids in missing.items():
        size = _chunk_size(system)
        for start in range(0, len(context_ids), size):
            part = context_ids[start : start + size]
            rows.append((job.pk, system.pk, json.dumps(part), len(part), queue_of(system), True, 0, ""))
    insert_rows(Chunk, ("job_id", "system_id", "context_ids", "size", "queue", "pending", "attempts", "error"), rows)


def _chunk_size(system: System) -> int:
    if system.kind == System.Kind.ENDPOINT:
        return 8 * system.settings["concurrency"]
    return 16 if system.kind == System.Kind.HUB else 512


def _further_contexts(job: Job, present: list[int], count: int, systems: list[System]) -> list[int]:
    if count < len(present):
        raise Refusal(f"The job has {len(present):,} contexts already, and cannot shrink.")
    if count == len(present):
        return []
    if imported := [system.name for system in systems if system.kind == System.Kind.FILE]:
        raise Refusal(f"{imported[0]!r} came from a file and cannot answer more contexts. Remove it first.")
    split, had = job.corpus.contexts.get(pk=present[0]).split, set(present)
    return [pk for pk in sample_contexts(job.corpus, split, count, job.seed) if pk not in had]


def _unfinished_systems(job: Job) -> list[System]:
    answered = dict(job.responses.filter(error="").values_list("system").annotate(Count("pk")))
    contexts = job.contexts.count()
    return [each for each in job.systems.exclude(kind=System.Kind.FILE) if answered.get(each.pk, 0) < contexts]


def _refuse_unshared(things: Iterable[Corpus | System], user: User) -> None:
    """An admin stops sharing an endpoint so that nobody else spends its key."""
    for thing in things:
        if not thing.is_visible_to(user):
            raise Refusal(f"{thing.name!r} is not shared with you, so this job can generate no more with it.")


def _check_fit(corpus: Corpus, systems: list[System], context_ids: list[int]) -> None:
    refuse_twin_systems(system.name for system in systems)
    for system in systems:
        if system.kind == System.Kind.FILE:
            raise Refusal(f"{system.name!r} came from a file and cannot generate. Add the file to the job instead.")
        if system.is_floor and system.kind != System.Kind.STOCK and not corpus.contexts.exclude(reference=None)[:1]:
            raise Refusal(f"{system.name!r} needs references, and {corpus.name!r} has none.")
    refuse_training_data(corpus, systems, context_ids)


def _weights(systems: Iterable[System]) -> dict[str, str]:
    return {str(system.pk): weights_of(system) for system in systems if system.kind == System.Kind.CHECKPOINT}
