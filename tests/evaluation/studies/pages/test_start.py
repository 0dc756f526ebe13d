import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluation.models import Study
from tests.evaluation.builders import drafted_study
from tests.evaluation.studies.pages.forms import path, press, words
from tests.evaluation.studies.work import rated_study
from tests.generation.builders import imported_job

pytestmark = pytest.mark.django_db


def test_an_empty_site_says_how_to_begin(signed_in):
    assert "No studies yet" in words(signed_in.get("/studies/"))
    page = words(signed_in.get("/studies/new/"))
    assert "Upload responses" in page and "Create draft" not in page


def test_the_list_has_a_researchers_own_studies_with_their_progress(signed_in, researcher, outsider):
    rated_study(owner=researcher, name="mine")
    drafted_study(owner=outsider, name="theirs")
    page = words(signed_in.get("/studies/"))
    assert "mine Open 6 of 6" in page and "theirs" not in page


@pytest.mark.parametrize(("contexts", "sample"), [(3, None), (101, 100)])
def test_a_draft_of_a_job_samples_as_the_paper_did(signed_in, researcher, contexts, sample):
    job, _ = imported_job(contexts, owner=researcher), imported_job(owner=researcher, name="later")
    page = press(signed_in.get("/studies/new/", {"job": job.pk}), "Create draft")
    study = Study.objects.get()
    assert (study.name, study.job, study.owner, study.sample_size) == ("outputs", job, researcher, sample)
    assert path(page) == f"/studies/{study.pk}/design/"


def test_somebody_elses_job_cannot_be_chosen_or_named(signed_in, researcher, outsider):
    imported_job(owner=researcher)
    theirs, page = imported_job(owner=outsider, name="secret"), signed_in.get("/studies/new/")
    assert "Select a valid choice" in words(press(page, "Create draft", {"job": theirs.pk}))
    file = SimpleUploadedFile("x.toml", f'job = "secret"\njob_id = {theirs.pk}'.encode())
    assert "There is no job 'secret'" in words(press(page, "Re-create as a draft", {"toml-file": file}))
    assert not Study.objects.exists()


def test_a_downloaded_study_file_and_a_clone_each_make_a_draft(signed_in, researcher):
    study = rated_study(owner=researcher, seed=5)
    file = SimpleUploadedFile("x.toml", signed_in.get(f"/studies/{study.pk}/study.toml").getvalue())
    assert "Launch study" in words(press(signed_in.get("/studies/new/"), "Re-create as a draft", {"toml-file": file}))
    press(signed_in.get(f"/studies/{study.pk}/design/"), "Clone to change it")
    drafts = Study.objects.filter(state="draft", owner=researcher).order_by("pk")
    assert list(drafts.values_list("name", "seed")) == [("pilot 2", 5), ("pilot 3", 5)]
