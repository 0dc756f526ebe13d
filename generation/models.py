"""Corpora, systems, and the jobs in which systems answer a corpus's contexts."""

from django.contrib.auth.models import User
from django.db import models

from generation.access import Owned


class Shareable(Owned):
    shared = models.BooleanField(default=False, help_text="Every researcher on this site may use it.")

    class Meta:
        abstract = True

    @classmethod
    def shared_with_filter(cls, user: User) -> models.Q:
        return models.Q(shared=True)


class Corpus(Shareable):
    format = models.CharField(max_length=40)
    # The whole corpus, training split included, relative to the data folder; empty if it came from a responses file.
    file = models.CharField(max_length=200, blank=True)
    dialogues = models.JSONField(default=dict)  # split -> how many
    dropped = models.JSONField(default=dict)  # reason -> how many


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


class Response(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="responses")
    system = models.ForeignKey(System, models.PROTECT, related_name="responses")
    context = models.ForeignKey(Context, models.CASCADE, related_name="responses")
    text = models.TextField(blank=True)
    error = models.TextField(blank=True)  # why this context failed; such a row is never rated or scored
    metrics = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "system", "context"], name="one_response_per_context")]


class Event(models.Model):
    """A line of the audit log."""

    at = models.DateTimeField(auto_now_add=True)
    who = models.CharField(max_length=150)
    action = models.CharField(max_length=40)
    subject = models.TextField()
    detail = models.TextField(blank=True)
