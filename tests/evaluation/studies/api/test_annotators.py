import pytest

from tests.evaluation.builders import launched_study
from tests.evaluation.studies.work import counted, rate

pytestmark = pytest.mark.django_db


@pytest.fixture
def study(researcher):
    return launched_study(5, owner=researcher, instructed_checks=1)


@pytest.fixture
def url(api, study):
    url = f"/api/studies/{study.pk}/"
    invited = api.post(url + "annotators/", {"count": 2, "names": ["Ada"]})
    assert (invited.status_code, [person["identity"] for person in invited.data["annotators"]]) == (201, ["Ada", ""])
    rate(study.annotators.get(number=1), 3, seconds=7)
    return url


def test_each_annotators_standing_is_listed(api, url):
    listed = api.get(url + "annotators/", {"page_size": 1}).json()
    (first,) = listed["results"]
    assert (listed["count"], first["rated"], first["pace"], first["spread"]) == (2, 5, 7, 0)
    assert first["instructed_checks"] == {"passed": 0, "met": 1}
    assert first["flags"] == ["Failed an instructed check", "Constant answers"]
    assert api.get(url + "annotators/1/").json() == first
    assert api.get(url + "annotators/3/").status_code == 404


def test_an_annotator_is_excluded_and_included(api, url, study):
    assert "Give a reason" in api.post(url + "annotators/1/exclude/").json()["detail"]
    assert "no such action" in api.post(url + "annotators/1/delete/").json()["detail"]
    excluded = api.post(url + "annotators/1/exclude/", {"reason": "careless"}).json()
    assert (excluded["annotator"]["excluded_because"], counted(study)) == ("careless", {})
    api.post(url + "annotators/1/include/")
    assert counted(study) == {"A001": 5}


def test_the_lists_name_people_until_their_identities_are_erased(api, url):
    assert all(
        b"A001,Ada," in api.get(url + file, HTTP_ACCEPT="text/csv").getvalue() for file in ("links/", "payment/")
    )
    assert api.delete(url + "identities/").status_code == 204
    assert not any(b"Ada" in api.get(url + file).getvalue() for file in ("links/", "payment/", "annotators/"))
