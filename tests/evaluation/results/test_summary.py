import json
from statistics import fmean

import pytest
from scipy import stats

from csrr_model.errors import Refusal
from evaluation.models import Study
from evaluation.results.summary import Results, annotator_agreement, pilot_from
from evaluation.stats.formats import write_table
from evaluation.stats.ratings_file import read_ratings
from evaluation.stats.report import report_on_file
from generation.scoring import install_vectors
from tests.evaluation.builders import launched_study
from tests.evaluation.results.studies import exported, records, simulated_study, untidy_study

pytestmark = pytest.mark.django_db
TABLE_2 = ["Average", "Extrema", "Greedy", "Dist-1", "Dist-2", "Fluency", "Coherence", "Informativeness"]


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx"])
def test_analyze_on_a_studys_own_export_gives_its_table(tmp_path, format):
    study, file = untidy_study(), tmp_path / f"ratings.{format}"
    file.write_bytes(exported(study, "ratings", format))

    again = json.loads(write_table(report_on_file("untidy", read_ratings(file)), "json"))

    assert again.items() <= json.loads(exported(study, "table", "json")).items()
    assert again["counts"] == {"scores": 162, "contexts": 6, "annotators": 3, "excluded_scores": 54}
    assert again["agreement"][0]["responses"] == 16


def test_the_tables_mean_is_that_of_the_counted_scores():
    study = untidy_study()
    scores = [
        r["score"] for r in records(study) if (r["system"], r["criterion"], r["counted"]) == ("beta", "Coherence", True)
    ]
    assert {row["system"]: row["Coherence"] for row in records(study, "table")}["beta"] == pytest.approx(fmean(scores))


def test_the_table_has_the_papers_eight_columns_and_says_how_to_get_word_vectors():
    row = records(simulated_study(), "table")[0]
    assert list(row)[1:9] == TABLE_2
    assert [row[column] is None for column in TABLE_2] == [True] * 3 + [False] * 5
    assert "Average, Extrema and Greedy: Needs word vectors: run “rejoinder import_vectors" in row["note"]


def test_with_word_vectors_all_eight_columns_have_numbers(tmp_path, settings):
    settings.HOME = tmp_path
    study = simulated_study()
    (tmp_path / "glove.txt").write_text("answer 1 0\nbox 0 1\nred 3 4\n")
    install_vectors(tmp_path / "glove.txt")

    row = records(Study.objects.get(pk=study.pk), "table")[0]

    assert None not in [row[column] for column in TABLE_2]
    assert row["Average"] == pytest.approx(7 / 5 / 2**0.5)
    assert "vectors" not in row["note"]


def test_metrics_are_over_the_job_or_the_sample_and_say_which():
    study = simulated_study(12, sample_size=4)
    whole, sample = (json.loads(exported(study, "table", "json", scope=scope)) for scope in ("job", "sample"))
    assert whole["metrics_note"].endswith("the whole job (12 contexts), human scores over a sample of 4.")
    assert sample["metrics_note"].endswith("the rated sample (4 contexts).")
    assert [{v["n"] for v in table["metrics"] if v["metric"] == "length"} for table in (whole, sample)] == [{12}, {4}]


def test_a_metrics_correlation_with_the_scores_equals_scipy_on_the_export():
    study = untidy_study()
    rows = [row for row in records(study) if row["counted"] and row["criterion"] == "Fluency"]
    responses = {(row["context_id"], row["system"]): row["response"] for row in rows}
    human = [fmean(row["score"] for row in rows if (row["context_id"], row["system"]) == key) for key in responses]
    expected = stats.spearmanr([len(text.split()) for text in responses.values()], human).statistic

    (found,) = (c for c in Results(study).report.correlations if (c.metric, c.criterion) == ("length", "Fluency"))

    assert (found.spearman, found.responses) == (pytest.approx(expected), 18)


def test_a_system_that_is_the_reference_stays_out_of_the_race_here_and_in_analyze(tmp_path):
    replies = {"human": "The red one.", "alpha": "A box.", "beta": "No idea at all."}
    study = simulated_study(systems=tuple(replies), reply=lambda key, system: replies[system])
    (file := tmp_path / "ratings.jsonl").write_bytes(exported(study, "ratings", "jsonl"))
    report = Results(study).report
    assert report.references == read_ratings(file).references == {"human"}
    assert {correlation.responses for correlation in report.correlations if correlation.metric == "length"} == {12}


def test_a_half_finished_study_says_that_it_is_partial():
    study = simulated_study(10, share=0.5)
    done = study.assignments.filter(finished_at__isnull=False).count()
    assert Results(study).partial.startswith(f"Partial results, from {5 * done}% of the planned ratings.")
    study.state = Study.State.CLOSED
    assert Results(study).partial.startswith("Partial results: the study closed")
    assert Results(simulated_study()).partial == ""


def test_each_annotator_has_an_agreement_or_none():
    study = untidy_study()
    found = annotator_agreement(study)
    by_number = [found[annotator.pk] for annotator in study.annotators.order_by("number")]
    assert [value is None for value in by_number] == [False] * 3 + [True] * 3


def test_a_pilot_gives_its_pace_and_one_without_ratings_is_refused():
    assert pilot_from(untidy_study()).seconds_a_score == pytest.approx(5 / 3)
    assert "simulated" in pilot_from(simulated_study()).basis
    with pytest.raises(Refusal, match="cannot serve as a pilot"):
        pilot_from(launched_study())


def test_the_order_in_which_a_database_keeps_the_metrics_keys_changes_no_export():
    study, files = simulated_study(), [("table", "json"), ("table", "xlsx"), ("table", "md")]
    before = [exported(study, *file) for file in files]
    study.job.metrics = json.loads(json.dumps(study.job.metrics), object_pairs_hook=lambda pairs: dict(pairs[::-1]))
    assert [exported(study, *file) for file in files] == before
