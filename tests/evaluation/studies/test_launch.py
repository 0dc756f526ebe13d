from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from csrr_model.errors import Refusal
from evaluation.models import Assignment, Entry, Item, Reply, Study
from evaluation.studies.batches import watcher
from evaluation.studies.drafts import revise
from evaluation.studies.freezing import freeze
from evaluation.studies.launch import launch
from tests.evaluation.builders import drafted_study, launched_study
from tests.evaluation.studies.work import PRACTICE, exported, log, rated_study, seated_systems

pytestmark = pytest.mark.django_db
SYSTEMS = ("a", "b", "c", "d")


def launch_interrupted(study, interruption):
    """Runs `interruption` once, when the first batch is stored."""

    def once(done, total):
        watcher.set(lambda done, total: None)
        interruption()

    before = watcher.set(once)
    try:
        launch(study, None)
    finally:
        watcher.reset(before)


def sizes():
    return [model.objects.count() for model in (Item, Reply, Entry, Assignment)]


def test_launch_makes_k_free_seats_for_each_context_and_is_logged(researcher):
    study = launched_study(3, owner=researcher, ratings_per_response=5, practice=[PRACTICE], instructed_checks=1)
    assert study.state == "open" and study.launched_at
    seats = study.assignments.values_list("item__key", "item__kind", "seat", "seats", "annotator")
    assert sorted(seats) == [(f"c{n}", "rated", seat, 5, None) for n in range(3) for seat in range(5)]
    assert log() == [("researcher", "launch", "pilot", "3 contexts, 2 systems, 5 ratings each")]


def test_what_is_stored_is_what_the_draft_showed(small_batches):
    study = drafted_study(6, SYSTEMS, sample_size=4, practice=[PRACTICE], instructed_checks=1, degraded_controls=1)
    shown = [
        (item.kind, item.key, item.turns, [(r.text, r.response_ids, r.expected, r.feedback) for r in item.replies])
        for item in freeze(study).items
    ]
    launch(study, None)

    def replies(item):
        stored = item.replies.order_by("pk")
        return [(r.text, [e.response_id for e in r.entries.all()], r.expected, r.feedback) for r in stored]

    assert sorted((item.kind, item.key, item.turns, replies(item)) for item in study.items.all()) == sorted(shown)


def test_later_changes_to_the_job_do_not_reach_annotators():
    study = launched_study(1)
    study.job.responses.update(text="changed")
    study.job.corpus.contexts.update(turns=["changed"])
    assert study.items.get().turns[0] == "Where is box 0?"
    assert {reply.text for reply in Reply.objects.all()} == {"Answer 1 about box 0.", "Answer 2 about box 0."}


def test_every_system_takes_every_place_equally_often_within_each_context_and_each_seat():
    seats = seated_systems(launched_study(8, SYSTEMS, ratings_per_response=4))
    by_context = Counter((item, place, who) for item, _, order in seats for place, who in enumerate(order))
    by_seat = Counter((seat, place, who) for _, seat, order in seats for place, who in enumerate(order))
    assert (len(by_context), set(by_context.values())) == (8 * 16, {1})
    assert (len(by_seat), set(by_seat.values())) == (4 * 16, {2})


def test_sharing_a_reply_favours_no_place():
    def reply(key, system):
        return "The same." if system in "ab" and int(key[1:]) % 2 else f"Answer {system}."

    seats = seated_systems(launched_study(24, SYSTEMS, reply, ratings_per_response=1))
    merged = Counter((place, who) for *_, order in seats if len(order) == 3 for place, who in enumerate(order))
    assert merged == {(place, who): 4 for place in range(3) for who in [("a", "b"), ("c",), ("d",)]}


def test_the_export_holds_the_original_what_was_shown_and_the_shared_rating():
    said = {"alpha": "I don't know.", "beta": "i do n't know ."}
    study = rated_study(1, reply=lambda key, system: said[system], ratings_per_response=1)
    rows = [row for row in exported(study) if row["criterion"] == "Fluency"]
    assert study.levelled
    assert {row["system"]: row["response"] for row in rows} == said
    assert {(row["shown"], row["shared_id"]) for row in rows} == {("i don't know.", rows[0]["shared_id"])}


@pytest.mark.parametrize(("quota", "links"), [(None, 2), (2, 5)])
def test_launch_can_make_as_many_links_as_the_study_needs(quota, links):
    launch(study := drafted_study(5, quota=quota), None, None)
    assert study.annotators.count() == links


def test_a_study_is_launched_once():
    study = launched_study()
    with pytest.raises(Refusal, match="already been launched"):
        launch(study, None)
    assert sizes() == [3, 6, 6, 6]


def test_too_many_seats_are_refused_before_anything_is_stored(monkeypatch):
    monkeypatch.setattr("evaluation.studies.seats.MAX_SEATS", 5)
    with pytest.raises(Refusal, match="3 contexts rated 2 times each pass the limit of 5"):
        launched_study()
    assert sizes() == [0, 0, 0, 0]


def test_a_launch_that_is_cut_off_leaves_a_draft_and_the_next_starts_afresh(small_batches):
    study = drafted_study()
    with pytest.raises(ZeroDivisionError):
        launch_interrupted(study, lambda: 1 / 0)
    assert (Study.objects.get().state, Item.objects.count(), log()) == ("draft", 1, [])
    launch(study, None)
    assert sizes() == [3, 6, 6, 6]


def test_an_edit_during_a_launch_stops_it(small_batches):
    study = drafted_study()
    with pytest.raises(Refusal, match="changed or launched by another request"):
        launch_interrupted(study, lambda: revise(Study.objects.get(), ratings_per_response=1))
    assert Study.objects.get().state == "draft"


def test_of_two_overlapping_launches_the_later_wins_whole(small_batches):
    with pytest.raises(Refusal, match="changed or launched by another request"):
        launch_interrupted(drafted_study(), lambda: launch(Study.objects.get(), None))
    assert (Study.objects.get().state, sizes(), len(log())) == ("open", [3, 6, 6, 6], 1)


@pytest.mark.django_db(transaction=True)
@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")
def test_racing_launches_leave_one_whole_study(small_batches):
    def attempt(pk):
        try:
            return bool(launch(Study.objects.get(pk=pk), None, 2))
        except Refusal:
            return False
        finally:
            connection.close()

    study = drafted_study(10)
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(attempt, [study.pk] * 4)) == 1
    assert (sizes(), study.annotators.count()) == ([10, 20, 20, 20], 2)
