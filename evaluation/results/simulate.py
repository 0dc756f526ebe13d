"""Made-up ratings for the demo and for benchmarks. They ignore the texts, and the study is marked for good."""

from collections.abc import Iterator
from random import Random
from typing import Any
from uuid import uuid4

from django.db import connection, transaction
from django.utils import timezone

from csrr_model.errors import Refusal
from evaluation.models import Assignment, Entry, Item, Score, Study
from evaluation.results.records import item_batches
from evaluation.studies.recruiting import invite
from generation.bulk import insert_rows

COLUMNS = ("assignment_id", "reply_id", "criterion_id", "value", "points", "position", "seconds", "saved_at")
TAKE_SEAT = """
    UPDATE evaluation_assignment
    SET annotator_id = %s, step = %s, token = %s, claimed_at = %s, expires_at = %s, finished_at = %s WHERE id = %s"""


def simulate_ratings(study: Study, seed: int = 0, share: float = 1.0) -> None:
    """Fill about `share` of the seats, inviting annotators if there are too few."""
    if study.state == Study.State.DRAFT:
        raise Refusal(f"Launch {study.name!r} before simulating its ratings.")
    if study.assignments.filter(annotator__isnull=False).exists():
        raise Refusal(f"Rating has begun in {study.name!r}. Simulated ratings are never mixed with others.")
    study.simulated = True
    study.save(update_fields=["simulated"])
    if (missing := study.ratings_per_response - study.annotators.count()) > 0:
        invite(study, missing)
    study.annotators.update(started_at=timezone.now())
    crowd = _Crowd(study, seed)
    for items in item_batches(study, Item.Kind.RATED):
        crowd.rate(items, share)


class _Crowd:
    """Systems differ in quality, responses vary round it, and annotators differ in harshness and in taste."""

    def __init__(self, study: Study, seed: int) -> None:
        self.random, self.k = Random(seed), study.ratings_per_response
        self.annotators = list(study.annotators.order_by("number").values_list("pk", flat=True))
        self.steps = dict.fromkeys(self.annotators, 0)
        self.points = {pk: len(labels) for pk, labels in study.criteria.values_list("pk", "labels")}
        systems = list(study.systems.order_by("name").values_list("pk", flat=True))
        self.random.shuffle(systems)
        self.quality = {
            (system, criterion): 0.68 - 0.26 * (rank / max(len(systems) - 1, 1)) ** 0.7 + self.random.gauss(0, 0.03)
            for rank, system in enumerate(systems)
            for criterion in self.points
        }
        harshness = {annotator: self.random.gauss(0, 0.05) for annotator in self.annotators}
        self.bias = {(a, system): harshness[a] + self.random.gauss(0, 0.02) for a in harshness for system in systems}

    def rate(self, items: dict[int, str], share: float) -> None:
        entries = Entry.objects.filter(reply__item__in=items).order_by("pk")
        author = dict(entries.values_list("reply_id", "response__system_id"))
        luck = {reply: self.random.gauss(0, 0.17) for reply in author}
        seats = Assignment.objects.filter(item__in=items).order_by("pk")
        taken, scores = [], list[tuple[Any, ...]]()
        stamp = connection.ops.adapt_datetimefield_value(timezone.now())
        for pk, position, seat, order in seats.values_list("pk", "item__position", "seat", "order"):
            if self.random.random() < share:
                annotator = self.annotators[(position * self.k + (seat or 0)) % len(self.annotators)]
                self.steps[annotator] += 1
                taken.append((annotator, self.steps[annotator], uuid4().hex, stamp, stamp, stamp, pk))
                scores += ((pk, *score, stamp) for score in self._scores(annotator, order, author, luck))
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(TAKE_SEAT, taken)
            insert_rows(Score, COLUMNS, scores)

    def _scores(
        self, annotator: int, order: list[int], author: dict[int, int], luck: dict[int, float]
    ) -> Iterator[tuple[int, int, int, int, int, float]]:
        seconds = round(self.random.lognormvariate(2.4, 0.3), 1)
        for position, reply in enumerate(order, start=1):
            for criterion, points in self.points.items():
                system = author[reply]
                felt = self.random.gauss(
                    self.quality[system, criterion] + luck[reply] + self.bias[annotator, system], 0.16
                )
                yield reply, criterion, 1 + round(min(max(felt, 0), 1) * (points - 1)), points, position, seconds
