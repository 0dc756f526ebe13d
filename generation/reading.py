"""Reading a job in the order of its sample."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from generation.models import Context, Job, Response

BATCH = 500


def contexts_in_order(job: Job) -> Iterator[Context]:
    for batch in _batches(job.context_ids()):
        yield from _contexts(batch)


def failed_context_order(job: Job) -> QuerySet[Any, int]:
    return job.context_order().filter(context__in=job.responses.exclude(error="").values("context"))


def answered_contexts(job: Job, context_ids: Sequence[int]) -> list[tuple[Context, list[Response]]]:
    """A page of contexts, each with the responses that it has so far, failed ones included."""
    systems, responses = job.systems.in_bulk(), defaultdict(list)
    for response in job.responses.filter(system__in=systems, context__in=context_ids).order_by("system"):
        response.system = systems[response.system_id]
        responses[response.context_id].append(response)
    return [(context, responses[context.pk]) for context in _contexts(context_ids)]


def texts_in_order(job: Job) -> Iterator[tuple[Context, list[tuple[str, str]]]]:
    """Each context with the name and text of each system that answered it. Far quicker than whole responses."""
    names = dict(job.systems.values_list("pk", "name"))
    for batch in _batches(job.context_ids()):
        texts = defaultdict(list)
        found = job.responses.filter(system__in=names, context__in=batch, error="").order_by("system")
        for context_id, system_id, text in found.values_list("context", "system", "text"):
            texts[context_id].append((names[system_id], text))
        for context in _contexts(batch):
            yield context, texts[context.pk]


def _contexts(ids: Sequence[int]) -> list[Context]:
    found = Context.objects.in_bulk(ids)
    return [found[pk] for pk in ids]


def _batches(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[start : start + BATCH] for start in range(0, len(ids), BATCH))
