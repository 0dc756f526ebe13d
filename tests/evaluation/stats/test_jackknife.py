from collections import Counter, defaultdict
from statistics import fmean

import pytest
from scipy import stats

from benchmarks.calibration import SCENARIOS, calibrate
from evaluation.stats.jackknife import NEVER_VARIES, ONE_ANNOTATOR, arrange
from tests.evaluation.stats.samples import crossed, drawn, ratings_of


def context_means(rows, system):
    scores = defaultdict(list)
    for context, name, _, _, score in rows:
        if name == system:
            scores[context].append(score)
    return {context: fmean(values) for context, values in scores.items()}


def mean_of_a(rows):
    return fmean(context_means(rows, "A").values())


def a_minus_b(rows):
    a, b = context_means(rows, "A"), context_means(rows, "B")
    return fmean(a[context] - b[context] for context in a.keys() & b.keys())


def by_leaving_out(rows, estimate):
    """The definition, computed the slow way: the low and high end, and p."""
    full, variances, sizes = estimate(rows), [], []
    for key in (lambda row: row[0], lambda row: row[2], lambda row: (row[0], row[2])):
        groups = {key(row) for row in rows}
        squares = sum((estimate([row for row in rows if key(row) != group]) - full) ** 2 for group in groups)
        variances.append((len(groups) - 1) / len(groups) * squares)
        sizes.append(len(groups))
    workloads = Counter(annotator for _, annotator in {(row[0], row[2]) for row in rows}).values()
    sizes[1] = sum(workloads) ** 2 / sum(load**2 for load in workloads)
    variance = max(variances[0] + variances[1] - variances[2], *variances[:2])
    df = variance**2 / sum(part**2 / (size - 1) for part, size in zip(variances, sizes, strict=True))
    t = stats.t(min(max(df, min(sizes[:2]) - 1), sizes[0] - 1))
    margin = t.ppf(0.975) * variance**0.5
    return full - margin, full + margin, 2 * t.sf(abs(full) / variance**0.5)


@pytest.mark.parametrize(("share", "seed"), [(1.0, 0), (0.6, 1), (0.25, 2), (0.25, 3)])
def test_the_one_pass_jackknife_equals_really_leaving_out(share, seed):
    rows = drawn({"A": 3.3, "B": 3.0}, contexts=14, share=share, seed=seed)
    panel = arrange(ratings_of(rows))
    common = context_means(rows, "A").keys() & context_means(rows, "B").keys()

    mean, difference = panel.mean(0).test, panel.difference(0, 1).test

    assert (mean.low, mean.high, mean.p) == pytest.approx(by_leaving_out([r for r in rows if r[1] == "A"], mean_of_a))
    expected = by_leaving_out([row for row in rows if row[0] in common], a_minus_b)
    assert (difference.low, difference.high, difference.p) == pytest.approx(expected)


def test_a_context_with_many_scores_weighs_no_more_than_one_with_few():
    rows = [("c1", "A", name, "Fluency", 5) for name in "wxy"] + [("c2", "A", "z", "Fluency", 1)]
    assert arrange(ratings_of(rows)).mean(0).value == 3


@pytest.mark.parametrize("annotators", [1, 3, 5])
def test_few_annotators_also_get_the_paired_test_over_contexts(annotators):
    rows = drawn({"A": 3.3, "B": 3.0}, annotators=annotators)
    paired = stats.ttest_rel(*(list(context_means(rows, system).values()) for system in "AB"))

    these = arrange(ratings_of(rows)).difference(0, 1).for_these_annotators

    assert (these.t, these.p) == pytest.approx((paired.statistic, paired.pvalue))
    assert (these.low, these.high) == pytest.approx(tuple(paired.confidence_interval()))


def test_six_annotators_need_no_second_test_unless_a_few_did_most_of_the_work():
    rows = drawn({"A": 3.3, "B": 3.0}, annotators=6)
    lopsided = [row for row in rows if row[2] in ("a0", "a1") or row[0] == "c0"]
    assert arrange(ratings_of(rows)).difference(0, 1).for_these_annotators is None
    assert arrange(ratings_of(lopsided)).difference(0, 1).for_these_annotators is not None


def test_with_one_annotator_the_paired_test_is_the_only_result_and_says_so():
    estimate = arrange(ratings_of(drawn({"A": 3.3, "B": 3.0}, annotators=1))).difference(0, 1)
    assert estimate.test == estimate.for_these_annotators is not None
    assert estimate.note == ONE_ANNOTATOR


def test_one_annotators_taste_is_no_finding():
    rows = crossed(lambda context, system, who: 2 + context % 2 + 2 * (system == "A" and who == context % 2), "AB", 60)
    rows += [("c60", "A", "a0", "Fluency", 3), ("c60", "B", "a0", "Fluency", 3)]
    paired = stats.ttest_rel(*(list(context_means(rows, system).values()) for system in "AB"))
    assert paired.pvalue < 1e-9
    assert arrange(ratings_of(rows)).difference(0, 1).test.p > 0.1


@pytest.mark.parametrize("scores", [{"A": 5, "B": 5}, {"A": 0.7, "B": 0.1}])
def test_scores_that_never_vary_give_a_value_and_no_test(scores):
    estimate = arrange(ratings_of(crossed(lambda context, system, who: scores[system]))).difference(0, 1)
    assert estimate.value == pytest.approx(scores["A"] - scores["B"])
    assert (estimate.test, estimate.note) == (None, NEVER_VARIES)


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_equal_systems_are_covered_and_seldom_told_apart(scenario):
    studies = 1500
    error = 2 * (0.93 * 0.07 / studies) ** 0.5
    rates = calibrate(scenario, studies)
    assert 0.93 - error <= rates.mean_covered <= 0.98
    assert 0.02 - error <= rates.false_positives <= 0.07
