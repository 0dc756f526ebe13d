"""Work done in a study, and what the study then holds."""

import json
from collections import Counter

from evaluation.models import Entry, Score
from evaluation.rating.leases import claim_next
from evaluation.results.exports import export
from evaluation.studies.recruiting import invite
from generation.models import Event
from tests.evaluation.builders import finish, launched_study

PRACTICE = {"turns": ["Tea?"], "response": "I Swim .", "expected": {"Coherence": [1, 2]}, "feedback": "No answer."}
OVERALL = {"name": "Overall", "question": "Is it good?", "labels": ["No", "Yes"], "control": ""}


def rate(annotator, value=3, seconds=5.0, screens=1000):
    for _ in range(screens):
        if not (assignment := claim_next(annotator)):
            break
        finish(assignment, value, seconds)
    return annotator


def rated_study(*arguments, **options):
    """Every seat is filled, by A001, A002 and so on."""
    study = launched_study(*arguments, **options)
    for annotator in invite(study, study.ratings_per_response):
        rate(annotator)
    return study


def attentive(reply, criterion):
    """Gives what a check expects, and otherwise 3 to 5."""
    return (reply.expected or {}).get(criterion.name, [3 + sum(reply.text.encode()) % 3])[0]


def exported(study):
    return [json.loads(line) for line in b"".join(export(study, "ratings", "jsonl", None).pieces).splitlines()]


def counted(study):
    """The contexts that count in the export, for each annotator."""
    contexts = {(row["annotator"], row["context_id"]) for row in exported(study) if row["counted"]}
    return Counter(annotator for annotator, _ in contexts)


def scores(study):
    return list(Score.objects.filter(assignment__study=study).order_by("pk").values())


def seated_systems(study):
    """For each seat: its item's position, its number, and the systems behind each place on its screen."""
    behind = {}
    entries = Entry.objects.filter(reply__item__study=study).order_by("response__system")
    for reply, system in entries.values_list("reply", "response__system__name"):
        behind[reply] = (*behind.get(reply, ()), system)
    seats = study.assignments.filter(retired="", seat__isnull=False).order_by("item__position", "seat")
    rows = seats.values_list("item__position", "seat", "order")
    return [(position, seat, [behind[reply] for reply in order]) for position, seat, order in rows]


def log():
    return list(Event.objects.order_by("pk").values_list("who", "action", "subject", "detail"))
