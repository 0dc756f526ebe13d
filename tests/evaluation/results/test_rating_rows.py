from collections import Counter
from datetime import UTC, datetime

import pytest

from evaluation.models import Assignment, Score
from evaluation.rating.leases import claim_next, retire
from evaluation.results import rating_rows as export_module
from evaluation.results import records as module
from evaluation.results.rating_rows import RATING_COLUMNS, rating_rows
from evaluation.studies.exclusion import include
from evaluation.studies.recruiting import invite
from tests.evaluation.builders import drafted_study, finish, launched_study
from tests.evaluation.results.studies import exported, rate_all, records, untidy_study

pytestmark = pytest.mark.django_db


def test_every_score_is_exported_with_whether_it_counts_and_why_not():
    study = untidy_study()
    rows = records(study)
    reasons = {
        reason: {row["annotator"] for row in rows if row["reason"] == reason} for reason in {r["reason"] for r in rows}
    }

    assert len({(row["annotator"], row["shared_id"], row["criterion"]) for row in rows}) == Score.objects.count()
    assert reasons.pop("practice") >= reasons.pop("check") >= {"A001", "A004"}
    assert reasons == {"": {"A001", "A002", "A003"}, "excluded": {"A004"}, "late": {"A005"}, "unfinished": {"A006"}}
    assert all(row["counted"] == (row["reason"] == "") for row in rows)
    assert {row["excluded_because"] for row in rows if row["annotator"] == "A004"} == {"Always the same score"}
    answers = Counter((row["context_id"], row["system"], row["criterion"]) for row in rows if row["counted"])
    assert (len(answers), set(answers.values())) == (6 * 3 * 3, {3})


def test_systems_that_said_the_same_share_an_id_and_a_score():
    rows = [
        r
        for r in records(untidy_study())
        if (r["context_id"], r["annotator"], r["criterion"], r["counted"]) == ("c0", "A001", "Fluency", True)
    ]
    found = {row["system"]: (row["shared_id"], row["score"], row["position"]) for row in rows}
    assert found["alpha"] == found["gamma"]
    assert found["alpha"][0] != found["beta"][0]


def test_a_revised_score_carries_its_earlier_values_and_the_comment():
    (row,) = (row for row in records(untidy_study()) if row["revised_from"] and row["system"] != "gamma")
    assert (row["revised_from"], row["comment"]) == ("2 1", "=odd, this one")


def test_work_that_others_redid_during_an_exclusion_does_not_come_back_as_a_fourth_rating():
    study = untidy_study()
    include(study.annotators.get(number=4), None)
    assert {row["reason"] for row in records(study) if row["annotator"] == "A004" and row["system"]} == {"replaced"}


def test_scores_on_a_skipped_context_do_not_count():
    study = launched_study()
    retire(finish(claim_next(invite(study, 1)[0])), Assignment.Retired.SKIPPED)
    assert {(row["counted"], row["reason"]) for row in records(study)} == {(False, "skipped")}


def test_a_row_has_the_original_text_the_shown_text_its_place_and_its_time(settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    study = launched_study(1, reply=lambda key, system: f"Fine , {system[0].upper()} .", surface="level")
    seat = finish(claim_next(invite(study, 1)[0]), 4, seconds=7.5)
    Score.objects.update(saved_at=datetime(2026, 3, 4, 5, 6, 7, 890, UTC))

    row = next(row for row in records(study) if row["system"] == "beta")

    assert (row["response"], row["shown"], row["score"], row["seconds"]) == ("Fine , B .", "fine, b.", 4, 7.5)
    assert row["position"] == seat.order.index(seat.item.replies.get(text="fine, b.").pk) + 1
    assert row["saved_at"] == "2026-03-04T05:06:07Z"


def test_batches_lose_and_repeat_nothing(monkeypatch):
    study = untidy_study()
    whole = records(study)
    monkeypatch.setattr(module, "SEATS_A_BATCH", 1)
    assert records(study) == whole


def test_somebody_who_joins_during_a_download_is_in_it(monkeypatch):
    monkeypatch.setattr(module, "SEATS_A_BATCH", 1)
    study = launched_study()
    rate_all(invite(study, 1)[0])
    rows = iter(rating_rows(study))
    next(rows)
    rate_all(invite(study, 1)[0])
    assert {row[2] for row in rows} == {"A001", "A002"}


@pytest.mark.parametrize("make", [drafted_study, launched_study])
def test_no_ratings_yet_is_a_header_alone(make):
    study = make()
    assert exported(study, "ratings", "csv").decode("utf-8-sig").splitlines() == [",".join(RATING_COLUMNS)]
    assert records(study) == []


def test_work_that_arrives_between_two_queries_is_not_counted_by_halves(monkeypatch):
    study = launched_study(1)
    first, second = invite(study, 2)
    seat, read_scores = claim_next(first), export_module._scores

    def interrupted(*arguments):
        finish(seat)
        finish(claim_next(second))
        return read_scores(*arguments)

    monkeypatch.setattr(export_module, "_scores", interrupted)
    assert {(row["annotator"], row["reason"]) for row in records(study)} == {("A001", "unfinished")}


def test_a_score_without_a_time_has_none():
    study = launched_study(1)
    finish(claim_next(invite(study, 1)[0]), seconds=None)
    assert {row["seconds"] for row in records(study)} == {None}


def test_half_a_millisecond_rounds_up_on_either_database():
    study = launched_study(contexts=1)
    finish(claim_next(invite(study, 1)[0]), seconds=0.0045)
    assert {row["seconds"] for row in records(study)} == {0.005}
