"""Making a study and changing its design, until launch freezes it."""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from csrr_model.errors import Refusal
from evaluation.models import Criterion, Study
from evaluation.studies.lookup import hold
from evaluation.studies.protocol import (
    DEFAULT_CRITERIA,
    DEFAULT_GUIDELINES,
    Question,
    check_criteria,
    check_practice,
    questions_of,
)
from generation import imports
from generation.models import Job, System
from generation.names import checked_name
from generation.systems import floor

# What may still change after launch: none of it alters what is rated or asked.
RUNNING_FIELDS = ("name", "lease", "quota", "id_parameter", "completion_url")
FROZEN_FIELDS = (
    *("sample_size", "drop_incomplete", "seed", "ratings_per_response", "layout", "surface"),
    *("guidelines", "consent", "practice", "instructed_checks", "degraded_controls"),
)


def draft_study(
    name: str,
    job: Job,
    owner: User | None,
    *,
    systems: Iterable[System] | None = None,
    criteria: Sequence[Question] = DEFAULT_CRITERIA,
    add_reference: bool = False,
    **design: Any,
) -> Study:
    """`design` holds fields of Study. By default all the job's systems are rated on all its contexts."""
    study = Study(name=name, job=job, owner=owner, **{"guidelines": DEFAULT_GUIDELINES, **design})
    systems = list(job.systems.all() if systems is None else systems)
    if add_reference:
        systems.append(_reference(study, criteria))
    with transaction.atomic():
        _save(study, systems, criteria)
    return study


def revise(study: Study, *, add_reference: bool = False, **changes: Any) -> None:
    """Changes fields, `systems` or `criteria`. The instance is left as the database has it."""
    if add_reference:
        planned = copy(study)
        for field in changes.keys() - {"systems", "criteria"}:
            setattr(planned, field, changes[field])
        reference = _reference(planned, changes.get("criteria", questions_of(study)))
        changes["systems"] = [*changes.get("systems", study.systems.all()), reference]
    with transaction.atomic():
        current = hold(study)
        before: dict[str, Any] = {"systems": set(current.systems.all()), "criteria": questions_of(current)}
        after = before | changes
        after["systems"] = set(after["systems"])
        changed = {key for key in after if after[key] != (before[key] if key in before else getattr(current, key))}
        for field in changed - before.keys():
            setattr(current, field, after[field])
        if current.state == Study.State.DRAFT:
            current.launch_attempt = None
            _save(current, after["systems"], after["criteria"])
        elif frozen := sorted(changed - set(RUNNING_FIELDS)):
            raise Refusal(f"Launch has frozen this study's {', '.join(frozen)}. Clone it to change the design.")
        else:
            check_design(current, after["criteria"])
            _save_fields(current)
    study.refresh_from_db()


def _reference(study: Study, criteria: Sequence[Question]) -> System:
    """Only a draft may add it to the job, and only once its design is known to be sound."""
    check_design(study, criteria)
    return imports.add_reference(study.job) if study.state == Study.State.DRAFT else floor(System.Kind.REFERENCE)


def clone(study: Study, owner: User | None, name: str = "") -> Study:
    """A draft of the same design, without annotators, ratings or the panel's completion link."""
    if owner and not Job.visible_to(owner).filter(pk=study.job_id).exists():
        raise Refusal("This study is shared with you, but its job is not. Ask its owner to share the job.")
    design = {field: getattr(study, field) for field in (*FROZEN_FIELDS, "lease", "quota", "id_parameter")}
    name = name or unused_name(study.name, owner)
    return draft_study(name, study.job, owner, systems=study.systems.all(), criteria=questions_of(study), **design)


def unused_name(wanted: str, owner: User | None) -> str:
    wanted = " ".join(wanted.split())
    taken = set(Study.objects.filter(owner=owner, name__startswith=wanted[:190]).values_list("name", flat=True))
    names = (wanted, *(f"{wanted[:190]} {number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)


def check_design(study: Study, criteria: Sequence[Question]) -> None:
    """Refuses what is wrong whatever the job holds. The study need not be saved."""
    study.name = checked_name(" ".join(study.name.split()))
    try:
        study.clean_fields(exclude=["job", "owner"])
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise Refusal(f"{field.replace('_', ' ').capitalize()}: {messages[0]}") from error
    if Study.objects.filter(owner=study.owner, name=study.name).exclude(pk=study.pk).exists():
        raise _name_taken(study)
    check_criteria(criteria)
    check_practice(study.practice, criteria)
    if study.degraded_controls and not any(criterion["control"] for criterion in criteria):
        raise Refusal("Degraded controls need a criterion that names the control which should score low on it.")


def _save(study: Study, systems: Collection[System], criteria: Sequence[Question]) -> None:
    check_design(study, criteria)
    if not systems:
        raise Refusal("A study needs at least one system.")
    if strangers := set(systems) - set(study.job.systems.all()):
        raise Refusal(f"{strangers.pop().name!r} is not a system of the job {study.job.name!r}.")
    _save_fields(study)
    study.systems.set(systems)
    study.criteria.all().delete()
    Criterion.objects.bulk_create(
        Criterion(study=study, position=position, **criterion) for position, criterion in enumerate(criteria)
    )


def _save_fields(study: Study) -> None:
    try:
        study.save()
    except IntegrityError as error:  # the same name, saved by another request a moment ago
        raise _name_taken(study) from error


def _name_taken(study: Study) -> Refusal:
    return Refusal(f"There is already a study named {study.name!r}. Choose another name.")
