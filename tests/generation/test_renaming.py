import pytest

from csrr_model.errors import Refusal
from evaluation.results.summary import Results
from evaluation.studies.drafts import draft_study
from evaluation.studies.launch import launch
from generation.models import Event
from generation.renaming import rename
from generation.systems import floor
from tests.generation.builders import imported_job
from tests.generation.running import work

pytestmark = pytest.mark.django_db


def test_a_new_name_reaches_the_metrics_and_a_launched_studys_table():
    job = imported_job()
    work()
    launch(study := draft_study("pilot", job, None), by=None)
    rename(job.systems.get(name="beta"), " Ours,\n large ", None)
    job.refresh_from_db()
    report = Results(study).report
    assert set(report.systems) == {row["system"] for row in report.metrics if row["system_id"]}
    assert set(report.systems) == {"alpha", "Ours, large"}
    assert Event.objects.get(action="rename").subject == "beta"


def test_a_name_that_one_of_its_jobs_has_is_refused():
    job = imported_job()
    with pytest.raises(Refusal, match=f"Job {job.pk} has this system and another called 'alpha'"):
        rename(job.systems.get(name="beta"), "alpha", None)
    with pytest.raises(Refusal, match="built in"):
        rename(floor("stock"), "Mine", None)
