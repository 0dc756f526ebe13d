"""A job's automatic metrics, computed by a worker or a command and stored, so that pages only read them."""

import json
from collections.abc import Hashable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet

from csrr_model.config import IMPORTANCE_SAMPLES
from csrr_model.corpora import Dialogue
from csrr_model.errors import Refusal
from csrr_model.manifest import read_manifest
from generation.bulk import paced
from generation.metrics.catalog import NO_REFERENCE, Row, Table, Value, no_value
from generation.models import Job, Response, System
from generation.systems import weights_of

if TYPE_CHECKING:
    from generation.metrics.table import Answers


def vector_store() -> Path:
    return settings.HOME / "vectors.sqlite3"


def vectors_installed() -> bool:
    return vector_store().exists()


def install_vectors(path: Path | str) -> tuple[str | None, int]:
    """Replace the site's word vectors and score its jobs with them. Returns their name and the number of jobs."""
    from generation.metrics.vectors import write_store

    write_store(path, vector_store())
    name = _vectors_name()
    scored = Job.objects.filter(metrics__isnull=False)
    stale = [job for job in scored if job.metrics and job.metrics["vectors"] != name]
    for job in stale:
        score_job(job)
    return name, len(stale)


def score_job(job: Job) -> None:
    """Fill `Job.metrics` and each `Response.metrics`. Safe to repeat."""
    while True:
        inputs = _inputs(job)
        table = _score(job)
        # A job that was extended meanwhile is running again, and is scored when it is done.
        if not Job.objects.filter(pk=job.pk, state=inputs[0]).update(metrics=table):
            return
        job.metrics = table
        if _inputs(job) == inputs:
            return


def sample_metrics(responses: Iterable[Response], job: Job) -> Table:
    """The metrics over some of a scored job's responses, such as a study's, from their stored values."""
    from generation.metrics.summary import Settings
    from generation.metrics.table import Answers, summarise_systems

    table = job.metrics or {"rows": [], "vectors": None}
    rows = [row for row in table["rows"] if row["system_id"]]
    systems = {row["system_id"]: Answers(row["system"], {}, row["system_id"], row["role"]) for row in rows}
    for response in responses:
        if response.metrics and (system := systems.get(response.system_id)):
            system.texts[response.context_id] = response.text
            system.items[response.context_id] = response.metrics
    return summarise_systems([system for system in systems.values() if system.texts], Settings(table["vectors"]))


def _answered(job: Job) -> QuerySet[Response]:
    return Response.objects.filter(job=job, system__in=job.systems.all(), error="")


def _inputs(job: Job) -> tuple[str | None, int, str | None]:
    return (
        Job.objects.filter(pk=job.pk).values_list("state", flat=True).first(),
        _answered(job).count(),
        _vectors_name(),
    )


def _vectors_name() -> str | None:
    from generation.metrics.vectors import read_store

    vectors = read_store(vector_store())
    return vectors.name if vectors else None


def _score(job: Job) -> Table:
    from generation.metrics.table import Answers, score_systems
    from generation.metrics.vectors import read_store

    systems = list(job.systems.order_by("pk"))
    answers = {system.pk: Answers(system.name, system_id=system.pk) for system in systems}
    references: dict[Hashable, str | None] = dict(job.contexts.order_by("pk").values_list("pk", "reference"))
    responses = _answered(job).order_by("context_id").values_list("pk", "system_id", "context_id", "text")
    ids: list[tuple[int, Answers, int]] = []
    for pk, system_id, context_id, text in responses:
        if system_id in answers and context_id in references:
            answers[system_id].texts[context_id] = text
            ids.append((pk, answers[system_id], context_id))

    table = score_systems(references, list(answers.values()), partial(read_store, vector_store()))
    _store_items(ids)
    for system, row in zip(systems, table["rows"], strict=False):
        if system.kind == System.Kind.CHECKPOINT:
            row["values"]["perplexity"] = _stored_perplexity(job, row) or _perplexity(job, system)
    return table


def _store_items(ids: "list[tuple[int, Answers, int]]") -> None:
    statement = f"UPDATE {Response._meta.db_table} SET metrics = %s WHERE id = %s"
    for batch in paced(ids, rows_each=8):
        rows = [(json.dumps(system.items[context_id]), pk) for pk, system, context_id in batch]
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(statement, rows)


def _stored_perplexity(job: Job, row: Row) -> Value | None:
    """Perplexity costs a pass of the network, and new word vectors do not change it."""
    for stored in job.metrics["rows"] if job.metrics else ():
        value = stored["values"].get("perplexity")
        same = (stored["system_id"], stored["responses"]) == (row["system_id"], row["responses"])
        if same and value and value["value"] is not None:
            return value
    return None


def _perplexity(job: Job, system: System) -> Value:
    contexts = job.contexts.order_by("pk").values_list("key", "turns", "reference")
    dialogues = [Dialogue(key, (*turns, reference)) for key, turns, reference in contexts if reference]
    if not dialogues:
        return no_value(NO_REFERENCE)
    try:
        manifest, weights = read_manifest(system.folder), weights_of(system)
        if job.weights.get(str(system.pk), weights) != weights:
            return no_value("The checkpoint has changed since it gave these responses.")

        from csrr_model.responder import Responder

        perplexity = Responder.load(system.folder).perplexity(dialogues)
    except Refusal:
        return no_value("The checkpoint could not be read, or was trained on some of these dialogues.")
    exact = manifest.model == "hred"
    signature = (
        f"perplexity|n:{len(dialogues)}|tok:{manifest.tokenizer}|vocabulary:{manifest.vocabulary_size}"
        f"|target:last-turn|{'exact' if exact else f'importance-samples:{IMPORTANCE_SAMPLES}'}"
    )
    note = "" if exact else "An upper bound, as for every model with latent variables."
    return Value(value=perplexity, low=None, high=None, n=len(dialogues), signature=signature, note=note)
