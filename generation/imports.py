"""Responses that were generated elsewhere."""

from collections.abc import Mapping

from django.contrib.auth.models import User

from generation.bulk import insert_rows
from generation.corpora import store_contexts
from generation.deletion import Thing, all_or_nothing
from generation.models import Corpus, Job, Response, System
from generation.names import checked_name
from generation.responses_file import ResponseSet


def import_responses(name: str, response_set: ResponseSet, owner: User | None) -> Job:
    """A corpus of the file's contexts, a system for each name in it, and a finished job."""
    common = {"name": checked_name(name), "owner": owner, "shared": owner is None, "whole": False}
    with all_or_nothing() as made:
        corpus = Corpus.objects.create(**common, format="responses", dialogues={"test": len(response_set.contexts)})
        made.append(corpus)
        store_contexts(corpus, [(key, "test", *context) for key, context in response_set.contexts.items()])
        ids = dict(corpus.contexts.values_list("key", "pk"))

        job = Job.objects.create(**common, corpus=corpus, state=Job.State.DONE)
        made.append(job)
        insert_rows(Job.contexts.through, ("job_id", "context_id"), ((job.pk, ids[k]) for k in response_set.contexts))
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
    insert_rows(Response, ("job_id", "system_id", "context_id", "text", "error"), rows)
    return systems
