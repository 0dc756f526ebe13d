import csv

import pytest

from evaluation.studies import downloads
from evaluation.studies.exclusion import exclude
from evaluation.studies.recruiting import invite, link, set_revoked
from generation.attachments import attachment
from tests.evaluation.builders import launched_study
from tests.evaluation.studies.work import attentive, log, rate

pytestmark = pytest.mark.django_db


def rows(download):
    return list(csv.DictReader(b"".join(download.pieces).decode("utf-8-sig").splitlines()))


def test_the_payment_list_has_all_work_done_and_of_the_checks_only_instructed_ones(researcher):
    study = launched_study(instructed_checks=1, degraded_controls=1)
    honest, careless, _ = invite(study, 3, ["Zoë, B.", "=1+1"])
    rate(honest, attentive, seconds=6)
    exclude(rate(careless, 3, seconds=3), "careless", None)
    paid = rows(downloads.payment(study, researcher))
    columns = (
        "annotator",
        "identity",
        "contexts_rated",
        "minutes",
        "instructed_checks_passed",
        "instructed_checks_met",
    )
    assert [[row[column] for column in columns] for row in paid] == [
        ["A001", "Zoë, B.", "3", "1.0", "1", "1"],
        ["A002", "'=1+1", "3", "0.5", "0", "1"],
    ]
    assert set(paid[0]) - set(columns) == {"started_at", "last_active"}
    assert log()[-1] == ("researcher", "export", "pilot", "payment list")


def test_the_list_of_links_has_those_that_work_and_is_logged(researcher):
    kept, revoked = invite(study := launched_study(), 2, ["Ada"])
    set_revoked(revoked, True)
    assert rows(downloads.links(study, researcher)) == [{"annotator": "A001", "identity": "Ada", "link": link(kept)}]
    assert log()[-1] == ("researcher", "export", "pilot", "personal links")


@pytest.mark.parametrize(("name", "file"), [('a/"b"; c', "ab-c.toml"), ("研究", "study.toml")])
def test_any_name_makes_a_safe_file_name(rf, name, file):
    response = attachment(rf.get("/"), downloads.study_file(launched_study(name=name)))
    assert response["Content-Disposition"] == f'attachment; filename="{file}"'
