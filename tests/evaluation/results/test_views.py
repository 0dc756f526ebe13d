import re
from html import unescape
from statistics import fmean, variance

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evaluation.results import serializers
from generation.models import Event
from tests.evaluation.builders import drafted_study, launched_study
from tests.evaluation.results.studies import records, simulated_study, untidy_study

pytestmark = pytest.mark.django_db
PAGES = ["/studies/{}/results/", "/studies/{}/results/examples/"]
API = ["/api/studies/{}/results/", "/api/studies/{}/examples/"]
DOWNLOADS = ["/studies/{}/export/ratings.csv", "/api/studies/{}/export/ratings/"]


@pytest.fixture(autouse=True)
def signed_in(client, researcher):
    client.force_login(researcher)


def test_only_those_who_may_see_a_study_get_its_results(client, researcher, outsider):
    study = simulated_study(owner=researcher)

    def statuses():
        return {client.get(path.format(study.pk)).status_code for path in PAGES + API + DOWNLOADS}

    client.logout()
    assert statuses() == {302, 401}
    client.force_login(outsider)
    assert statuses() == {404}
    assert not Event.objects.filter(action="export").exists()
    study.shared_with.add(outsider)
    assert statuses() == {200}


def test_the_page_opens_with_the_verdict_and_the_table_and_every_download_on_it_works(client, researcher):
    study = untidy_study(researcher)
    page = client.get(PAGES[0].format(study.pk)).content.decode()
    document = client.get(API[0].format(study.pk)).json()

    top = unescape(page[: page.index("<figure")])
    assert document["verdict"] in top
    assert all(f">{mean['mean']:.2f}<" in top for mean in document["systems"])
    assert "With excluded annotators" in page and "Position effects" in page and "import_vectors" in page
    links = re.findall(r'href="([^"]*/export/[^"]*)"', page)
    assert len(links) == 18
    assert {client.get(link).status_code for link in links} == {200}


@pytest.mark.parametrize("make", [drafted_study, launched_study])
def test_a_study_without_ratings_has_its_pages(client, researcher, make):
    study = make(owner=researcher)
    assert {client.get(path.format(study.pk)).status_code for path in PAGES + API} == {200}
    assert "No ratings count yet" in client.get(PAGES[0].format(study.pk)).text


def test_simulated_ratings_say_so_on_every_page_and_figure_and_in_the_api(client, researcher):
    study = simulated_study(owner=researcher)
    results, examples, document, listed = (client.get(path.format(study.pk)) for path in PAGES + API)
    assert "A program drew these ratings" in results.text and "A program drew these ratings" in examples.text
    assert [">simulated<" in figure for figure in re.findall("<figure.*?</figure>", results.text, re.S)] == [True] * 4
    assert document.json()["simulated"] and listed.json()["results"][0]["simulated"]


def test_names_and_responses_stay_text(client, researcher):
    systems = ("<script>a</script>", '"><img src=x>')
    study = simulated_study(owner=researcher, systems=systems, reply=lambda key, system: f"<u>{key} {system}</u>")
    for path in PAGES:
        page = client.get(path.format(study.pk)).text
        assert "&lt;script&gt;a" in page
        assert not re.search("<script>a|<img src=x|<u>", page)


@pytest.mark.parametrize("path", [*PAGES, *API, PAGES[0] + "?scope=sample"])
def test_the_number_of_queries_does_not_grow_with_the_study(client, researcher, path):
    counts = []
    for contexts, systems, k in ((3, "ab", 2), (30, "abcd", 5)):
        study = simulated_study(
            contexts + 1, systems=systems, owner=researcher, ratings_per_response=k, sample_size=contexts
        )
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path.format(study.pk)).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_api_sends_what_its_schema_describes(client, researcher):
    study = untidy_study(researcher)
    document = client.get(API[0].format(study.pk)).json()
    assert serializers.StudyResults(document).data == document


@pytest.mark.parametrize(
    ("query", "measure"),
    [
        ("", lambda scores: max(map(fmean, scores.values())) - min(map(fmean, scores.values()))),
        ("&a=beta&b=alpha", lambda scores: fmean(scores["beta"]) - fmean(scores["alpha"])),
        ("&sort=disagreement", lambda scores: fmean(map(variance, scores.values())) ** 0.5),
    ],
)
def test_examples_are_sorted_by_gap_or_disagreement(client, researcher, query, measure):
    study = simulated_study(owner=researcher, systems=("alpha", "beta", "gamma"), ratings_per_response=3)
    scores = {}
    for row in records(study):
        if row["criterion"] == "Coherence":
            scores.setdefault(row["context_id"], {}).setdefault(row["system"], []).append(row["score"])

    examples = client.get(f"/api/studies/{study.pk}/examples/?criterion=Coherence{query}").json()["results"]

    assert [example["measure"] for example in examples] == pytest.approx(sorted(map(measure, scores.values()))[::-1])
    for example in examples:
        shown = {answer["system"]: answer["criteria"][1]["scores"] for answer in example["answers"]}
        assert shown == {system: sorted(values) for system, values in scores[example["context_id"]].items()}


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/studies/{}/results/?metric=%00&scope=x", 200),
        ("/studies/{}/results/examples/?page=99999999999999999999&sort=x", 200),
        ("/studies/{}/results/examples/?a=%00", 400),
        ("/studies/{}/export/table.exe", 400),
        ("/studies/{}/export/secrets.csv", 400),
        ("/studies/{}/export/table.csv?scope=x", 400),
        ("/studies/{}/export/metrics.svg?metric=perplexity", 400),
        ("/studies/{}99999999999999999999/results/", 404),
        ("/api/studies/{}/results/?scope=x", 400),
        ("/api/studies/{}/examples/?criterion=x", 400),
        ("/api/studies/{}/export/table/?format=%00", 400),
    ],
)
def test_a_bad_address_is_answered_without_an_error(client, researcher, path, status):
    assert client.get(path.format(simulated_study(2, owner=researcher).pk)).status_code == status
