"""Corpora, systems, and the jobs in which systems answer a corpus's contexts."""

from pathlib import Path
from typing import Any, Self

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models

from generation.access import Owned

FLOORS = ("reference", "random", "stock", "retrieval")


class Shareable(Owned):
    shared = models.BooleanField(default=False, help_text="Every researcher on this site may use it.")
    # False while it is stored or deleted, which takes many short transactions. Nobody sees it meanwhile.
    whole = models.BooleanField(default=True)

    class Meta:
        abstract = True

    @classmethod
    def shared_with_filter(cls, user: User) -> models.Q:
        return models.Q(shared=True)

    @classmethod
    def owned_by(cls, user: User) -> models.QuerySet[Self]:
        return super().owned_by(user).filter(whole=True)

    @classmethod
    def visible_to(cls, user: User) -> models.QuerySet[Self]:
        return super().visible_to(user).filter(whole=True)

    @property
    def noun(self) -> str:
        return type(self).__name__.lower()

    @property
    def description(self) -> str:
        """What tells it from others of its name."""
        return f"added {self.created_at.day} {self.created_at:%b %Y %H:%M}"

    def is_managed_by(self, user: User) -> bool:
        return user.is_superuser or self.owner_id == user.pk

    def is_visible_to(self, user: User) -> bool:
        return self.shared or self.is_managed_by(user)


class Corpus(Shareable):
    format = models.CharField(max_length=40)
    # The whole corpus, training split included, relative to the data folder; empty if it came from a responses file.
    file = models.CharField(max_length=200, blank=True)
    dialogues = models.JSONField(default=dict)  # split -> how many
    dropped = models.JSONField(default=dict)  # reason -> how many

    def get_absolute_url(self) -> str:
        return f"/corpora/{self.pk}/"


class Context(models.Model):
    """The turns so far and, optionally, the true next turn."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="contexts")
    key = models.CharField(max_length=200)
    split = models.CharField(max_length=5, default="test")
    turns = models.JSONField()
    reference = models.TextField(null=True)  # noqa: DJ001 - an empty reference is not a missing one

    class Meta:
        constraints = [models.UniqueConstraint(fields=["corpus", "key"], name="one_context_per_key")]


class System(Shareable):
    class Kind(models.TextChoices):
        CHECKPOINT = "checkpoint", "Checkpoint"
        FILE = "file", "File of outputs"
        HUB = "hub", "Hugging Face model"
        ENDPOINT = "endpoint", "OpenAI-compatible endpoint"
        REFERENCE = "reference", "Human reference"
        RANDOM = "random", "Random reply"
        STOCK = "stock", "Stock phrase"
        RETRIEVAL = "retrieval", "TF-IDF retrieval"

    kind = models.CharField(max_length=20, choices=Kind)
    # For a checkpoint, {"path": ...}: absolute, or relative to the data folder.
    settings = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind"], condition=models.Q(kind__in=FLOORS), name="one_of_each_floor")
        ]

    def get_absolute_url(self) -> str:
        return f"/systems/{self.pk}/"

    @property
    def is_floor(self) -> bool:
        return self.kind in FLOORS

    @property
    def origin(self) -> str:
        """Which model this is. Of a path on the server it gives away the last part only."""
        model = self.settings.get("model", "")
        return Path(self.settings.get("path", model)).name if not model or model.startswith("/") else model

    @property
    def description(self) -> str:
        kind = "built in" if self.is_floor else self.get_kind_display()
        return kind if self.origin in ("", self.name) else f"{kind} {self.origin}"

    @property
    def folder(self) -> Path:
        """Where this host finds a checkpoint."""
        return settings.HOME / self.settings["path"]


class Job(Shareable):
    """Several systems' answers to the same seeded sample of contexts."""

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="jobs")
    systems = models.ManyToManyField(System, related_name="jobs")
    contexts = models.ManyToManyField(Context, related_name="jobs")
    seed = models.PositiveIntegerField(default=0)
    decoding = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    metrics = models.JSONField(null=True)  # None until `scoring.score_job` has run
    error = models.TextField(blank=True)  # why it failed
    weights = models.JSONField(default=dict)  # checkpoint's id -> which of its weights answer in this job

    def get_absolute_url(self) -> str:
        return f"/jobs/{self.pk}/"

    def context_order(self) -> models.QuerySet[Any, int]:
        """The contexts' ids in the order of the sample, or of the imported file."""
        return Job.contexts.through.objects.filter(job=self).order_by("pk").values_list("context_id", flat=True)

    def context_ids(self) -> list[int]:
        return list(self.context_order())

    def brought_along(self) -> list[Corpus | System]:
        """What came with its files, and is shared and deleted with it."""
        brought: list[Corpus | System] = list(self.systems.filter(kind=System.Kind.FILE))
        if not self.corpus.file and self.corpus.owner_id == self.owner_id and self.corpus.jobs.count() == 1:
            brought.append(self.corpus)
        return brought


class Response(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="responses", db_index=False)
    system = models.ForeignKey(System, models.PROTECT, related_name="responses")
    context = models.ForeignKey(Context, models.CASCADE, related_name="responses")
    text = models.TextField(blank=True)
    error = models.TextField(blank=True)  # why this context failed; such a row is never rated or scored
    metrics = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "system", "context"], name="one_response_per_context")]
        indexes = [models.Index(fields=["job", "system"], condition=~models.Q(error=""), name="failed_responses")]


class Queue(models.TextChoices):
    DEFAULT = "default"
    GPU = "gpu"


class Work(models.Model):
    """Something repeatable for a worker to do. `leases.py` hands it out."""

    queue = models.CharField(max_length=10, choices=Queue, default=Queue.DEFAULT)
    pending = models.BooleanField(default=True, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    leased_until = models.DateTimeField(null=True)
    error = models.TextField(blank=True)  # of the latest attempt

    class Meta:
        abstract = True


class Chunk(Work):
    """Some of a job's contexts, for one system to answer."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="chunks")
    system = models.ForeignKey(System, models.CASCADE, related_name="+")
    context_ids = models.JSONField()
    size = models.PositiveIntegerField()
    seconds = models.FloatField(null=True)  # spent answering, once the model was loaded


class Scoring(Work):
    """A request for a job's automatic metrics."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="scoring")


class Trial(Work):
    """A dialogue that a researcher typed to see what a system answers."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    system = models.ForeignKey(System, models.CASCADE, related_name="+")
    turns = models.JSONField()
    decoding = models.JSONField(default=dict)
    reply = models.TextField(blank=True)


class Upload(Work):
    """A file that is read for a preview first, and stored once its owner confirms."""

    class Holds(models.TextChoices):
        CORPUS = "corpus"
        RESPONSES = "responses"
        LINES = "lines"

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    holds = models.CharField(max_length=10, choices=Holds)
    name = models.CharField(max_length=200)  # of the corpus, job or system that it becomes
    file = models.CharField(max_length=200)  # relative to the data folder, and never chosen by the user
    file_name = models.CharField(max_length=255)  # what the user calls it
    encoding = models.CharField(max_length=40, default="utf-8")
    preview = models.JSONField(null=True)
    confirmed = models.BooleanField(default=False)
    corpus = models.ForeignKey(Corpus, models.CASCADE, null=True, related_name="+")  # that it became
    job = models.ForeignKey(Job, models.CASCADE, null=True, related_name="+")  # that it joins, or became

    def get_absolute_url(self) -> str:
        return f"/uploads/{self.pk}/"

    @property
    def path(self) -> Path:
        return settings.HOME / self.file

    @property
    def stored(self) -> bool:
        return self.confirmed and not self.pending and not self.error


class Heartbeat(models.Model):
    """When a worker that serves a queue was last alive."""

    queue = models.CharField(max_length=10, choices=Queue, unique=True)
    at = models.DateTimeField()


class Event(models.Model):
    """A line of the audit log."""

    at = models.DateTimeField(auto_now_add=True)
    who = models.CharField(max_length=150)
    action = models.CharField(max_length=40)
    subject = models.TextField()
    detail = models.TextField(blank=True)
