import pytest

from csrr_model.errors import Refusal
from evaluation.results.simulate import simulate_ratings
from evaluation.stats.planning import plan
from evaluation.studies.drafts import draft_study
from evaluation.studies.review import review
from evaluation.studies.surface import level
from generation.imports import import_responses
from generation.responses_file import read_responses
from tests.evaluation.builders import drafted_study, launched_study

pytestmark = pytest.mark.django_db


def two_styles(key, system):
    return f"It is in box {key}." if system == "alpha" else f"the <unk> is in {key} ."


def reviewed(responses):
    return review(draft_study("real", import_responses("real", responses, None), None))


def test_the_review_shows_the_choice_and_what_is_left_after_it_and_stores_nothing():
    study = drafted_study(1, reply=two_styles, guidelines="Is ALPHA better?")
    found = review(study)
    assert {habit.what for habit in found.habits} == {"Starts in lower case", "Has a space before punctuation"}
    assert found.example == ("It is in box c0.", "it is in box c0.")
    assert [(leak.what, leak.example) for leak in found.leaks] == [
        ("Unknown-word marks", "the <unk> is in c0."),
        ("A system's name in your wording", ""),
    ]
    assert (found.warnings, study.items.count()) == ([], 0)


@pytest.mark.parametrize(
    ("design", "warning"),
    [
        ({"reply": two_styles, "surface": "keep"}, "annotators will see it"),
        ({"instructed_checks": 1}, "sample 1 fewer"),
        ({"sample_size": 1, "degraded_controls": 1}, "too few to flag anyone"),
        ({"systems": ("alpha",)}, "nothing to compare"),
    ],
)
def test_a_weak_design_gets_a_warning(design, warning):
    (found,) = review(drafted_study(**design)).warnings
    assert warning in found


def test_leaving_out_incomplete_contexts_gets_a_warning():
    study = drafted_study(drop_incomplete=True)
    study.job.responses.first().delete()
    assert "look better than it is" in review(study).warnings[0]


def test_the_plan_is_for_the_sample_and_for_enough_annotators_to_finish_it():
    study = drafted_study(20, sample_size=10, ratings_per_response=3, quota=5)
    assert (review(study).annotators, review(study, 2).annotators) == (6, 6)
    assert review(study, 2000).plan == plan(10, 2, 2000, 3, 3)
    assert review(study).plan.hours == pytest.approx(10 * 3 * (15 + 2 * 3 * 4) / 3600)
    with pytest.raises(Refusal, match="Plan for 1 to"):
        review(study, 0)


def test_a_pilot_replaces_the_defaults_once_it_has_ratings():
    study, pilot = drafted_study(20), launched_study(12, name="first", ratings_per_response=3)
    assert "cannot serve as a pilot yet" in review(study, pilot=pilot).warnings[0]
    simulate_ratings(pilot)
    measured = review(study, pilot=pilot).plan
    assert "simulated ratings of 'first'" in measured.basis
    assert measured.gap != review(study).plan.gap


def test_gupta_is_shown_untouched_and_its_three_signs_are_found(real_data):
    found = reviewed(read_responses(real_data / "responses/gupta-dailydialog.csv"))
    leaks = {leak.what: leak.systems for leak in found.leaks}
    assert not found.frozen.levelled
    assert list(leaks) == ["Unknown-word marks", "Length (median)", "No closing punctuation"]
    assert (leaks["Unknown-word marks"]["CVAEf"], leaks["No closing punctuation"]["human"]) == ("13%", "31%")


def test_usr_is_shown_untouched_until_one_system_writes_as_people_do(real_data):
    responses = read_responses(real_data / "responses/usr-topicalchat.jsonl")
    found = reviewed(responses)
    assert not found.frozen.levelled
    assert [leak.what for leak in found.leaks] == ["Unknown-word marks", "No closing punctuation"]

    for key in responses.contexts:
        responses.responses[key, "Argmax Decoding"] = level(responses.responses[key, "Argmax Decoding"]).capitalize()
    frozen = review(draft_study("cased", import_responses("cased", responses, None), None)).frozen
    assert frozen.levelled
    assert all(reply.text.islower() and " , " not in reply.text for item in frozen.rated for reply in item.replies)
