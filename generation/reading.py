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


def answered_contexts(job: Job, context_ids: Sequence[int]) -> Iterator[tuple[Context, list[Response]]]:
    """Each context with the responses that it has so far, failed ones included."""
    systems = job.systems.in_bulk()
    for batch in _batches(context_ids):
        responses = defaultdict(list)
        for response in job.responses.filter(system__in=systems, context__in=batch).defer("metrics").order_by("system"):
            response.system = systems[response.system_id]
            responses[response.context_id].append(response)
        for context in _contexts(batch):
            yield context, responses[context.pk]


def _contexts(ids: Sequence[int]) -> list[Context]:
    found = Context.objects.in_bulk(ids)
    return [found[pk] for pk in ids]


def _batches(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[start : start + BATCH] for start in range(0, len(ids), BATCH))
