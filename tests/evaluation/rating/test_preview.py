import pytest

from evaluation.models import Annotator, Score
from evaluation.studies.launch import launch
from tests.evaluation.builders import drafted_study
from tests.evaluation.rating.people import PRACTICE, Person, started

pytestmark = pytest.mark.django_db


def previewer(client, study, user):
    client.force_login(user)
    return Person(path=f"/studies/{study.pk}/preview/", client=client)


def screens_of(person):
    screens = []
    while person.form:
        screens.append((person.turns, person.texts, PRACTICE["feedback"] in person.page))
        person.rate()
    return screens


@pytest.mark.parametrize("layout", ["together", "single"])
def test_the_preview_shows_what_the_first_annotator_will_see_and_stores_nothing(client, researcher, layout):
    study = drafted_study(owner=researcher, layout=layout, practice=[PRACTICE])
    person = previewer(client, study, researcher)
    before = screens_of(person.get().start())
    assert person.ending == "previewed"
    launch(study, researcher)
    after = screens_of(person.start())
    assert not Score.objects.exists()
    assert not Annotator.objects.exists()
    assert before == after == screens_of(started(study, 1)[0])


def test_the_preview_includes_checks_and_can_go_back_skip_and_refuse(client, researcher):
    person = previewer(client, drafted_study(owner=researcher, instructed_checks=1), researcher).start()
    first = person.texts
    assert person.rate(9).status == 400
    assert "you are reading" in person.rate().page
    assert person.back().texts == first
    assert person.skip().heading == "Dialogue 2 of 4"
    assert person.rate(screen="9" * 40).ending == "previewed"


def test_the_preview_shows_the_checks_in_the_same_order_after_launch(client, researcher):
    study = drafted_study(owner=researcher, instructed_checks=2, degraded_controls=2)
    person = previewer(client, study, researcher)
    before = screens_of(person.start())
    launch(study, researcher)
    assert screens_of(person.start()) == before


def test_an_outsider_cannot_preview(client, researcher, outsider):
    study = drafted_study(owner=researcher)
    assert Person(path=f"/studies/{study.pk}/preview/").get().status == 302
    assert previewer(client, study, outsider).start().status == 404
