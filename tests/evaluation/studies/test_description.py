import re
from datetime import timedelta

import pytest

from csrr_model.errors import BadFile, Refusal
from evaluation.models import Study
from evaluation.studies.description import DesignSerializer, draft_from, read_toml, to_toml
from evaluation.studies.drafts import FROZEN_FIELDS, RUNNING_FIELDS, revise
from evaluation.studies.freezing import freeze
from evaluation.studies.protocol import DEFAULT_CRITERIA
from generation.models import Job
from tests.evaluation.builders import drafted_study
from tests.evaluation.studies.work import OVERALL, PRACTICE
from tests.generation.builders import imported_job
from tests.sites import ROOT

pytestmark = pytest.mark.django_db
AWKWARD = 'Say """no""" \\n or \'\'\'yes\'\'\'\n\n\t# مرحبا 🙂 "'
EVERYTHING = {
    "name": "Étude = [1]",
    "sample_size": 4,
    "drop_incomplete": True,
    "seed": 11,
    "ratings_per_response": 3,
    "layout": "single",
    "surface": "level",
    "lease": timedelta(minutes=45),
    "quota": 2,
    "instructed_checks": 1,
    "degraded_controls": 2,
    "id_parameter": "",
    "completion_url": "https://panel.example/done?cc=A1",
    "guidelines": AWKWARD,
    "consent": "I agree.",
    "practice": [PRACTICE, PRACTICE | {"response": "", "expected": {"A.b c": [2, 2]}}],
}


def drafted(text, job=None):
    return draft_from(read_toml(text.encode(), "study.toml"), None, Job.objects.all(), job)


def test_a_study_file_re_creates_every_setting_and_so_the_same_screens():
    assert set(EVERYTHING) == {*FROZEN_FIELDS, *RUNNING_FIELDS}
    study = drafted_study(8, ("a", "b", "c"), criteria=[*DEFAULT_CRITERIA, OVERALL | {"name": "A.b c"}], **EVERYTHING)
    revise(study, systems=study.systems.exclude(name="b"), add_reference=True)
    text, frozen = to_toml(study), freeze(study)
    study.delete()
    again = drafted(text)
    assert Study.objects.values(*EVERYTHING).get() == EVERYTHING
    assert (to_toml(again), freeze(again)) == (text, frozen)


def test_on_another_site_the_job_is_found_by_name_and_gains_the_reference():
    study = drafted_study(add_reference=True)
    elsewhere = imported_job()
    again = draft_from(read_toml(to_toml(study).encode(), "x"), None, Job.objects.filter(pk=elsewhere.pk))
    assert (again.job, again.name) == (elsewhere, "pilot 2")
    assert {system.name for system in again.systems.all()} == {"alpha", "beta", "Human reference"}


def test_the_id_tells_apart_jobs_of_one_name():
    study, _ = drafted_study(), imported_job()
    assert drafted(to_toml(study)).job == study.job


def test_a_file_that_names_only_its_job_gives_the_defaults():
    study = drafted_study(name="outputs", ratings_per_response=7)
    assert DesignSerializer(drafted('job = "outputs"')).data == {**DesignSerializer(study).data, "name": "outputs 2"}


def test_a_file_saved_by_notepad_reads_like_a_clean_one():
    text = to_toml(drafted_study(practice=[PRACTICE]))
    assert read_toml(text.replace("\n", "\r\n").encode("utf-8-sig"), "x") == read_toml(text.encode(), "x")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"seed = 1\nlayout = single", "line 2"),
        ('name = "é"'.encode("cp1252"), "UTF-8"),
        ("seed = 1".encode("utf-16"), "UTF-8"),
        (
            b"ratings_per_reponse = 3",
            "ratings_per_reponse: There is no such setting here. Did you mean ratings_per_response?",
        ),
        (b"# nothing\n", "holds no settings"),
        (b'seed = "many"', "seed: A valid integer is required."),
        (b"seed = 1.5", "seed: A valid integer is required."),
        (b'layout = "grid"', "layout: Give one of together, single."),
        (b"lease_minutes = 0", "lease_minutes: Give 1 minute to 30 days."),
        (b'consent = "\\u0000"', "consent: Null characters are not allowed."),
        (b'[[criteria]]\nname = "A"\nquestion = "B?"', "criteria 1 labels: This field is required."),
        (b'[[criteria]]\nname = "A"\nseed = 1', "criteria 1 seed: There is no such setting here."),
        (b"a = " + b"[" * 5000, "not a TOML file"),
        pytest.param(b"#" * 1_000_001, "larger than 1 MB", id="too large"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(content, cause):
    with pytest.raises(BadFile, match=f"^study.toml.*{re.escape(cause)}"):
        read_toml(content, "study.toml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed = 1", "names no job"),
        ('job = "other"', "no job 'other'"),
        ('job = "outputs"\nsystems = ["gamma"]', "no system 'gamma'. It has 'alpha', 'beta'"),
    ],
)
def test_a_file_that_does_not_fit_the_site_is_refused(text, cause):
    imported_job()
    with pytest.raises(Refusal, match=cause):
        drafted(text)


def test_the_file_in_the_manual_makes_a_study():
    (text,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/studies.md").read_text(), re.S)
    job = imported_job(110, ("CSRR", "HRED"), name="cornell")
    frozen = freeze(drafted(text))
    assert (len(frozen.rated), len(frozen.practice), len(frozen.checks), job.systems.count()) == (100, 1, 5, 3)
