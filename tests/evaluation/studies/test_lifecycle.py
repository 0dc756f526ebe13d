import pytest

from csrr_model.errors import Refusal
from evaluation.models import Study
from evaluation.rating.leases import claim_next
from evaluation.studies.batches import watcher
from evaluation.studies.lifecycle import raise_ratings, set_state, share
from evaluation.studies.recruiting import invite
from tests.evaluation.builders import drafted_study, launched_study
from tests.evaluation.studies.work import counted, log, rate, rated_study, seated_systems

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("state", "verb"), [("paused", "pause"), ("closed", "close")])
def test_a_paused_or_closed_study_gives_no_work_until_it_is_resumed(researcher, state, verb):
    (person,) = invite(study := launched_study(), 1)
    for _ in range(2):
        set_state(study, state, researcher)
    assert claim_next(person) is None
    set_state(study, "open", researcher)
    assert claim_next(person)
    assert [line[:2] for line in log()[1:]] == [("researcher", verb), ("researcher", "resume")]


def test_only_launch_opens_a_draft_and_nothing_makes_a_draft_again():
    with pytest.raises(Refusal, match="Launch it first"):
        set_state(drafted_study(), "open", None)
    with pytest.raises(Refusal, match="Launch it first"):
        raise_ratings(drafted_study(), 3, None)
    with pytest.raises(Refusal, match="open, paused or closed"):
        set_state(launched_study(), "draft", None)


def test_an_extended_study_takes_more_annotators_and_keeps_its_ratings():
    study = rated_study()
    raise_ratings(study, 3, None)
    for person in [*study.annotators.all(), *invite(study, 2)]:
        rate(person)
    assert counted(study) == {"A001": 3, "A002": 3, "A003": 3}
    assert ("command line", "extend", "pilot", "from 2 to 3 ratings per response") in log()


def test_its_orders_are_those_of_a_study_launched_at_that_size():
    grown, born = (launched_study(5, ("a", "b", "c"), ratings_per_response=k) for k in (2, 6))
    raise_ratings(grown, 6, None)
    assert seated_systems(grown) == seated_systems(born)


def test_asking_again_completes_an_extension_that_was_cut_off(small_batches):
    study = launched_study()
    before = watcher.set(lambda done, total: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        raise_ratings(study, 4, None)
    watcher.reset(before)
    assert study.assignments.count() == 4 + 2 + 2
    raise_ratings(study, 4, None)
    assert study.assignments.count() == 12


@pytest.mark.parametrize("ratings", [1, 501])
def test_ratings_per_response_only_go_up_and_to_a_limit(ratings):
    with pytest.raises(Refusal, match="give 2 to 500"):
        raise_ratings(launched_study(), ratings, None)


def test_sharing_lets_a_researcher_see_a_study_but_not_own_it(researcher, outsider, admin_user):
    study, of_a_command = launched_study(owner=researcher), launched_study()
    assert not Study.visible_to(outsider)
    share(study, ["outsider"], researcher)
    assert (list(Study.visible_to(outsider)), list(Study.owned_by(outsider))) == ([study], [])
    assert set(Study.owned_by(admin_user)) == {study, of_a_command}
    with pytest.raises(Refusal, match="no account named 'nobody'"):
        share(study, ["nobody"], researcher)
    assert list(study.shared_with.all()) == [outsider]
    share(study, [], researcher)
    assert not Study.visible_to(outsider)
    assert [line[3] for line in log() if line[1] == "share"] == ["outsider", "nobody"]
