"""Do the intervals cover, and do the tests stay quiet, when two systems are equal?

    python -m benchmarks.calibration [--studies 4000]

Each simulated study draws new contexts and new annotators. Annotators differ in harshness and in their taste for each
system, take unequal shares of the work, and some leave early. Scores are rounded and cut off at 1 and 5.
"""

import argparse
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.special import stdtr

from evaluation.stats import jackknife
from evaluation.stats.ratings import UNKNOWN, Floats, Ints, Ratings

# Standard deviations, in points.
CONTEXT, RESPONSE, HARSHNESS, NOISE = 0.5, 0.55, 0.4, 0.7


@dataclass(frozen=True)
class Scenario:
    name: str
    annotators: int
    k: int
    contexts: int = 100
    centre: float = 3.0
    taste: float = 0.15
    unequal: bool = False  # the nth annotator takes on 1/n as much as the first
    leaving: float = 0.0  # the share of annotators who stop part of the way
    blocks: bool = True  # or else each system's response to a context goes to different people


ROUGH: dict[str, Any] = {"centre": 4.6, "unequal": True, "leaving": 0.3}
SCENARIOS = [
    Scenario("7 rate everything", 7, 7),
    Scenario("6 rate everything, strong tastes", 6, 6, taste=0.3),
    Scenario("8, k=3, 25 contexts, drop-out, ceiling", 8, 3, contexts=25, centre=4.6, leaving=0.3),
    Scenario("30, k=1, 300 contexts, unequal", 30, 1, contexts=300, unequal=True),
    Scenario("6, k=3, rough", 6, 3, **ROUGH),
    Scenario("6, k=3, rough, strong tastes", 6, 3, taste=0.3, **ROUGH),
    Scenario("12, k=3, rough, strong tastes", 12, 3, taste=0.3, **ROUGH),
    Scenario("30, k=3, rough, strong tastes", 30, 3, taste=0.3, **ROUGH),
    Scenario("16, k=3, rough, no blocks", 16, 3, blocks=False, **ROUGH),
]


@dataclass(frozen=True)
class Rates:
    mean_covered: float
    false_positives: float
    paired_over_contexts: float  # the false positives of the two usual tests
    as_if_independent: float


def _on_scale(felt: Floats) -> Floats:
    return np.clip(np.rint(felt), 1, 5)


def _cells(scenario: Scenario, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Who rates which context."""
    appetite = 1 / np.arange(1, scenario.annotators + 1) if scenario.unequal else np.ones(scenario.annotators)
    arrival = random.exponential(size=(scenario.contexts, scenario.annotators)) / appetite
    annotator = np.argsort(arrival, axis=1)[:, : scenario.k].ravel()
    context = np.repeat(np.arange(scenario.contexts), scenario.k)
    leaves = random.random(scenario.annotators) < scenario.leaving
    last = np.where(leaves, random.integers(scenario.contexts, size=scenario.annotators), scenario.contexts)
    stays = context <= last[annotator]
    return context[stays], annotator[stays]


def draw_study(scenario: Scenario, random: np.random.Generator) -> Ratings:
    systems, normal = 2, random.normal
    first = _cells(scenario, random)
    second = first if scenario.blocks else _cells(scenario, random)
    context, annotator = np.concatenate([first, second], axis=1)
    system = np.repeat([0, 1], [len(first[0]), len(second[0])])
    felt = (
        normal(scenario.centre, CONTEXT, scenario.contexts)[context]
        + normal(0, RESPONSE, (scenario.contexts, systems))[context, system]
        + normal(0, HARSHNESS, scenario.annotators)[annotator]
        + normal(0, scenario.taste, (scenario.annotators, systems))[annotator, system]
        + normal(0, NOISE, len(context))
    )
    names = ([str(n) for n in range(size)] for size in (scenario.contexts, systems, scenario.annotators, 1))
    zeros = np.zeros_like(context)
    columns = (context, system, annotator, zeros, _on_scale(felt), zeros.astype(bool), zeros, zeros + UNKNOWN)
    return Ratings(*names, *columns)  # type: ignore[arg-type, call-arg]


def true_mean(scenario: Scenario) -> float:
    spread = float(np.linalg.norm([CONTEXT, RESPONSE, HARSHNESS, scenario.taste, NOISE]))
    return float(_on_scale(np.random.default_rng(1).normal(scenario.centre, spread, 2_000_000)).mean())


def _naive_p(difference: float, *samples: Floats) -> float:
    """A t test that takes every value for independent."""
    error = sum(sample.var(ddof=1) / len(sample) for sample in samples) ** 0.5
    return 2 * stdtr(sum(len(sample) - 1 for sample in samples), -abs(difference) / error)


def calibrate(scenario: Scenario, studies: int, seed: int = 0) -> Rates:
    random, truth = np.random.default_rng(seed), true_mean(scenario)
    outcomes = []
    for _ in range(studies):
        ratings = draw_study(scenario, random)
        panel = jackknife.arrange(ratings)
        mean, difference = panel.mean(0).test, panel.difference(0, 1).test
        assert mean and difference
        gaps, first, second = panel.gaps(0, 1), ratings.score[ratings.system == 0], ratings.score[ratings.system == 1]
        gaps = gaps[~np.isnan(gaps)]
        p_values = difference.p, _naive_p(gaps.mean(), gaps), _naive_p(first.mean() - second.mean(), first, second)
        outcomes.append([mean.low <= truth <= mean.high, *(p < 0.05 for p in p_values)])
    return Rates(*np.mean(outcomes, axis=0).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--studies", type=int, default=4000)
    studies = parser.parse_args().studies
    print("| Annotators and design | Covered | False positives | Paired t | Independent t | Covered, counting heads |")
    print("|---|--:|--:|--:|--:|--:|")
    for scenario in SCENARIOS:
        rates = [*vars(calibrate(scenario, studies)).values()]
        with patch.object(jackknife, "effective_number", np.count_nonzero):
            rates.append(calibrate(scenario, studies).mean_covered)
        print(f"| {scenario.name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)
    print(f"\n{studies:,} studies a row: each rate near 5% or 95% is within {1.96 * (0.0475 / studies) ** 0.5:.1%}.")


if __name__ == "__main__":
    main()
