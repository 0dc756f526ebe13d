import numpy as np
import pytest

from evaluation.stats.components import variance_components
from evaluation.stats.jackknife import arrange
from evaluation.stats.planning import plan
from evaluation.stats.ratings import Names, collect
from tests.evaluation.stats.samples import crossed, drawn, ratings_of


def study_with_the_assumed_noise(gap, contexts, annotators, k, random):
    by_context, by_annotator = random.normal(0, 0.55**0.5, contexts), random.normal(0, 0.04**0.5, annotators)
    cell, system = np.divmod(np.arange(2 * contexts * k), 2)
    context, who = cell // k, cell % annotators
    difference = gap + by_context[context] + by_annotator[who] + random.normal(0, 1.2**0.5, contexts * k)[cell]
    columns = (Names([f"{n:04}" for n in range(c.max() + 1)], c) for c in (context, system, who, 0 * cell))
    return collect(*columns, score=difference * (system == 0), excluded=cell < 0, shared=0 * cell, position=0 * cell)


@pytest.mark.parametrize(("contexts", "annotators", "k"), [(100, 7, 7), (100, 30, 3)])
def test_the_planned_gap_is_found_in_four_simulated_studies_of_five(contexts, annotators, k):
    gap, random = plan(contexts, 2, annotators, k, 1).gap, np.random.default_rng(0)
    studies = (study_with_the_assumed_noise(gap, contexts, annotators, k, random) for _ in range(400))
    assert np.mean([arrange(study).difference(0, 1).test.p < 0.05 for study in studies]) == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize(("design", "power"), [((100, 3, 3), 0.29), ((100, 30, 3), 0.68), ((300, 30, 1), 0.84)])
def test_three_designs_of_equal_cost_have_their_known_power(design, power):
    random = np.random.default_rng(0)
    studies = (study_with_the_assumed_noise(0.26, *design, random) for _ in range(1000))
    found = np.mean([arrange(study).difference(0, 1).test.p < 0.05 for study in studies])
    assert found == pytest.approx(power, abs=0.045)


def test_at_equal_cost_more_annotators_and_then_more_contexts_find_a_smaller_gap():
    three, thirty, spread = (
        plan(contexts, 2, people, k, 1) for contexts, people, k in [(100, 3, 3), (100, 30, 3), (300, 30, 1)]
    )
    assert three.hours == thirty.hours == spread.hours
    assert three.gap > thirty.gap > 0.26 > spread.gap


def test_the_papers_design_has_its_hours_and_options():
    found = plan(100, 4, 7, 7, 3)
    assert (found.scores, found.hours, found.hours_each) == (8400, 700 * (15 + 12 * 4) / 3600, 1.75)
    assert found.single_gap < found.gap
    assert [option.hours / found.hours for option in found.options] == [2, 1, 2, 1]
    assert all(option.gap < found.gap for option in found.options)


def test_a_longer_scale_has_a_gap_in_proportion():
    assert plan(100, 4, 7, 7, 3, points=9).gap == pytest.approx(2 * plan(100, 4, 7, 7, 3).gap)


@pytest.mark.parametrize(("contexts", "systems"), [(100, 1), (1, 4), (0, 4)])
def test_a_design_that_can_test_nothing_has_no_gap(contexts, systems):
    assert plan(contexts, systems, 7, 7, 3).gap is None


def test_a_pilot_gives_back_the_noise_that_made_it():
    pilot = study_with_the_assumed_noise(0.3, 4000, 200, 5, np.random.default_rng(0))
    context, annotator, residual = variance_components(pilot)
    assert (context, residual) == pytest.approx((0.55, 1.2), rel=0.1)
    assert annotator == pytest.approx(0.04, abs=0.015)


def test_a_pilot_that_cannot_tell_the_sources_apart_gives_nothing():
    assert variance_components(ratings_of(drawn({"A": 3, "B": 3}, annotators=1))) is None
    assert variance_components(ratings_of(crossed(lambda *_: 4))) is None
