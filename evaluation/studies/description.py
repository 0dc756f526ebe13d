"""A study's design as plain data, for the API and for TOML files."""

import tomllib
from datetime import timedelta
from difflib import get_close_matches
from math import ceil
from pathlib import Path
from typing import Any

import tomli_w
from django.contrib.auth.models import User
from django.db.models import QuerySet
from rest_framework import serializers as s

from csrr_model.errors import BadFile, Refusal
from evaluation.models import Criterion, Study
from evaluation.studies.drafts import draft_study, unused_name
from evaluation.studies.protocol import MAX_CRITERIA, MAX_PRACTICE
from generation.models import Job, System
from generation.names import find

MAX_FILE_BYTES = 1_000_000


class Strict(s.Serializer):
    """A misspelt key would otherwise be a silent default."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            key = min(unknown)
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(key.lower(), list(self.fields), n=1))
            raise s.ValidationError({ascii(key)[1:-1]: [f"There is no such setting here.{hint}"]})
        return super().to_internal_value(data)


class Choice(s.ChoiceField):
    def __init__(self, choices: list[str], **options: Any) -> None:
        hint = f"Give one of {', '.join(filter(None, choices))}."
        super().__init__(choices, error_messages={"invalid_choice": hint}, **options)


class Minutes(s.IntegerField):
    def to_internal_value(self, data: Any) -> Any:
        if not 1 <= (minutes := super().to_internal_value(data)) <= 30 * 24 * 60:
            raise s.ValidationError("Give 1 minute to 30 days.")
        return timedelta(minutes=minutes)

    def to_representation(self, value: Any) -> int:
        return ceil(value.total_seconds() / 60)


class Limit(s.IntegerField):
    """TOML has no null, so a file lifts a limit with a word."""

    def __init__(self, word: str) -> None:
        hint = {"invalid": f'Give a whole number, or "{word}".'}
        super().__init__(required=False, allow_null=True, error_messages=hint)
        self.word = word

    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return super().validate_empty_values(None if data == self.word else data)


class CriterionSerializer(Strict):
    name = s.CharField()
    question = s.CharField()
    labels = s.ListField(child=s.CharField(), help_text="One for each of 2 to 11 points, the lowest first.")
    control = Choice(Criterion.Control.values, default="", help_text="The degraded reply that must score low.")


class PracticeSerializer(Strict):
    turns = s.ListField(child=s.CharField())
    response = s.CharField(allow_blank=True, trim_whitespace=False)
    expected = s.DictField(child=s.ListField(child=s.IntegerField()), help_text="Criterion: [lowest, highest].")
    feedback = s.CharField()


class SystemNames(s.ListField):
    child = s.CharField()

    def to_representation(self, systems: Any) -> list[str]:
        return [system.name for system in sorted(systems.all(), key=lambda system: system.pk)]


class DesignSerializer(Strict):
    """A study's settings. One that is left out keeps its value, or in a new study its default."""

    # Types only: `drafts` decides which values are allowed.
    name = s.CharField(required=False)
    systems = SystemNames(required=False, help_text="Names of the job's systems; by default all of them.")
    add_reference = s.BooleanField(required=False, write_only=True, help_text="Rate the human reference too.")
    sample_size = s.IntegerField(required=False, allow_null=True, help_text="Null: every context of the job.")
    drop_incomplete = s.BooleanField(required=False, help_text="Leave out contexts that some system did not answer.")
    seed = s.IntegerField(required=False)
    ratings_per_response = s.IntegerField(required=False)
    layout = Choice(Study.Layout.values, required=False)
    surface = Choice(Study.Surface.values, required=False, help_text="When to level case and spacing.")
    lease_minutes = Minutes(source="lease", required=False)
    quota = s.IntegerField(required=False, allow_null=True, help_text="The most contexts that one person rates.")
    instructed_checks = s.IntegerField(required=False)
    degraded_controls = s.IntegerField(required=False)
    id_parameter = s.CharField(required=False, allow_blank=True)
    completion_url = s.CharField(required=False, allow_blank=True)
    guidelines = s.CharField(required=False, allow_blank=True)
    consent = s.CharField(required=False, allow_blank=True)
    criteria: s.Field = s.ListSerializer(child=CriterionSerializer(), required=False, max_length=MAX_CRITERIA)
    practice: s.Field = s.ListSerializer(child=PracticeSerializer(), required=False, max_length=MAX_PRACTICE)


class FileSerializer(DesignSerializer):
    job = s.CharField(required=False)
    job_id = s.IntegerField(required=False)  # tells apart jobs of one name
    sample_size = Limit("all")
    quota = Limit("none")


def to_toml(study: Study) -> str:
    design = {key: value for key, value in DesignSerializer(study).data.items() if value is not None}
    if not study.practice:
        del design["practice"]  # after `practice = []`, TOML would not let anyone add a [[practice]]
    # On another site the job may not have the reference yet.
    if reference := study.systems.filter(kind=System.Kind.REFERENCE).first():
        design["systems"].remove(reference.name)
        design = {"systems": design["systems"], "add_reference": True, **design}
    source = {"name": study.name, "job": study.job.name, "job_id": study.job_id}
    return tomli_w.dumps(source | design, multiline_strings=True)


def read_toml(content: bytes, file_name: str) -> dict[str, Any]:
    """Give it `MAX_FILE_BYTES + 1` bytes at most."""
    if len(content) > MAX_FILE_BYTES:
        raise BadFile(f"{file_name} is larger than 1 MB, the limit for a study file.")
    try:
        described = FileSerializer(data=tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise BadFile(f"{file_name} is not UTF-8 text, as TOML must be. Save it again as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise BadFile(f"{file_name} is not a TOML file: {error}.") from error
    if not described.initial_data:
        raise BadFile(f"{file_name} holds no settings.")
    if not described.is_valid():
        raise BadFile(f"{file_name}, {_first_error(described.errors)}")
    return dict(described.validated_data)


def read_toml_file(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return read_toml(file.read(MAX_FILE_BYTES + 1), path.name)


def draft_from(design: dict[str, Any], owner: User | None, jobs: QuerySet[Job], job: Job | None = None) -> Study:
    """`design` is what `read_toml` gave. Its job is looked for among `jobs`, unless `job` takes its place.

    A name that is taken gets a number, as the file often comes from a study that is still here.
    """
    if job is None:
        if "job" not in design:
            raise Refusal('The study file names no job. Add a line such as job = "my job".')
        job = jobs.filter(pk=design.get("job_id", 0), name=design["job"]).first() or find(jobs, design["job"])
    settings = settings_for(job, design)
    return draft_study(unused_name(settings.pop("name", job.name), owner), job, owner, **settings)


def settings_for(job: Job, design: dict[str, Any]) -> dict[str, Any]:
    """A design as `drafts` takes it: with the job's systems in place of their names."""
    settings = {key: value for key, value in design.items() if key not in ("job", "job_id")}
    if "systems" in design:
        systems = {system.name: system for system in job.systems.order_by("pk")}
        if unknown := [name for name in design["systems"] if name not in systems]:
            known = ", ".join(map(repr, systems))
            raise Refusal(f"The job {job.name!r} has no system {unknown[0]!r}. It has {known}.")
        settings["systems"] = [systems[name] for name in design["systems"]]
    return settings


def _first_error(errors: Any) -> str:
    """DRF nests errors as the data is nested. This gives "criteria 2 labels: This field is required."."""
    if isinstance(errors, list) and isinstance(errors[0], str):
        return f": {errors[0]}"
    key, inner = next((k, v) for k, v in (errors.items() if isinstance(errors, dict) else enumerate(errors)) if v)
    place = key + 1 if isinstance(key, int) else "" if key == "non_field_errors" else key
    return f"{place} {_first_error(inner)}".replace(" :", ":").strip()
