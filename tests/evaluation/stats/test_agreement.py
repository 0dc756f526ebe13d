from collections import defaultdict
from itertools import combinations

import krippendorff
import numpy as np
import pytest

from evaluation.stats.agreement import agreement, with_the_rest
from tests.evaluation.stats.samples import analysis_of, crossed, drawn, ratings_of


def units(rows):
    found = defaultdict(dict)
    for context, system, annotator, _, score in rows:
        found[context, system][annotator] = score
    return found


def library_alpha(rows):
    annotators = sorted({row[2] for row in rows})
    matrix = [[unit.get(annotator, np.nan) for unit in units(rows).values()] for annotator in annotators]
    return krippendorff.alpha(matrix, level_of_measurement="ordinal")


@pytest.mark.parametrize(("quality", "share"), [(3, 1.0), (3, 0.3), (5.5, 0.5)])
def test_alpha_equals_the_krippendorff_package(quality, share):
    rows = drawn({"A": quality, "B": quality - 0.5}, share=share)
    assert agreement("Fluency", ratings_of(rows)).alpha == pytest.approx(library_alpha(rows))


def test_the_interval_is_that_of_resampling_contexts_through_the_package():
    rows, random = drawn({"A": 3.5, "B": 3}, annotators=3), np.random.default_rng(1)
    by_context = [[row[1:] for row in rows if row[0] == f"c{number}"] for number in range(30)]
    resamples = (
        [(n, *row) for n, c in enumerate(random.integers(30, size=30)) for row in by_context[c]] for _ in range(400)
    )
    expected = np.quantile([library_alpha(resample) for resample in resamples], [0.025, 0.975])

    found = agreement("Fluency", ratings_of(rows))

    assert (found.low, found.high) == pytest.approx(expected, abs=0.025)


def test_exact_and_within_one_are_shares_of_all_pairs_of_scores_for_a_response():
    rows = drawn({"A": 3.5, "B": 3}, share=0.5)
    gaps = np.array([abs(a - b) for unit in units(rows).values() for a, b in combinations(unit.values(), 2)])
    found = agreement("Fluency", ratings_of(rows))
    assert (found.exact, found.within_one) == pytest.approx(((gaps == 0).mean(), (gaps <= 1).mean()))


def test_a_rating_that_two_systems_share_counts_once():
    rows = drawn({"A": 4.5, "B": 2.5})
    copies = [(context, "copy", *rest) for context, system, *rest in rows if system == "A"]
    analysis = analysis_of(rows + copies, shared=lambda row: row[1] != "B")
    assert analysis.agreement[0].alpha == pytest.approx(library_alpha(rows))
    assert library_alpha(rows) != pytest.approx(library_alpha(rows + copies))
    assert [mean.ratings for mean in analysis.systems] == [210, 210, 210]


def test_without_alpha_there_is_a_reason():
    same = agreement("Fluency", ratings_of(crossed(lambda *_: 5)))
    alone = agreement("Fluency", ratings_of(drawn({"A": 3}, annotators=1)))
    assert (same.alpha, same.exact, same.note) == (None, 1.0, "Every score is the same, so alpha is undefined.")
    assert (alone.alpha, alone.note) == (None, "No response has scores from two annotators.")


def test_agreement_with_the_rest_forgives_harshness_and_finds_the_contrary():
    def score(context, system, who):
        return {0: context % 4 + 2, 1: 5 - context % 4, 2: 3}.get(who, context % 4 + 1)

    found = with_the_rest(ratings_of(crossed(score)))
    assert (found["a0"], found["a1"], found["a2"]) == (pytest.approx(1), pytest.approx(-1), None)
    assert with_the_rest(ratings_of([])) == {}
