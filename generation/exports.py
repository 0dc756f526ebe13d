"""A job's contexts and responses as files that this site, and `csrr_model generate`, read again."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, StreamingHttpResponse

from csrr_model.errors import Refusal
from generation import audit
from generation.access import signed_in
from generation.attachments import Export, attachment
from generation.models import Context, Job
from generation.reading import contexts_in_order, texts_in_order
from generation.sheets import MEDIA_TYPES, WRITERS

COLUMNS = {
    "responses": ("context_id", "context", "system", "response", "reference"),
    "contexts": ("context_id", "context", "reference"),
}
FORMATS = tuple(WRITERS)


def export(job: Job, what: str, format: str, by: User | None) -> Iterator[bytes]:
    """A failed context is left out of the responses, so that its error is never read back as text."""
    if what not in COLUMNS or format not in FORMATS:
        raise Refusal(f"A job exports {' or '.join(COLUMNS)}, as {', '.join(FORMATS)}.")
    audit.record(by, "export", job, f"{what} of job {job.pk} as {format}")
    return WRITERS[format](COLUMNS[what], _responses(job, format) if what == "responses" else _contexts(job, format))


def download(request: HttpRequest, job: Job, what: str, format: str) -> StreamingHttpResponse:
    pieces = export(job, what, format, signed_in(request))
    return attachment(request, Export(f"job-{job.pk}-{what}.{format}", MEDIA_TYPES[format], pieces))


def _contexts(job: Job, format: str) -> Iterator[Sequence[Any]]:
    return ((context.key, _turns(context, format), context.reference) for context in contexts_in_order(job))


def _responses(job: Job, format: str) -> Iterator[Sequence[Any]]:
    for context, texts in texts_in_order(job):
        turns = _turns(context, format)
        for system, text in texts:
            yield context.key, turns, system, text, context.reference


def _turns(context: Context, format: str) -> list[str] | str:
    """In a table's cell, a line is a turn."""
    return context.turns if format == "jsonl" else "\n".join(" ".join(turn.splitlines()) for turn in context.turns)
