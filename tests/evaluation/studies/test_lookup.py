import pytest

from csrr_model.errors import Refusal
from evaluation.studies.lookup import find_annotator, find_study
from evaluation.studies.recruiting import invite
from tests.evaluation.builders import drafted_study

pytestmark = pytest.mark.django_db


def test_a_name_goes_before_an_id_unless_the_id_is_marked():
    first = drafted_study()
    assert find_study(" pilot ") == find_study(str(first.pk)) == first
    second = drafted_study(name=str(first.pk))
    assert (find_study(str(first.pk)), find_study(f"id:{first.pk}")) == (second, first)


def test_an_unknown_or_ambiguous_name_is_refused_with_the_way_out(researcher):
    mine, _ = drafted_study(owner=researcher), drafted_study()
    with pytest.raises(Refusal, match=rf"id:{mine.pk} \(researcher\)"):
        find_study("pilot")
    with pytest.raises(Refusal, match="study list"):
        find_study("9" * 30)


def test_an_annotator_is_found_within_their_study():
    (person,) = invite(drafted_study(), 1)
    assert {find_annotator(person.study, name) for name in ("A001", "a1", "1")} == {person}
    with pytest.raises(Refusal, match="no annotator 'A001'"):
        find_annotator(drafted_study(), "A001")
