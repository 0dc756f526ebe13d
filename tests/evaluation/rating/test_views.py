from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from evaluation.models import Assignment, Score
from evaluation.rating import leases
from evaluation.studies.exclusion import exclude
from evaluation.studies.lifecycle import set_state
from evaluation.studies.recruiting import set_revoked
from tests.evaluation.builders import drafted_study, launched_study
from tests.evaluation.rating.people import Person, invited, rows, started

pytestmark = pytest.mark.django_db
both_layouts = pytest.mark.parametrize("layout", ["together", "single"])


def test_opening_a_link_takes_no_seat_until_start_is_pressed():
    study = launched_study()
    (person,) = invited(study, 1)
    assert "Your part is 3 dialogues" in " ".join(person.get().page.split())
    assert not study.assignments.exclude(annotator=None).exists()
    assert person.start().heading == "Dialogue 1 of 3"


def test_nobody_rates_before_agreeing_to_the_consent_text():
    (person,) = invited(launched_study(consent="We keep <your> scores."), 1)
    assert "We keep &lt;your&gt; scores." in person.get().page
    assert person.start().status == 400
    assert person.get().form is None
    assert person.start(agree="on").form


@both_layouts
def test_each_score_is_filed_under_the_system_whose_text_it_was_given_to(layout):
    study = launched_study(systems=("alpha", "beta", "gamma"), layout=layout)
    bonus = {"Fluency": 0, "Coherence": 1, "Informativeness": 2}
    for person in started(study, 2):
        assert len(person.texts) == (3 if layout == "together" else 1)
        person.rate_all(lambda scale: int(scale.text.split()[1]) + bonus[scale.criterion])
    assert len(rows(study)) == 3 * 3 * 3 * 2
    for row in rows(study):
        assert row.counted
        assert row.score == ["alpha", "beta", "gamma"].index(row.system) + 1 + bonus[row.criterion]
        assert row.response.endswith(f"box {row.context_id[1:]}.")


def test_identical_responses_are_shown_once_and_share_the_rating():
    study = launched_study(1, ("alpha", "beta", "gamma"), lambda key, system: "No." if system == "beta" else "Yes.")
    (person,) = started(study, 1)
    assert sorted(person.texts) == ["No.", "Yes."]
    person.rate(lambda scale: 5 if scale.text == "Yes." else 1)
    assert {(row.system, row.score) for row in rows(study)} == {("alpha", 5), ("beta", 1), ("gamma", 5)}


@both_layouts
def test_coming_back_shows_the_same_screen_in_the_same_order(layout):
    (person,) = started(launched_study(systems=tuple("abcd"), layout=layout), 1)
    person.rate()
    returned = Person(person.annotator).get()
    assert (returned.turns, returned.texts) == (person.turns, person.texts)


@both_layouts
def test_a_repeated_submit_changes_nothing(layout):
    study = launched_study(layout=layout)
    (person,) = started(study, 1)
    form = person.filled(4)
    after, stored = person.post(form).texts, rows(study)
    assert (person.post(form).status, person.texts, rows(study)) == (200, after, stored)


@pytest.mark.parametrize("value", ["", "0", "6", "9", "-1", "3.0", " 3", "٣", "9" * 5000, "\0"])
def test_only_a_point_on_the_scale_is_a_score_and_the_other_choices_stay(value):
    study = launched_study()
    (person,) = started(study, 1)
    person.rate(4, r2q2=value, comment="Keep me")
    assert person.status == 400
    assert "response 2 needs a score from 1 to 5 for Coherence" in person.page
    assert (person.chosen, rows(study)) == ([4] * 5, [])
    assert 'value="Keep me"' in person.page


def test_a_comment_is_stored_as_text_and_one_too_long_is_refused():
    study = launched_study()
    (person,) = started(study, 1)
    assert "may have 2,000 characters" in person.rate(comment="x" * 2001).page
    person.rate(comment=' "Zoë" <b>\0 ')
    assert {row.comment for row in rows(study)} == {'"Zoë" <b>'}
    assert 'value="&quot;Zoë&quot; &lt;b&gt;"' in person.back().page


@both_layouts
def test_going_back_shows_the_saved_scores_and_keeps_each_that_is_replaced(layout):
    study = launched_study(layout=layout)
    (person,) = started(study, 1)
    first, field = person.texts, person.form.scales[0].field
    current = person.rate(2).texts
    for score in (4, 5):
        assert person.back().texts == first
        assert person.rate(2, **{field: score}).texts == current
    assert [(row.score, row.revised_from) for row in rows(study) if row.revised_from] == [(5, "2 4")]
    assert person.back().chosen[:3] == [5, 2, 2]


def test_back_walks_through_every_rated_screen_from_the_end():
    (person,) = started(launched_study(2, layout="single"), 1)
    seen = []
    while person.form:
        seen.append(person.texts)
        person.rate()
    assert [person.back().texts for _ in seen] == seen[::-1]
    assert 'class="button back"' not in person.page


def test_a_stale_tab_neither_overwrites_nor_lands_on_another_dialogue():
    study = launched_study()
    (person,) = started(study, 1)
    stale = Person(person.annotator).get()
    turns = stale.turns
    person.rate(2)
    assert (stale.rate(5).status, stale.turns, stale.chosen) == (409, turns, [5] * 6)
    assert [row.score for row in rows(study)] == [2] * 6
    stale.rate(5)  # now they have been told
    assert [(row.score, row.revised_from) for row in rows(study)] == [(5, "2")] * 6


def test_an_outsider_can_neither_read_nor_rate_a_screen_of_somebody_else():
    study = launched_study()
    (owner,) = started(study, 1)
    (outsider,) = started(launched_study(reply=lambda key, system: f"Elsewhere {system}"), 1)
    form = owner.filled()
    assert outsider.post(form).status == 400
    assert not Score.objects.exists()
    owner.post(form)
    for query in (f"?at={form['screen']}", f"?before={owner.form.hidden['screen']}"):
        assert all(text.startswith("Elsewhere") for text in outsider.get(query).texts)


@pytest.mark.parametrize(
    "key", ["", "x", "1-0-{}", "1-2-{}", "1-3-{}", "2-1-{}", "9" * 30 + "-1-{}", "1-1-" + "0" * 32]
)
def test_a_screen_that_was_never_shown_cannot_be_rated(key):
    (person,) = started(launched_study(layout="single"), 1)
    ahead = {f"r{position}q{question}": 3 for position in (0, 2, 3) for question in (1, 2, 3)}
    person.rate(screen=key.format(person.form.hidden["screen"][4:]), **ahead)
    assert (person.status, Score.objects.count()) == (400, 0)


def test_without_a_script_a_save_redirects_so_that_reloading_repeats_nothing():
    (person,) = started(launched_study(), 1)
    person.post(person.filled(), script=False)
    assert person.replies[-2].status_code == 303
    assert person.heading == "Dialogue 2 of 3"
    assert 'class="saved"' in person.page


@pytest.mark.django_db(transaction=True)
def test_a_save_that_fails_halfway_stores_nothing_and_can_be_sent_again(monkeypatch):
    def fail(annotator):
        raise OperationalError("disk I/O error")

    study = launched_study()
    (person,) = started(study, 1)
    form = person.filled()
    with monkeypatch.context() as patch:
        patch.setattr(leases, "next_assignment", fail)
        assert person.post(form).status == 503
    assert "Rating-Page" not in person.replies[-1]
    assert rows(study) == []
    assert (person.post(form).status, len(rows(study))) == (200, 6)


def test_skipping_takes_a_reason_and_passes_the_dialogue_on():
    study = launched_study(1, ratings_per_response=1)
    first, second = invited(study, 2)
    assert first.start().skip(" ").status == 400
    assert first.skip("Upsetting").form is None
    assert Assignment.objects.get(retired="skipped").skip_reason == "Upsetting"
    second.start().rate()
    assert {(row.annotator, row.counted) for row in rows(study)} == {("A002", True)}


def test_a_stale_skip_does_not_undo_a_rating():
    study = launched_study()
    (person,) = started(study, 1)
    stale = Person(person.annotator).get()
    person.rate()
    stale.skip()
    assert [row.counted for row in rows(study)] == [True] * 6


def test_a_pause_keeps_the_screen_in_hand_and_hands_out_no_more():
    study = launched_study()
    (person,) = started(study, 1)
    set_state(study, "paused", None)
    assert person.rate().ending == "paused"
    assert [row.counted for row in rows(study)] == [True] * 6
    set_state(study, "open", None)
    assert person.get().heading == "Dialogue 2 of 3"


@pytest.mark.parametrize(
    ("interrupt", "ending"),
    [
        (lambda person: set_state(person.annotator.study, "paused", None), "paused"),
        (lambda person: set_state(person.annotator.study, "closed", None), "closed"),
        (lambda person: exclude(person.annotator, "Careless", None), "full"),
    ],
)
def test_the_rest_of_a_dialogue_is_not_shown_after_a_pause_a_close_or_an_exclusion(interrupt, ending):
    study = launched_study(layout="single")
    (person,) = started(study, 1)
    interrupt(person)
    assert (person.rate().ending, len(rows(study))) == (ending, 3)


def test_a_comment_stays_in_its_field_for_the_rest_of_its_dialogue_only():
    (person,) = started(launched_study(layout="single"), 1)
    assert 'value="Odd"' in person.rate(comment="Odd").page
    assert 'value="Very odd"' in person.back().rate(comment="Very odd").page
    assert 'name="comment" value=""' in person.rate(comment="Very odd").page


def test_nothing_that_arrives_after_the_close_changes_the_results():
    study = launched_study()
    (person,) = started(study, 1)
    revising = Person(person.rate(2).annotator).get().back()
    set_state(study, "closed", None)
    assert person.rate(4).ending == "closed"
    assert revising.rate(5).status == 409
    assert {(row.score, row.reason) for row in rows(study)} == {(2, ""), (4, "late")}


def test_links_that_are_unknown_revoked_or_early_say_so_and_take_nothing():
    study = launched_study()
    (person,) = started(study, 1)
    set_revoked(person.annotator, True)
    assert (person.rate().status, person.ending, rows(study)) == (403, "revoked", [])
    unknown = Person(path="/r/nothing/").get()
    assert (unknown.status, unknown.ending) == (404, "unknown")
    assert started(drafted_study(), 1)[0].ending == "unopened"


def test_the_link_is_not_cached_indexed_or_passed_on_and_no_cookie_is_set():
    (person,) = started(launched_study(), 1)
    for reply in person.rate().replies:
        assert (reply["Cache-Control"], reply["Referrer-Policy"]) == ("no-store", "no-referrer")
        assert "noindex" in reply["X-Robots-Tag"]
        assert not reply.cookies


@pytest.mark.parametrize(("claimed", "recorded"), [(None, 10), ("0", 25), ("nan", 25), ("1e300", 0)])
def test_time_runs_from_when_a_screen_was_served_and_cannot_be_stretched(clock, claimed, recorded):
    study = launched_study()
    (person,) = started(study, 1)
    clock.shift(timedelta(seconds=30))
    person.get()
    clock.shift(timedelta(seconds=20))
    person.rate(**({"shown": claimed} if claimed else {}))
    assert [row.seconds for row in rows(study)] == [pytest.approx(recorded, abs=0.01)] * 6


def test_a_save_takes_as_many_queries_in_a_large_study_as_in_a_small_one():
    def queries(contexts, people, done):
        person = started(launched_study(contexts, ratings_per_response=people), people)[0]
        for _ in range(done):
            person.rate()
        with CaptureQueriesContext(connection) as captured:
            assert person.rate().form
        return len(captured)

    assert queries(3, 1, 1) == queries(60, 9, 20)
