"""How far a study has come and how each person rates, in a number of queries that does not grow with it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Avg, Count, Max, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce, Least
from django.utils import timezone

from evaluation.models import Annotator, Assignment, Item, Reply, Score, Study
from evaluation.studies.screening import LONGEST_PLAUSIBLE, Conduct, as_expected, flags, scored_lower, usual_pace

LIVE_SEAT = Q(retired="", seat__isnull=False)
FINISHED = Q(finished_at__isnull=False)


@dataclass(frozen=True)
class Progress:
    """A seat is one person's rating of one context."""

    contexts: int
    complete_contexts: int
    seats: int
    finished: int
    in_hand: int

    @property
    def percent(self) -> int:
        return 100 * self.finished // self.seats if self.seats else 0

    @property
    def left(self) -> int:
        return self.seats - self.finished


@dataclass(frozen=True)
class Check:
    """One person's answer to a planted reply."""

    kind: str
    text: str
    answers: list[tuple[str, int, list[int]]]  # criterion, score, [lowest, highest] expected
    passed: bool


@dataclass
class Standing:
    annotator: Annotator
    rated: int = 0  # contexts, whether or not they count
    counted: int = 0
    skipped: int = 0
    seconds: float = 0  # on every screen, checks and practice included, breaks not
    last_active: datetime | None = None
    agreement: float | None = None
    conduct: Conduct = field(default_factory=Conduct)
    checks: list[Check] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)

    @property
    def has_begun(self) -> bool:
        return bool(self.annotator.started_at or self.rated)


def progress(study: Study) -> Progress:
    if study.state == Study.State.DRAFT:
        return Progress(0, 0, 0, 0, 0)
    seats = study.assignments.filter(LIVE_SEAT)
    in_hand = ~FINISHED & Q(expires_at__gt=timezone.now())
    counts = seats.aggregate(all=Count("pk"), finished=Count("pk", FINISHED), in_hand=Count("pk", in_hand))
    complete = seats.filter(FINISHED).values("item").annotate(n=Count("pk")).filter(n=study.ratings_per_response)
    contexts = study.items.filter(kind=Item.Kind.RATED).count()
    return Progress(contexts, complete.count(), counts["all"], counts["finished"], counts["in_hand"])


def with_progress(studies: QuerySet[Study]) -> QuerySet[Any]:
    """Gives each study `seats` and `finished`."""
    seats = Assignment.objects.filter(LIVE_SEAT, study=OuterRef("pk"), study__launched_at__isnull=False)
    counts = seats.values("study").annotate(n=Count("pk")).values("n")
    finished = seats.filter(FINISHED).values("study").annotate(n=Count("pk")).values("n")
    return studies.annotate(seats=Coalesce(Subquery(counts), 0), finished=Coalesce(Subquery(finished), 0))


def notes(study: Study) -> QuerySet[Assignment]:
    """Assignments with a comment or a reason for skipping, the latest first."""
    noted = study.assignments.exclude(comment="", skip_reason="")
    return noted.select_related("annotator", "item").order_by("-claimed_at", "-pk")


def standings(study: Study, *, with_agreement: bool = False) -> list[Standing]:
    people = {annotator.pk: Standing(annotator) for annotator in study.annotators.order_by("number")}
    scores = Score.objects.filter(assignment__study=study, assignment__finished_at__isnull=False)
    # Someone may join between these queries. The next reading will show them.
    known: dict[int, Standing] = defaultdict(lambda: Standing(Annotator()), people)
    _count_work(study, known)
    _read_scores(study, scores, known)
    _grade_checks(study, scores, known)
    usual = usual_pace([person.conduct for person in people.values()])
    for person in people.values():
        person.flags = flags(person.conduct, usual)
    if with_agreement and any(person.rated for person in people.values()):
        from evaluation.results.summary import annotator_agreement  # brings NumPy

        for pk, correlation in annotator_agreement(study).items():
            known[pk].agreement = correlation
    return list(people.values())


def standing(annotator: Annotator) -> Standing:
    """Flags and agreement depend on everyone else."""
    return next(each for each in standings(annotator.study, with_agreement=True) if each.annotator == annotator)


def _count_work(study: Study, people: dict[int, Standing]) -> None:
    work = study.assignments.filter(annotator__isnull=False).values_list("annotator")
    for pk, rated, counted, skipped, last_active in work.annotate(
        rated=Count("pk", FINISHED & Q(seat__isnull=False)),
        counted=Count("pk", FINISHED & LIVE_SEAT),
        skipped=Count("pk", Q(retired=Assignment.Retired.SKIPPED)),
        last_active=Max("finished_at"),
    ):
        person = people[pk]
        person.rated, person.counted, person.skipped, person.last_active = rated, counted, skipped, last_active


def _read_scores(study: Study, scores: QuerySet[Score], people: dict[int, Standing]) -> None:
    names = dict(study.criteria.values_list("pk", "name"))
    given = scores.filter(assignment__seat__isnull=False).values_list("assignment__annotator", "criterion", "value")
    for pk, criterion, value, times in given.annotate(times=Count("pk")):
        people[pk].conduct.scores.setdefault(names[criterion], Counter())[value] = times

    # Every criterion of a response carries the same seconds.
    timed = scores.filter(criterion=min(names), seconds__isnull=False)
    screens = timed.values_list("assignment__annotator", "assignment__seat", "assignment")
    for pk, seat, _, each, total in screens.annotate(
        each=Avg("seconds"), total=Sum(Least("seconds", float(LONGEST_PLAUSIBLE)))
    ):
        people[pk].seconds += total
        if seat is not None:
            people[pk].conduct.seconds.append(each)


def _grade_checks(study: Study, scores: QuerySet[Score], people: dict[int, Standing]) -> None:
    kinds = [kind for kind in Item.Kind if kind != Item.Kind.RATED]
    replies = Reply.objects.filter(item__study=study, item__kind__in=kinds, expected__isnull=False)
    planted = {reply.pk: reply for reply in replies.select_related("item")}
    answers: dict[tuple[int, int], dict[str, int]] = defaultdict(dict)
    rows = scores.filter(reply__in=replies).order_by("assignment")
    for pk, reply_id, name, value in rows.values_list("assignment__annotator", "reply", "criterion__name", "value"):
        answers[pk, reply_id][name] = value
    for (pk, reply_id), given in answers.items():
        reply, conduct = planted[reply_id], people[pk].conduct
        kind, expected = reply.item.kind, reply.expected or {}
        passed = scored_lower(expected, given, conduct) if kind == Item.Kind.DEGRADED else as_expected(expected, given)
        getattr(conduct, kind).add(passed)
        graded = [(name, value, expected[name]) for name, value in given.items() if name in expected]
        people[pk].checks.append(Check(kind, reply.text, graded, passed))
