import statistics
from datetime import timedelta

import pytest
from django.utils import timezone

from evaluation.models import Assignment, Study
from evaluation.rating.leases import claim_next, retire
from evaluation.studies.exclusion import exclude
from evaluation.studies.monitor import Progress, progress, standings, with_progress
from evaluation.studies.recruiting import invite
from tests.evaluation.builders import drafted_study, finish, launched_study
from tests.evaluation.studies.work import PRACTICE, attentive, counted, exported, rate

pytestmark = pytest.mark.django_db


def test_progress_counts_finished_live_seats_only():
    study = launched_study(4, practice=[PRACTICE])
    first, second, gone, barred = invite(study, 4)
    exclude(rate(barred), "careless", None)
    rate(first, screens=1 + 3)
    rate(second, screens=1 + 1)
    claim_next(second)
    rate(gone, screens=1)
    Assignment.objects.filter(pk=claim_next(gone).pk).update(expires_at=timezone.now() - timedelta(seconds=1))
    assert progress(study) == Progress(contexts=4, complete_contexts=1, seats=8, finished=4, in_hand=1)
    assert progress(study).percent == 50
    drafted_study()
    assert list(with_progress(Study.objects.order_by("pk")).values_list("seats", "finished")) == [(8, 4), (0, 0)]


def test_careless_annotators_are_flagged_for_what_they_did_and_nobody_is_excluded():
    study = launched_study(6, ratings_per_response=5, practice=[PRACTICE], instructed_checks=1, degraded_controls=3)
    honest, hasty, constant, unread, lenient = invite(study, 5)
    rate(honest, attentive)
    rate(hasty, attentive, seconds=0.8)
    rate(constant, 3)
    rate(unread, lambda reply, c: 5 if reply.item.kind == "instructed" else attentive(reply, c))
    rate(lenient, lambda reply, c: 5 if reply.item.kind == "degraded" else attentive(reply, c))
    people = standings(study)
    assert [person.flags for person in people] == [
        [],
        ["Implausibly fast"],
        ["Failed an instructed check", "Degraded responses not scored lower", "Constant answers"],
        ["Failed an instructed check"],
        ["Degraded responses not scored lower"],
    ]
    tallies = [[str(t) for t in (p.conduct.practice, p.conduct.instructed, p.conduct.degraded)] for p in people]
    assert (tallies[0], tallies[2]) == (["1 of 1", "1 of 1", "3 of 3"], ["0 of 1", "0 of 1", "0 of 3"])
    assert counted(study) == {f"A00{number}": 6 for number in range(1, 6)}


def test_pace_is_a_median_and_working_time_leaves_out_breaks():
    study = launched_study(4, practice=[PRACTICE])
    person, _ = invite(study, 2)
    for seconds in (100, 4, 6, 5000):
        finish(claim_next(person), seconds=seconds)
    retire(claim_next(person), Assignment.Retired.SKIPPED)
    began, absent = standings(study)
    assert (began.rated, began.skipped, began.conduct.pace) == (3, 1, 6)
    assert began.seconds == 100 + 2 * (4 + 6 + 180)
    assert (absent.has_begun, absent.conduct.pace, absent.flags) == (False, None, [])


def test_spread_and_agreement_match_the_export():
    def said(key, system):
        return f"Box {int(key[1:]) ** 2 + len(system)}."

    study = launched_study(12, reply=said, ratings_per_response=3, instructed_checks=1)
    people = invite(study, 3)
    rate(people[0], attentive)
    rate(people[1], lambda reply, c: attentive(reply, c) - 2 * (reply.text[-2] in "45" and not reply.expected))
    rate(people[2], lambda reply, c: 1 + int(reply.item.key[1:]) % 4)
    rows = [row for row in exported(study) if row["counted"] and row["criterion"] == "Fluency"]
    rows.sort(key=lambda row: (row["context_id"], row["system"]))
    given = [[row["score"] for row in rows if row["annotator"] == person.pseudonym] for person in people]
    for own, found in zip(given, standings(study, with_agreement=True), strict=True):
        rest = [sum(column) - mine for mine, *column in zip(own, *given, strict=True)]
        assert found.conduct.spread == pytest.approx(statistics.stdev(own))
        assert found.agreement == pytest.approx(statistics.correlation(own, rest))
