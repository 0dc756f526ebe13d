"""Responses that were generated elsewhere."""

import re
from collections.abc import Mapping

from django.contrib.auth.models import User
from django.db import transaction

from csrr_model.corpora import fingerprint
from csrr_model.errors import BadFile, Refusal
from generation.corpora import store_contexts
from generation.deletion import Along, Thing, all_or_nothing
from generation.jobs import forget_metrics, insert_responses, link_contexts, lock
from generation.models import Corpus, Job, System
from generation.names import checked_name, refuse_twin_systems
from generation.reading import contexts_in_order
from generation.responses_file import ResponseSet
from generation.systems import NO_REFERENCE, floor

# One system's JSON Lines have a line for each context too, and would be stored as its replies.
RESPONSES_FILE = re.compile(r'\{.*"response"\s*:|.*\bcontext_id\b')


def import_responses(name: str, response_set: ResponseSet, owner: User | None, along: Along = lambda job: None) -> Job:
    """A corpus of the file's contexts, a system for each name in it, and a finished job."""
    common = {"name": checked_name(name), "owner": owner, "shared": owner is None, "whole": False}
    with all_or_nothing(lambda: along(job)) as made:
        corpus = Corpus.objects.create(**common, format="responses", dialogues={"test": len(response_set.contexts)})
        made.append(corpus)
        store_contexts(corpus, [(key, "test", *context) for key, context in response_set.contexts.items()])
        ids = dict(corpus.contexts.values_list("key", "pk"))

        job = Job.objects.create(**common, corpus=corpus, state=Job.State.DONE)
        made.append(job)
        link_contexts(job, (ids[key] for key in response_set.contexts))
        job.systems.set(_store_systems(job, response_set, ids, made))
    return job


def _store_systems(job: Job, response_set: ResponseSet, ids: Mapping[str, int], made: list[Thing]) -> list[System]:
    systems = System.objects.bulk_create(
        System(name=checked_name(name), owner=job.owner, shared=job.shared, whole=False, kind=System.Kind.FILE)
        for name in response_set.systems
    )
    made += systems
    system_ids = {name: system.pk for name, system in zip(response_set.systems, systems, strict=True)}
    rows = (
        (job.pk, system_ids[name], ids[key], text, "")
        for (key, name), text in response_set.responses.items()
        if key in ids
    )
    insert_responses(rows)
    return systems


def add_outputs(job: Job, response_set: ResponseSet, along: Along = lambda job: None) -> list[System]:
    """Add a file's systems to a job. Its responses to contexts outside the job are left out."""
    ids = match_outputs(job, response_set)

    def join() -> None:
        lock(job)
        along(job)
        _refuse_taken_names(job, response_set)
        job.systems.add(*systems)
        forget_metrics(job)

    with all_or_nothing(join) as made:
        systems = _store_systems(job, response_set, ids, made)
    return systems


def add_reference(job: Job) -> System:
    """The human reference joins the job at once, since it needs no worker."""
    system = floor(System.Kind.REFERENCE)
    if job.systems.filter(pk=system.pk).exists():
        return system
    refuse_twin_systems([*job.systems.values_list("name", flat=True), system.name])
    contexts = list(job.contexts.values_list("pk", "reference"))
    if all(reference is None for _, reference in contexts):
        raise Refusal(f"The contexts of {job.name!r} have no references. A `reference` column in the file gives them.")
    rows = ((job.pk, system.pk, pk, text or "", NO_REFERENCE if text is None else "") for pk, text in contexts)
    insert_responses(rows)
    with transaction.atomic():
        lock(job)
        job.systems.add(system)
        forget_metrics(job)
    return system


def match_outputs(job: Job, response_set: ResponseSet) -> dict[str, int]:
    """The ids of the job's contexts that the file holds too, by key."""
    _refuse_taken_names(job, response_set)
    ids = {}
    for pk, key, turns in job.contexts.values_list("pk", "key", "turns"):
        if theirs := response_set.contexts.get(key):
            if fingerprint(["".join(theirs[0])]) != fingerprint(["".join(turns)]):  # a table's cell may break a turn
                raise BadFile(f"Context {key!r} is another dialogue in the file than in the job. Nothing was imported.")
            ids[key] = pk
    if not ids:
        raise BadFile("No context_id in the file is one of the job's. Download the job's contexts to see theirs.")
    return ids


def lines_as_responses(job: Job, system: str, lines: list[str], file_name: str) -> ResponseSet:
    """Line n answers the job's nth context."""
    if lines and RESPONSES_FILE.match(lines[0]):
        raise BadFile(f"{file_name} is a responses file, not one response a line. Add it as a table or JSON Lines.")
    contexts = list(contexts_in_order(job))
    if not any(lines[len(contexts) :]):  # editors leave blank lines at the end
        lines = lines[: len(contexts)]
    if len(lines) != len(contexts):
        raise BadFile(
            f"{file_name} has {len(lines):,} lines and the job has {len(contexts):,} contexts. "
            "It needs one line for each, in the order of the job's downloadable contexts. Nothing was imported."
        )
    return ResponseSet(
        contexts={context.key: (context.turns, context.reference) for context in contexts},
        systems=[system],
        responses={(context.key, system): line for context, line in zip(contexts, lines, strict=True)},
    )


def _refuse_taken_names(job: Job, response_set: ResponseSet) -> None:
    refuse_twin_systems([*job.systems.values_list("name", flat=True), *response_set.systems])
