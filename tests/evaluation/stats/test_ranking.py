import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from evaluation.stats.ranking import clusters, holm
from tests.evaluation.stats.samples import analysis_of, drawn


@pytest.mark.parametrize("p", [[0.01, 0.04, 0.03, 0.005], [0.02, 0.02, 0.9], np.random.default_rng(0).random(40) ** 4])
def test_holm_equals_statsmodels(p):
    assert holm(list(p)) == pytest.approx(multipletests(p, method="holm")[1])


def test_a_pair_without_a_test_is_not_in_the_family():
    assert holm([0.01, None, 0.04]) == [0.02, None, 0.04]


def test_one_family_holds_all_pairs_and_criteria():
    pairs = analysis_of(drawn({"A": 3.4, "B": 3.1, "C": 3.0}, criteria=("Fluency", "Coherence"))).pairs
    assert len(pairs) == 6
    assert [pair.p_holm for pair in pairs] == pytest.approx(multipletests([pair.p for pair in pairs], method="holm")[1])


def test_a_line_needs_every_system_above_to_beat_every_system_below():
    assert clusters("ABC", {("A", "C")}) == {"A": 1, "B": 1, "C": 1}
    assert clusters("ABC", {("A", "B"), ("B", "C")}) == {"A": 1, "B": 1, "C": 1}
    assert clusters("ABC", {("A", "C"), ("B", "C")}) == {"A": 1, "B": 1, "C": 2}
