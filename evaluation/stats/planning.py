"""What gap a design can detect, and how long it takes, before anyone has rated anything."""

from dataclasses import dataclass, replace
from math import comb

from evaluation.stats.ranking import SIGNIFICANCE

POWER = 0.8
SECONDS_TO_READ_A_CONTEXT = 15.0
SECONDS_A_SCORE = 4.0


@dataclass(frozen=True)
class Pilot:
    """The variance of one annotator's difference between two systems on one context, split by its source.

    Variances are in squared lengths of the scale, so that a pilot can serve a study with another number of points.
    """

    context: float
    annotator: float
    residual: float
    basis: str
    seconds_a_score: float | None = None  # reading included


DEFAULTS = Pilot(
    context=0.55 / 4**2,
    annotator=0.04 / 4**2,
    residual=1.2 / 4**2,
    basis=(
        "Assumed: on a 1-5 scale the difference between two systems has a variance of 0.55 from contexts, 0.04 from "
        f"annotators' tastes and 1.2 from the rest; a context takes {SECONDS_TO_READ_A_CONTEXT:.0f} seconds to read "
        f"and a score {SECONDS_A_SCORE:.0f} to give."
    ),
)


@dataclass(frozen=True)
class Design:
    contexts: int
    systems: int
    annotators: int
    ratings_per_response: int
    criteria: int
    points: int


@dataclass(frozen=True)
class Option:
    label: str
    gap: float | None
    hours: float


@dataclass(frozen=True)
class Plan:
    gap: float | None  # points found with 80% power after correction; None when nothing can be compared
    single_gap: float | None  # the same for one comparison chosen in advance
    hours: float
    hours_each: float
    scores: int
    basis: str
    options: list[Option]


def plan(
    contexts: int,
    systems: int,
    annotators: int,
    ratings_per_response: int,
    criteria: int,
    *,
    points: int = 5,
    pilot: Pilot | None = None,
) -> Plan:
    pilot = pilot or DEFAULTS
    design = Design(contexts, systems, max(annotators, ratings_per_response), ratings_per_response, criteria, points)
    comparisons, hours = comb(systems, 2) * criteria, _hours(design, pilot)
    alone = " With one annotator, the result holds for that person only." if design.annotators == 1 else ""
    return Plan(
        gap=_gap(design, pilot, comparisons),
        single_gap=_gap(design, pilot, min(comparisons, 1)),
        hours=hours,
        hours_each=hours / max(design.annotators, 1),
        scores=contexts * ratings_per_response * systems * criteria,
        basis=pilot.basis + alone,
        options=[
            Option(label, _gap(other, pilot, comparisons), _hours(other, pilot)) for label, other in _options(design)
        ],
    )


def _options(design: Design) -> list[tuple[str, Design]]:
    contexts, annotators, k = design.contexts, design.annotators, design.ratings_per_response
    options = [
        (f"{2 * contexts:,} contexts", replace(design, contexts=2 * contexts)),
        (f"{2 * annotators:,} annotators sharing the same work", replace(design, annotators=2 * annotators)),
        (
            f"{2 * annotators:,} annotators and {2 * k} ratings per response",
            replace(design, annotators=2 * annotators, ratings_per_response=2 * k),
        ),
    ]
    if k > 2:
        spread = replace(design, contexts=contexts * k // 2, ratings_per_response=2)
        options.append((f"{spread.contexts:,} contexts with 2 ratings per response", spread))
    return options


def _gap(design: Design, pilot: Pilot, comparisons: int) -> float | None:
    from scipy.special import stdtrit

    contexts, cells = design.contexts, design.contexts * design.ratings_per_response
    if not comparisons or contexts < 2 or not cells:
        return None
    annotators = min(design.annotators, cells)
    residual = pilot.residual / cells
    over_contexts = pilot.context / contexts + residual
    if annotators == 1:
        variance, df = over_contexts, contexts - 1.0
    else:
        over_annotators = pilot.annotator / annotators + residual
        variance = over_contexts + over_annotators - residual
        # The degrees of freedom that the jackknife will find, with its three variances at their expected sizes.
        parts = ((over_contexts, contexts), (over_annotators, annotators), (residual, cells))
        df = variance**2 / sum(part**2 / (groups - 1) for part, groups in parts)
        df = min(max(df, min(contexts, annotators) - 1), contexts - 1)
    # Holm's first step is its strictest, so this is the gap that is found even when it is the only real one.
    needed = stdtrit(df, 1 - SIGNIFICANCE / comparisons / 2) + stdtrit(df, POWER)
    return float(needed * variance**0.5 * (design.points - 1))


def _hours(design: Design, pilot: Pilot) -> float:
    scores = design.systems * design.criteria
    if pilot.seconds_a_score is None:
        seconds = SECONDS_TO_READ_A_CONTEXT + scores * SECONDS_A_SCORE
    else:
        seconds = scores * pilot.seconds_a_score
    return design.contexts * design.ratings_per_response * seconds / 3600
