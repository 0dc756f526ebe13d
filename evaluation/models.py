"""Studies, what they froze at launch, and the ratings given in them."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator, URLValidator
from django.db import models
from django.db.models import F, Q

from generation.access import Owned
from generation.models import Job, Response, System

MAX_POINTS = 11
MAX_RATINGS_PER_RESPONSE = 500
MAX_CHECKS = 20


def new_token() -> str:
    return secrets.token_urlsafe(18)


def between(lowest: int | timedelta, highest: int | timedelta) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(lowest), MaxValueValidator(highest)]


class Study(Owned):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    class Layout(models.TextChoices):
        TOGETHER = "together", "All responses to a dialogue on one screen"
        SINGLE = "single", "One response a screen"

    class Surface(models.TextChoices):
        AUTO = "auto", "Level case and spacing if systems differ in them"
        LEVEL = "level", "Always level case and spacing"
        KEEP = "keep", "Show text untouched"

    shared_with = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="shared_studies")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    launched_at = models.DateTimeField(null=True, blank=True)
    # Names the launch that is writing this draft's items. Whatever else changes the draft replaces it, which stops it.
    launch_attempt = models.UUIDField(null=True, blank=True)
    simulated = models.BooleanField(default=False)  # its ratings were drawn by a program

    job = models.ForeignKey(Job, models.PROTECT, related_name="studies")
    systems = models.ManyToManyField(System, related_name="studies")
    sample_size = models.PositiveIntegerField(null=True, blank=True, validators=between(1, 10**6))  # None: all
    drop_incomplete = models.BooleanField(default=False)  # leave out contexts that some system did not answer
    seed = models.PositiveIntegerField(default=0, validators=between(0, 2**31 - 1))
    ratings_per_response = models.PositiveSmallIntegerField(default=7, validators=between(1, MAX_RATINGS_PER_RESPONSE))
    layout = models.CharField(max_length=10, choices=Layout, default=Layout.TOGETHER)
    surface = models.CharField(max_length=10, choices=Surface, default=Surface.AUTO)
    levelled = models.BooleanField(default=False)  # what `surface` came to at launch

    guidelines = models.TextField(blank=True)
    consent = models.TextField(blank=True)
    lease = models.DurationField(
        default=timedelta(minutes=30), validators=between(timedelta(seconds=1), timedelta(days=30))
    )
    # Contexts a person, checks and practice aside.
    quota = models.PositiveIntegerField(null=True, blank=True, validators=between(1, 10**6))
    practice = models.JSONField(default=list, blank=True)  # as `studies.protocol.Practice`; launch makes items of them
    instructed_checks = models.PositiveSmallIntegerField(default=0, validators=between(0, MAX_CHECKS))  # a person
    degraded_controls = models.PositiveSmallIntegerField(default=0, validators=between(0, MAX_CHECKS))

    open_token = models.CharField(max_length=32, null=True, blank=True, unique=True)  # None: no open link
    id_parameter = models.CharField(
        max_length=60,
        blank=True,  # the open link then asks for no id
        default="PROLIFIC_PID",
        validators=[RegexValidator(r"\A[\w.-]+\Z", "Use letters, digits, dots, hyphens and underscores only.")],
    )
    completion_url = models.URLField(max_length=500, blank=True, validators=[URLValidator(["http", "https"])])

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "name"], name="one_study_per_owner_and_name"),
            models.UniqueConstraint(fields=["name"], condition=Q(owner=None), name="one_ownerless_study_per_name"),
        ]

    @classmethod
    def shared_with_filter(cls, user: User) -> Q:
        return Q(pk__in=user.shared_studies.values("pk"))


class Criterion(models.Model):
    """A question, answered from 1 to `len(labels)`."""

    class Control(models.TextChoices):
        NONE = "", "None"
        SHUFFLED = "shuffled", "Shuffled words"
        SWAPPED = "swapped", "Another dialogue's reply"
        STOCK = "stock", "A stock phrase"

    study = models.ForeignKey(Study, models.CASCADE, related_name="criteria")
    position = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=60)
    question = models.TextField()
    labels = models.JSONField()
    control = models.CharField(max_length=10, choices=Control, blank=True)  # the degraded reply that must score low

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_criterion_per_name")]


class Item(models.Model):
    """A dialogue as annotators read it. Only rated items have seats; each person meets the others once."""

    class Kind(models.TextChoices):
        RATED = "rated"
        PRACTICE = "practice"
        INSTRUCTED = "instructed"
        DEGRADED = "degraded"

    study = models.ForeignKey(Study, models.CASCADE, related_name="items", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.RATED)
    position = models.PositiveIntegerField()
    key = models.CharField(max_length=200)  # the context's id in exports
    turns = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["study", "kind", "position"])]


class Reply(models.Model):
    """A text as it is shown. Systems that said the same share one, and so share its rating."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="replies")
    text = models.TextField(blank=True)
    # Criterion name -> [lowest, highest] right score, on a practice reply and on the planted reply of a check.
    expected = models.JSONField(null=True)
    feedback = models.TextField(blank=True)


class Entry(models.Model):
    """Whose response a reply is. Nothing that annotators reach reads this table."""

    reply = models.ForeignKey(Reply, models.CASCADE, related_name="entries")
    response = models.ForeignKey(Response, models.PROTECT, related_name="+")


class Annotator(models.Model):
    """A person in one study, known by an unguessable link."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="annotators")
    number = models.PositiveIntegerField()
    token = models.CharField(max_length=32, default=new_token, unique=True)
    # A name that the researcher typed, or a panel's participant id. Personal data: never in exports, and erasable.
    identity = models.CharField(max_length=200, blank=True)
    from_open_link = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)  # when they accepted the guidelines and any consent text
    revoked = models.BooleanField(default=False)
    excluded_because = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_annotator_per_number"),
            models.UniqueConstraint(
                fields=["study", "identity"],
                condition=Q(from_open_link=True) & ~Q(identity=""),
                name="one_annotator_per_panel_id",
            ),
        ]

    @property
    def pseudonym(self) -> str:
        return f"A{self.number:03}"


class Assignment(models.Model):
    """One annotator rating every reply to one item. Launch makes k for each rated item: its seats."""

    class Retired(models.TextChoices):
        LIVE = ""
        EXPIRED = "expired"
        SKIPPED = "skipped"
        EXCLUDED = "excluded"
        REPLACED = "replaced"  # its annotator was excluded and is back, but somebody else has taken the seat

    study = models.ForeignKey(Study, models.CASCADE, related_name="assignments")
    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments")
    seat = models.PositiveSmallIntegerField(null=True)  # 0 to k - 1; None for checks and practice
    seats = models.PositiveSmallIntegerField()  # k, copied so that the database can enforce it
    order = models.JSONField()  # reply ids, as shown
    annotator = models.ForeignKey(Annotator, models.CASCADE, null=True, related_name="assignments", db_index=False)
    step = models.PositiveIntegerField(null=True)  # 1 for the first that its annotator was given, and so on
    token = models.UUIDField(null=True)
    claimed_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    retired = models.CharField(max_length=10, choices=Retired, blank=True)
    skip_reason = models.TextField(blank=True)
    comment = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "seat"], condition=Q(retired=""), name="one_live_row_per_seat"),
            models.UniqueConstraint(fields=["annotator", "item"], name="one_seat_per_annotator_and_item"),
            models.UniqueConstraint(fields=["annotator", "step"], name="one_assignment_per_step"),
            models.CheckConstraint(condition=Q(seat__lt=F("seats")), name="at_most_k_seats"),
        ]
        # With these, no query on the way from one screen to the next reads more rows in a larger study.
        indexes = [
            models.Index(fields=["study", "item", "seat"], condition=Q(annotator=None), name="free_seats"),
            models.Index(
                fields=["study", "expires_at"],
                condition=Q(expires_at__isnull=False, finished_at=None, retired=""),
                name="leased_seats",
            ),
            models.Index(fields=["annotator"], condition=Q(finished_at=None, retired__gt=""), name="given_up"),
            models.Index(fields=["annotator"], condition=Q(seat=None), name="checks_and_practice"),
        ]


class Score(models.Model):
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="scores", db_index=False)
    reply = models.ForeignKey(Reply, models.CASCADE, related_name="scores")
    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="scores")
    value = models.PositiveSmallIntegerField()
    points = models.PositiveSmallIntegerField()  # the top of the scale, copied so that the database can enforce it
    position = models.PositiveSmallIntegerField()  # of the reply among its item's, from 1
    seconds = models.FloatField(null=True)  # spent on the screen, divided by the replies on it
    saved_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "reply", "criterion"], name="one_score_per_question"),
            models.CheckConstraint(
                condition=Q(value__gte=1, value__lte=F("points"), points__lte=MAX_POINTS), name="score_on_scale"
            ),
        ]


class Revision(models.Model):
    """A value that a score had before its annotator changed it."""

    score = models.ForeignKey(Score, models.CASCADE, related_name="revisions")
    value = models.PositiveSmallIntegerField()
    replaced_at = models.DateTimeField()
