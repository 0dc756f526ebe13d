import pytest

from evaluation.models import Study
from evaluation.rating.leases import claim_next
from evaluation.studies.launch import launch
from evaluation.studies.recruiting import invite
from tests.evaluation.builders import drafted_study, launched_study
from tests.generation.builders import imported_job, stored_corpus

pytestmark = pytest.mark.django_db


def advice(client):
    step = client.get("/").context["next"]
    assert client.get(step.url).status_code == 200
    return step.title


def test_the_home_page_leads_from_an_empty_site_to_results(client, researcher):
    client.force_login(researcher)
    assert advice(client) == "Start with a corpus"
    stored_corpus(researcher)
    assert advice(client) == "Generate responses"
    imported_job(owner=researcher, name="first")
    assert advice(client) == "Design a study"
    study = drafted_study(owner=researcher)
    assert advice(client) == "Launch your study"
    launch(study, researcher)
    assert advice(client) == "Send out the links"
    claim_next(invite(study, 1)[0])
    assert advice(client) == "Follow the ratings"
    Study.objects.update(state=Study.State.CLOSED)
    assert advice(client) == "Read the results"


def test_the_work_of_others_does_not_steer_the_home_page(client, researcher, outsider):
    drafted_study(owner=researcher)
    client.force_login(outsider)
    assert advice(client) == "Start with a corpus"


def test_a_study_is_not_called_rated_while_its_last_seat_is_held(client, researcher):
    client.force_login(researcher)
    claim_next(invite(launched_study(owner=researcher, contexts=1, ratings_per_response=1), 1)[0])
    assert advice(client) == "Follow the ratings"


def test_nobody_is_told_to_send_out_the_links_of_a_closed_study(client, researcher):
    client.force_login(researcher)
    launched_study(owner=researcher)
    Study.objects.update(state=Study.State.CLOSED)
    assert advice(client) == "Read the results"
