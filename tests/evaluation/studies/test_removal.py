import pytest
from django.apps import apps
from django.utils import timezone

from csrr_model.errors import Refusal
from evaluation.models import Revision, Score, Study
from evaluation.studies.batches import watcher
from evaluation.studies.removal import delete_study
from tests.evaluation.builders import launched_study
from tests.evaluation.studies.work import PRACTICE, log, rated_study, scores

pytestmark = pytest.mark.django_db


def everything():
    return [list(model.objects.order_by("pk").values()) for model in apps.get_app_config("evaluation").get_models()]


@pytest.mark.parametrize("confirmation", ["", "yes", "Pilot"])
def test_a_study_with_ratings_goes_only_with_its_name(confirmation):
    study = rated_study()
    before = everything()
    with pytest.raises(Refusal, match="holds 36 ratings"):
        delete_study(study, None, confirmation)
    assert everything() == before


def test_deletion_takes_all_of_one_study_and_nothing_else_and_is_logged(researcher, small_batches):
    rated_study(name="kept")
    before = everything()
    study = rated_study(practice=[PRACTICE], instructed_checks=1)
    Revision.objects.create(score=Score.objects.latest("pk"), value=1, replaced_at=timezone.now())
    delete_study(study, researcher, "pilot")
    assert everything() == before
    assert study.job.responses.count() == 6
    assert log()[-1] == ("researcher", "delete study", "pilot", "54 ratings")


def test_a_study_without_ratings_needs_no_confirmation():
    delete_study(launched_study(), None)
    assert not Study.objects.exists()


def test_a_deletion_that_is_cut_off_leaves_no_study_with_half_its_results(small_batches):
    study = rated_study()
    before = watcher.set(lambda done, total: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        delete_study(study, None, "pilot")
    watcher.reset(before)
    study.refresh_from_db()
    assert (study.state, len(scores(study)), study.annotators.filter(revoked=False).count()) == ("draft", 24, 0)
    delete_study(study, None, "pilot")
    assert not Score.objects.exists()
