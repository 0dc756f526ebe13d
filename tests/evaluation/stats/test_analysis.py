import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csrr_model.errors import Refusal
from evaluation.stats.analysis import analyse
from evaluation.stats.formats import write_table
from evaluation.stats.ratings_file import read_ratings
from evaluation.stats.terminal import as_text
from tests.evaluation.stats.samples import analysis_of, crossed, drawn, report_of

NUCLEUS = "Nucleus Decoding (p = {})".format


@pytest.mark.parametrize(
    ("file", "criterion", "means", "alpha"),
    [
        (
            "usr-topicalchat",
            "Overall",
            {"Original Ground Truth": 4.25, "Argmax Decoding": 2.7556}
            | {NUCLEUS(0.3): 2.4, NUCLEUS(0.5): 2.2944, NUCLEUS(0.7): 2.3889},
            0.664740,
        ),
        ("usr-topicalchat", "Natural", {"Argmax Decoding": 2.0778, "New Human Generated": 2.9222}, 0.421448),
        ("rankme", "informativeness", {"baseline": 5.46, "sheffield_v2": 2.866, "slug2slug": 5.7157}, 0.778256),
        ("rankme", "naturalness", {"baseline": 5.86, "sheffield_v2": 5.7947, "slug2slug": 5.8377}, -0.058636),
    ],
)
def test_published_ratings_give_their_known_means_and_alpha(real_data, file, criterion, means, alpha):
    analysis = analyse(read_ratings(real_data / "ratings" / f"{file}.csv").ratings)
    found = {mean.system: mean.mean for mean in analysis.ranked(criterion) if mean.system in means}
    assert found == pytest.approx(means, abs=5e-5)
    assert {row.criterion: row.alpha for row in analysis.agreement}[criterion] == pytest.approx(alpha, abs=5e-7)


def test_usr_gives_its_known_paired_test(real_data):
    pairs = analyse(read_ratings(real_data / "ratings" / "usr-topicalchat.csv").ratings).pairs
    (pair,) = (p for p in pairs if (p.criterion, p.a, p.b) == ("Overall", "Argmax Decoding", NUCLEUS(0.5)))
    assert (round(pair.for_these_annotators.t, 4), round(pair.for_these_annotators.p, 6)) == (3.1984, 0.002223)


def test_a_small_study_gives_the_counts_that_can_be_worked_out_by_eye():
    scores = {"A": [(5, 4), (3, 3), (1, 2), (4, 4)], "B": [(2, 2), (2, 4), (3, 3), (1, 1)]}
    analysis = analysis_of(crossed(lambda context, system, who: scores[system][context][who], "AB", 4, 2))
    (a, b), (pair,) = analysis.systems, analysis.pairs

    assert (a.system, a.mean, a.ratings, a.contexts, a.annotators, b.mean) == ("A", 3.25, 8, 4, 2, 2.25)
    assert a.distribution == {"1": 1, "2": 1, "3": 2, "4": 3, "5": 1}
    assert (pair.a, pair.b, pair.difference, pair.wins, pair.ties, pair.losses) == ("A", "B", 1.0, 2, 1, 1)


def test_a_difference_is_over_the_contexts_that_both_systems_have_whoever_rated_them():
    rows = [("c1", "A", "w", 4), ("c1", "B", "x", 3), ("c2", "A", "y", 5), ("c2", "B", "z", 2), ("c3", "A", "w", 3)]
    (pair,) = analysis_of([(*row[:3], "Fluency", row[3]) for row in rows]).pairs
    assert (pair.difference, pair.wins) == (2.0, 2)


def test_systems_without_a_common_context_are_not_compared():
    rows = [row for row in drawn({"A": 4, "B": 2}) if (row[1] == "A") == (row[0] < "c2")]
    (pair,) = analysis_of(rows).pairs
    assert (pair.difference, pair.p, pair.note) == (None, None, "No context was rated for both systems.")


def test_ranks_are_divided_only_where_the_tests_divide_them():
    analysis = analysis_of(drawn({"top": 4.5, "twin": 3.0, "other twin": 3.0, "last": 1.5}))
    assert {mean.system: mean.cluster for mean in analysis.systems} == {"top": 1, "twin": 2, "other twin": 2, "last": 3}


@pytest.mark.parametrize("scale", [1, 0.1])
def test_the_order_of_rows_changes_no_digit(scale):
    rows = [(*row[:4], row[4] * scale) for row in drawn({"A": 3.3, "B": 3.0, "C": 2.0}, share=0.6)]
    columns = {"position": lambda row: (ord(row[1]) + int(row[0][1:])) % 3, "excluded": lambda row: row[2] == "a0"}
    assert analysis_of(rows, **columns) == analysis_of(random.Random(0).sample(rows, len(rows)), **columns)


@pytest.mark.parametrize(("factor", "offset"), [(25, -25), (0.001, 0), (1, -3), (1, 10**6)])
def test_another_scale_gives_the_same_tests_and_alpha(factor, offset):
    rows = drawn({"A": 3.3, "B": 3.0})
    plain, moved = analysis_of(rows), analysis_of([(*row[:4], row[4] * factor + offset) for row in rows])
    assert moved.pairs[0].difference == pytest.approx(plain.pairs[0].difference * factor)
    assert moved.pairs[0].p == pytest.approx(plain.pairs[0].p)
    assert moved.agreement[0].alpha == pytest.approx(plain.agreement[0].alpha)


def test_a_fine_scale_is_counted_in_ten_ranges():
    (mean,) = analysis_of([(f"c{score}", "A", "x", "Quality", score) for score in range(101)]).systems
    assert mean.distribution == {f"{low} to {low + 10}": 10 + (low == 90) for low in range(0, 100, 10)}


def test_excluded_scores_show_in_the_second_table_only():
    rows = drawn({"A": 3.3, "B": 3.0})
    analysis = analysis_of(rows, excluded=lambda row: row[2] == "a0")
    assert analysis.systems == analysis_of([row for row in rows if row[2] != "a0"]).systems
    assert analysis.with_excluded.systems == analysis_of(rows).systems
    assert (analysis.counts.annotators, analysis.counts.excluded_scores) == (6, 60)


def test_mixed_up_columns_are_refused_before_millions_of_pairs_are_tested():
    with pytest.raises(Refusal, match="1,000 systems"):
        analysis_of([("c", f"s{number}", "x", "Fluency", 3) for number in range(1000)])


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.dictionaries(st.tuples(*map(st.sampled_from, ("123456", "ABC", "xyz", "FG"))), st.sampled_from([1, 2, 5])))
@pytest.mark.filterwarnings("error")
def test_any_scrap_of_a_design_gives_a_figure_or_a_reason(scores):
    report = report_of([(*key, score) for key, score in scores.items()])
    document = json.loads(write_table(report, "json"))  # which refuses NaN
    assert all(
        row["low"] is not None or row["note"] for part in ("systems", "pairs", "agreement") for row in document[part]
    )
    assert report.headline[:20] in as_text(report)
