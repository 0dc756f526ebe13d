"""One responses file to a launched study, all or nothing."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db import Error

from csrr_model.errors import Refusal
from evaluation.models import Annotator, Study
from evaluation.studies.drafts import check_design, draft_study
from evaluation.studies.freezing import Frozen, describe_gaps
from evaluation.studies.launch import launch
from evaluation.studies.protocol import DEFAULT_CRITERIA
from evaluation.studies.recruiting import annotators_needed, check_invitations
from evaluation.studies.removal import remove_study
from generation.deletion import purge
from generation.imports import import_responses
from generation.responses_file import ResponseSet

NOT_FIELDS = ("criteria", "add_reference")
OWN_ATTEMPT = UUID(int=0)  # marks a draft as ours; any other launch or edit replaces it


@dataclass
class Created:
    study: Study
    frozen: Frozen
    annotators: list[Annotator]


def create_study(name: str, responses: ResponseSet, annotators: int, **design: Any) -> Created:
    """`design` is as `draft_study` takes it, but for `systems`, which are names from the file."""
    check_invitations(annotators)
    if "systems" in design:
        responses = _only(design.pop("systems"), responses)
    if (missing := responses.missing()) and not design.get("drop_incomplete"):
        gap = describe_gaps(*missing[0], len({key for key, _ in missing}))
        raise Refusal(f"{gap} Add --drop-incomplete to leave such contexts out. Nothing was imported.")
    name = " ".join(name.split())
    _clear_interrupted(name)
    planned = Study(name=name, **{key: value for key, value in design.items() if key not in NOT_FIELDS})
    check_design(planned, design.get("criteria", DEFAULT_CRITERIA))
    _check_workforce(planned, len(responses.contexts) - len({key for key, _ in missing}), annotators)

    job = import_responses(name, responses, None)
    try:
        study = draft_study(name, job, None, launch_attempt=OWN_ATTEMPT, **design)
        frozen = launch(study, None, annotators, OWN_ATTEMPT)
    except BaseException:
        with suppress(Error):  # with the database away, a draft stays, which the next try replaces
            for made in job.studies.all():
                remove_study(made)
            purge(job)
        raise
    return Created(study, frozen, list(study.annotators.order_by("number")))


def _only(systems: list[str], responses: ResponseSet) -> ResponseSet:
    if unknown := [name for name in systems if name not in responses.systems]:
        raise Refusal(f"The file has no system {unknown[0]!r}. It has {', '.join(map(repr, responses.systems))}.")
    kept = {(key, system): text for (key, system), text in responses.responses.items() if system in systems}
    return replace(responses, systems=[name for name in responses.systems if name in systems], responses=kept)


def _check_workforce(study: Study, contexts: int, annotators: int) -> None:
    needed = annotators_needed(study.sample_size or contexts, study.ratings_per_response, study.quota)
    if annotators < needed:
        quota = f" with a quota of {study.quota}" if study.quota else ""
        raise Refusal(
            f"{study.ratings_per_response} ratings per response{quota} need at least {needed} annotators, "
            f"not {annotators}: nobody rates a response twice."
        )


def _clear_interrupted(name: str) -> None:
    """What this same command left when it was killed."""
    for study in Study.objects.filter(owner=None, name=name, state=Study.State.DRAFT, launch_attempt=OWN_ATTEMPT):
        remove_study(study)
        if not study.job.studies.exists():
            purge(study.job)
