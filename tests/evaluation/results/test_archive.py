import io
import json
import zipfile

import pytest
from django.core.management import call_command

from evaluation.models import Study
from evaluation.rating.leases import claim_next
from evaluation.results.exports import export
from evaluation.results.methods import methods_text
from evaluation.results.summary import Results
from evaluation.studies.drafts import draft_study
from evaluation.studies.launch import launch
from evaluation.studies.recruiting import invite, set_open_link
from generation.jobs import cancel, extend, insert_responses, queue_job
from generation.models import Job, System
from generation.systems import floor
from tests.evaluation.builders import drafted_study, finish, launched_study
from tests.evaluation.results.studies import exported, rate_all, simulated_study, untidy_study
from tests.generation.builders import stored_corpus

pytestmark = pytest.mark.django_db


def files_of(study):
    archive = zipfile.ZipFile(io.BytesIO(exported(study, "archive")))
    return {name: archive.read(name) for name in archive.namelist()}


def test_the_archive_holds_data_design_signatures_figures_and_methods_and_no_link_or_identity(tmp_path):
    study = untidy_study()
    set_open_link(study, True)
    files = files_of(study)

    figures = ("means", "distributions", "pairs", "metrics-length")
    assert files.keys() >= {f"figures/{name}.{format}" for name in figures for format in ("svg", "pdf")}
    for name in ("ratings.jsonl", "ratings.csv", "table.tex", "table.xlsx", "methods.md"):
        assert files[name] == exported(study, *name.split("."))
    design = json.loads(files["design.json"])
    assert (design["ratings_per_response"], design["instructed_checks"], len(design["criteria"])) == (3, 1, 3)
    assert b"alpha,dist-1," in files["signatures.csv"] and b"tok:" in files["signatures.csv"]
    assert b'A001,"\'=odd, this one"' in files["comments.csv"]
    secrets = ["@example.org", study.open_token, *study.annotators.values_list("token", flat=True)]
    assert not [name for name, content in files.items() for secret in secrets if secret.encode() in content]


def test_ratings_that_come_during_the_download_are_in_neither_the_archives_table_nor_its_ratings():
    study = launched_study()
    first, second = invite(study, 2)
    rate_all(first)
    begun = export(study, "archive", "zip", None)
    rate_all(second)
    archive = zipfile.ZipFile(io.BytesIO(b"".join(begun.pieces)))
    assert json.loads(archive.read("table.json"))["counts"]["scores"] == 18
    assert [len(archive.read(f"ratings.{format}").splitlines()) for format in ("jsonl", "csv")] == [18, 19]


def test_the_archives_responses_make_the_same_study_again(tmp_path):
    responses = files_of(launched_study())["responses.jsonl"]
    (tmp_path / "responses.jsonl").write_bytes(responses)
    call_command("create_study", "again", "--responses", tmp_path / "responses.jsonl")
    again = files_of(Study.objects.get(name="again"))["responses.jsonl"]
    assert sorted(again.splitlines()) == sorted(responses.splitlines())
    assert len(responses.splitlines()) == 6


def test_the_methods_paragraph_tells_what_happened_and_leaves_blank_what_it_cannot_know():
    text = methods_text(Results(untidy_study()))
    for fact in (
        "We compared 3 systems (alpha, ",
        "on 6 dialogue contexts.",
        "(2 of 18 repeated another)",
        "3 annotators [who they were",
        "rated 6 contexts each. Each response has 3 ratings (162 scores in all).",
        "The median time for a context was 15 seconds.",
        "[What annotators were paid.] [Ethics approval",
        "1 practice item and 1 instructed check",
        "We excluded 1 further annotator, with their work on 6 contexts",
        "not counted (2 cases)",
        "Holm's correction over 9 comparisons",
    ):
        assert fact in text
    assert "Collection had not ended" not in text


def test_the_methods_paragraph_owns_up_to_a_sample_an_early_look_and_one_annotator():
    study = launched_study(9, sample_size=4, seed=5, layout="single")
    rate_all(invite(study, 1)[0])
    text = methods_text(Results(study))
    for fact in (
        "4 dialogue contexts, sampled at random from 9 (seed 5)",
        "one to a screen",
        "Each response has 1 rating, of 2 planned",
        "Collection had not ended",
        "hold for this annotator only",
    ):
        assert fact in text


def test_the_methods_paragraph_of_simulated_ratings_begins_by_saying_so():
    assert methods_text(Results(simulated_study())).startswith("Simulated ratings: a program drew these scores")


def test_the_methods_paragraph_of_a_study_closed_early_counts_only_the_contexts_that_were_rated():
    study = launched_study(9, sample_size=6)
    (annotator,) = invite(study, 1)
    for _ in range(2):
        finish(claim_next(annotator))
    Study.objects.update(state="closed")
    study.refresh_from_db()
    text = methods_text(Results(study))
    assert "on 2 dialogue contexts, of 6 planned, sampled at random from 9 (seed 0)." in text
    assert "Each response has 1 rating, of 2 planned (12 scores in all)." in text


def test_the_methods_paragraph_counts_the_contexts_while_more_seats_are_being_added():
    study = launched_study(6, ratings_per_response=1)
    rate_all(invite(study, 1)[0])
    study.ratings_per_response = 2
    assert Results(study).contexts == 6


def test_the_methods_paragraph_says_that_incomplete_contexts_took_no_part():
    study = drafted_study(9, drop_incomplete=True)
    study.job.responses.filter(context__key__in=["c0", "c1"]).delete()
    launch(study, None)
    rate_all(invite(study, 1)[0])
    assert "on 7 dialogue contexts. Only contexts that every system had answered" in methods_text(Results(study))


def test_the_methods_paragraph_does_not_change_when_the_job_grows_after_launch():
    job = queue_job("floors", stored_corpus(), [floor(System.Kind.REFERENCE)], contexts=6)
    insert_responses((job.pk, job.systems.get().pk, context, "Yes.", "") for context in job.context_ids())
    cancel(job)
    studies = [
        draft_study(name, Job.objects.get(), None, **design)
        for name, design in {"sample": {"sample_size": 4}, "all": {"drop_incomplete": True}}.items()
    ]
    for study in studies:
        launch(study, None)
        rate_all(invite(study, 1)[0])
    before = [methods_text(Results(study)) for study in studies]
    extend(job, contexts=10)
    assert [methods_text(Results(study)) for study in studies] == before
    assert "4 dialogue contexts, sampled at random from the test split of lost things (seed 0)." in before[0]
    assert "The true next turn (Human reference) was rated blind" in before[0]
