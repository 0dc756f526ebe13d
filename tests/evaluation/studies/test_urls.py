"""No page or API call asks the database more often about a larger study."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evaluation.models import Assignment
from evaluation.studies.drafts import clone
from evaluation.studies.lifecycle import share
from tests.evaluation.studies.work import PRACTICE, rated_study

pytestmark = pytest.mark.django_db
LAUNCHED = ("", "design/", "notes/", "annotators/", "annotators/1/", "settings/", "links.csv", "payment.csv")
CALLS = ("", "file/", "progress/", "notes/", "annotators/", "annotators/1/", "links/", "payment/")
ADDRESSES = [
    *("/studies/", "/studies/new/", "/api/studies/", "/studies/{draft}/", "/studies/{draft}/design/"),
    "/api/studies/{draft}/review/",
    *(f"/studies/{{study}}/{page}" for page in LAUNCHED),
    *(f"/api/studies/{{study}}/{call}" for call in CALLS),
]


def test_query_counts_do_not_grow_with_the_data(signed_in, researcher, outsider):
    def counts(size):
        design = {"ratings_per_response": size, "practice": [PRACTICE] * size, "instructed_checks": size}
        study = rated_study(2 * size, tuple("abcde"[:size]), owner=researcher, **design)
        Assignment.objects.update(comment="Odd.")
        share(study, [outsider.username], None)
        draft, found = clone(study, researcher), {}
        for address in ADDRESSES:
            with CaptureQueriesContext(connection) as queries:
                assert signed_in.get(address.format(study=study.pk, draft=draft.pk)).status_code == 200
            found[address] = len(queries)
        return found

    assert counts(2) == counts(5)
