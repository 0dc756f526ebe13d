"""Making a study and changing its design, until launch freezes it."""

from collections.abc import Iterable, Sequence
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
        check_design(study, criteria)  # before the job is touched
        systems.append(imports.add_reference(job))
    with transaction.atomic():
        _save(study, systems, criteria)
    return study


def revise(study: Study, *, add_reference: bool = False, **changes: Any) -> None:
    """Changes fields, `systems` or `criteria`. The instance is left as the database has it."""
    if add_reference:
        changes["systems"] = list(changes.get("systems", study.systems.all()))
        if study.state == Study.State.DRAFT:
            changes["systems"].append(imports.add_reference(study.job))
    with transaction.atomic():
        current = hold(study)
        if current.state != Study.State.DRAFT and (frozen := sorted(changes.keys() - set(RUNNING_FIELDS))):
            raise Refusal(f"Launch has frozen this study's {', '.join(frozen)}. Clone it to change the design.")
        systems = changes.pop("systems", None)
        criteria = changes.pop("criteria", questions_of(list(current.criteria.all())))
        for field, value in changes.items():
            setattr(current, field, value)
        if current.state == Study.State.DRAFT:
            current.launch_attempt = None
            _save(current, list(current.systems.all() if systems is None else systems), criteria)
        else:
            check_design(current, criteria)
            _save_fields(current)
    study.refresh_from_db()


def clone(study: Study, owner: User | None, name: str = "") -> Study:
    """A draft of the same design, without annotators, ratings or the panel's completion link."""
    if owner and not Job.visible_to(owner).filter(pk=study.job_id).exists():
        raise Refusal("This study is shared with you, but its job is not. Ask the owner to share the job too.")
    design = {field: getattr(study, field) for field in (*FROZEN_FIELDS, "lease", "quota", "id_parameter")}
    criteria = questions_of(list(study.criteria.all()))
    name = name or unused_name(study.name, owner)
    return draft_study(name, study.job, owner, systems=study.systems.all(), criteria=criteria, **design)


def unused_name(wanted: str, owner: User | None) -> str:
    taken = set(Study.objects.filter(owner=owner, name__startswith=wanted[:190]).values_list("name", flat=True))
    names = (wanted, *(f"{wanted[:190]} {number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)


def check_design(study: Study, criteria: Sequence[Question]) -> None:
    """Refuses what is wrong whatever the job holds. The study need not be saved."""
    study.name = " ".join(study.name.split())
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


def _save(study: Study, systems: Sequence[System], criteria: Sequence[Question]) -> None:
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
