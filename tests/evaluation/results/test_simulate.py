import pytest

from csrr_model.errors import Refusal
from evaluation.models import Score, Study
from evaluation.rating.leases import claim_next
from evaluation.results.simulate import simulate_ratings
from evaluation.studies.recruiting import invite
from tests.evaluation.builders import launched_study
from tests.evaluation.results.studies import simulated_study

pytestmark = pytest.mark.django_db


def test_simulation_fills_every_seat_and_marks_the_study():
    study = simulated_study(contexts=5, ratings_per_response=3)
    assert Study.objects.get(pk=study.pk).simulated
    assert Score.objects.count() == 5 * 3 * 2 * 3
    assert [claim_next(annotator) for annotator in study.annotators.all()] == [None] * 3


def test_simulated_ratings_are_never_mixed_with_peoples():
    study = launched_study()
    claim_next(invite(study, 1)[0])
    with pytest.raises(Refusal, match="Rating has begun"):
        simulate_ratings(study)
    assert not Study.objects.get(pk=study.pk).simulated
