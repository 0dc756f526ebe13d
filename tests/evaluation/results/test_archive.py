import io
import json
import zipfile

import pytest
from django.core.management import call_command

from evaluation.models import Study
from evaluation.results.methods import methods_text
from evaluation.results.summary import Results
from evaluation.studies.recruiting import invite, set_open_link
from tests.evaluation.builders import launched_study
from tests.evaluation.results.studies import exported, rate_all, simulated_study, untidy_study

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
