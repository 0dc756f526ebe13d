import pytest

from csrr_model.errors import Refusal
from evaluation.models import Assignment
from evaluation.rating.joining import admit
from evaluation.rating.leases import claim_next, retire
from evaluation.studies import recruiting
from evaluation.studies.actions import act
from evaluation.studies.exclusion import exclude
from evaluation.studies.monitor import progress
from evaluation.studies.recruiting import invite, link, open_link, set_open_link, shortage
from tests.evaluation.builders import launched_study
from tests.evaluation.studies.work import counted, exported, log, rate

pytestmark = pytest.mark.django_db


def test_each_invitation_has_the_next_pseudonym_and_a_link_of_its_own(client):
    study = launched_study()
    people = invite(study, 3, ["Ada"]) + invite(study, names=["Bo"])
    assert [(p.pseudonym, p.identity) for p in people] == [("A001", "Ada"), ("A002", ""), ("A003", ""), ("A004", "Bo")]
    assert len({link(person) for person in people}) == 4
    assert client.get(link(people[0])).status_code == 200


@pytest.mark.parametrize(("count", "names"), [(0, []), (-1, []), (1001, []), (1, ["x" * 201])])
def test_a_senseless_invitation_is_refused(count, names):
    with pytest.raises(Refusal):
        invite(study := launched_study(), count, names)
    assert not study.annotators.exists()


def test_a_link_can_be_revoked_restored_and_replaced_while_its_ratings_count(client):
    person = rate(*invite(study := launched_study(), 1), screens=1)
    old = link(person)
    act(person, "revoke", None)
    assert (claim_next(person), counted(study)) == (None, {"A001": 1})
    act(person, "restore", None)
    rate(person, screens=1)
    act(person, "relink", None)
    assert (client.get(old).status_code, client.get(link(person)).status_code) == (404, 200)
    assert counted(study) == {"A001": 2}


def test_the_open_link_stays_while_it_is_on_and_is_new_when_turned_on_again(client):
    study, seen = launched_study(), []
    for enabled in (True, True, False, True):
        set_open_link(study, enabled)
        seen.append(open_link(study))
    assert seen[0] == seen[1] != seen[3] and seen[2] is None
    assert [client.get(seen[n], {"PROLIFIC_PID": "p1"}).status_code for n in (0, 3)] == [404, 200]


@pytest.mark.parametrize(("contexts", "k", "quota", "needed"), [(4, 3, None, 3), (5, 2, 2, 5), (3, 2, 9, 2)])
def test_the_links_that_are_said_to_be_lacking_finish_the_study(contexts, k, quota, needed):
    study = launched_study(contexts, ratings_per_response=k, quota=quota)
    assert shortage(study) == recruiting.annotators_needed(contexts, k, quota) == needed
    for person in invite(study, needed):
        assert shortage(study) == 0
        rate(person)
    assert progress(study).left == 0


def test_a_skip_or_an_exclusion_can_leave_the_study_short_unless_the_open_link_is_on():
    first, second = invite(study := launched_study(), 2)
    retire(claim_next(first), Assignment.Retired.SKIPPED)
    assert shortage(study) == 1
    exclude(rate(second), "careless", None)
    assert shortage(study) == 2
    set_open_link(study, True)
    assert shortage(study) == 0


def test_an_erased_identity_is_nowhere_and_its_ratings_stay(researcher):
    set_open_link(study := launched_study(), True)
    person, other = rate(admit(study, "pid-canary")), rate(admit(study, "pid-2"))
    before = exported(study)
    assert "could join again" in act(person, "erase", researcher)
    assert list(study.annotators.order_by("number").values_list("identity", flat=True)) == ["", other.identity]
    assert exported(study) == before
    assert "canary" not in str([before, log()])
    assert ("researcher", "erase identity", "pilot", "A001") in log()


def test_erasing_everybody_turns_off_the_open_link_and_spares_other_studies():
    study, other = launched_study(), launched_study()
    set_open_link(study, True)
    admit(study, "pid-1")
    invite(study, 2, ["Ada"])
    invite(other, 1, ["Bo"])
    assert recruiting.erase_identities(study, None) == 2
    assert ({person.identity for person in study.annotators.all()}, open_link(study)) == ({""}, None)
    assert other.annotators.get().identity == "Bo"
