import numpy as np
import pytest
from scipy import stats

from evaluation.stats.correlation import Points, correlate, response_points
from tests.evaluation.stats.samples import crossed, ratings_of


def test_correlations_equal_scipy():
    random = np.random.default_rng(0)
    metric = random.random(200).round(1)
    human, by_system = (3 * metric + random.normal(size=200)).round(), random.random((4, 2))

    found = correlate("chrf", "Fluency", Points(np.arange(200) // 4, metric, human), by_system.tolist())

    assert found.spearman == pytest.approx(stats.spearmanr(metric, human).statistic)
    assert found.pearson_over_systems == pytest.approx(stats.pearsonr(*by_system.T).statistic)
    assert 0.05 < found.spearman - found.low < 0.15


def test_a_constant_metric_and_two_systems_give_no_correlation():
    found = correlate("length", "Fluency", Points(np.arange(9), np.full(9, 0.1), np.arange(9.0)), [(1, 2), (2, 3)])
    assert (found.spearman, found.pearson_over_systems) == (None, None)


def test_each_response_pairs_its_own_value_with_its_mean_score():
    ratings = ratings_of(crossed(lambda context, system, who: context + who + 2 * (system == "B"), "AB", 2, 2))
    values = {("c0", "B"): {"chrf": 7.0}, ("c1", "A"): {"chrf": 9.0}, ("c1", "B"): {"chrf": None}}
    points = response_points(ratings, values, ["chrf", "bleu"])
    assert list(points) == [("chrf", "Fluency")]
    assert (points["chrf", "Fluency"].metric.tolist(), points["chrf", "Fluency"].human.tolist()) == ([7, 9], [2.5, 1.5])
