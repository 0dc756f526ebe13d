"""Studies with ratings in them, and their exports as values."""

import json
import random

from evaluation.models import Assignment, Revision
from evaluation.rating.leases import claim_next, retire
from evaluation.results.exports import export
from evaluation.results.simulate import simulate_ratings
from evaluation.studies.exclusion import exclude
from evaluation.studies.recruiting import invite
from generation.scoring import score_job
from tests.evaluation.builders import finish, launched_study

PRACTICE = {"turns": ["Hi."], "response": "Hello.", "expected": {"Fluency": [4, 5]}, "feedback": "It is fluent."}


def exported(study, what, format="", **options):
    return b"".join(export(study, what, format, None, **options).pieces)


def records(study, what="ratings"):
    return [json.loads(line) for line in exported(study, what, "jsonl").splitlines()]


def rate_all(annotator, value=3):
    while assignment := claim_next(annotator):
        finish(assignment, value)


def simulated_study(contexts=6, share=1.0, **options):
    study = launched_study(contexts, **options)
    score_job(study.job)
    simulate_ratings(study, share=share)
    return study


def untidy_study(owner=None):
    """All that can happen to a rating. A001 to A003 count, A004 is excluded, A005 was late, and A006 did not finish."""

    def reply(key, system):
        shares = system == "gamma" and key in ("c0", "c1")
        return f"Reply {'alpha' if shares else system} to {key}" + " indeed" * int(key[1:]) + "."

    def value(reply, criterion):
        return draw.randint(3, 5) if "alpha" in reply.text else draw.randint(1, 4)

    def next_seat(annotator):
        while (assignment := claim_next(annotator)).seat is None:
            finish(assignment, 1)
        return assignment

    draw, design = random.Random(0), {"ratings_per_response": 3, "instructed_checks": 1, "practice": [PRACTICE]}
    study = launched_study(6, ("alpha", "beta", "gamma"), reply, owner, "untidy", **design)
    score_job(study.job)
    *honest, excluded, late, leaver = invite(study, names=[f"person{n}@example.org" for n in range(6)])
    rate_all(excluded, 1)
    exclude(excluded, "Always the same score", None)
    for annotator in (late, leaver):
        seat = next_seat(annotator)
        retire(seat, Assignment.Retired.EXPIRED)
        finish(seat, 5)
    leaver.assignments.filter(seat__isnull=False).update(finished_at=None)
    for annotator in honest:
        rate_all(annotator, value)
    remarked = honest[0].assignments.filter(seat__isnull=False).earliest("step")
    Assignment.objects.filter(pk=remarked.pk).update(comment="=odd, this one")
    score = remarked.scores.earliest("pk")
    Revision.objects.bulk_create(Revision(score=score, value=old, replaced_at=score.saved_at) for old in (2, 1))
    return study
