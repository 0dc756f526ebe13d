"""Renaming a system, wherever tables name it."""

from django.contrib.auth.models import User
from django.db import transaction

from csrr_model.errors import Refusal
from generation import audit
from generation.jobs import forget_metrics, lock
from generation.models import Job, System
from generation.names import checked_name


@transaction.atomic
def rename(system: System, name: str, by: User | None) -> None:
    name = checked_name(name)
    if system.is_floor:
        raise Refusal(f"{system.name!r} is built in, and cannot be renamed.")
    if name == system.name:
        return
    for job in system.jobs.order_by("pk"):
        lock(job)
        if job.systems.filter(name=name).exists():
            raise Refusal(f"Job {job.pk} has this system and another called {name!r}. Choose a different name.")
        _rename_in_metrics(job, system, name)
    audit.record(by, "rename", system, f"system {system.pk} to {name}")
    system.name = name
    system.save(update_fields=["name"])


def _rename_in_metrics(job: Job, system: System, name: str) -> None:
    job.refresh_from_db(fields=["metrics"])
    if job.metrics is None:
        return forget_metrics(job)  # a worker may be scoring it under the old name
    for row in job.metrics["rows"]:
        if row["system_id"] == system.pk:
            row["system"] = name
    job.save(update_fields=["metrics"])
