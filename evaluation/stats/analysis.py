"""Everything that can be said about a set of ratings. A study and a ratings file both come through here."""

from dataclasses import dataclass
from math import comb

import numpy as np

from csrr_model.errors import Refusal
from evaluation.stats.agreement import Agreement, agreement
from evaluation.stats.comparison import Comparison, compare
from evaluation.stats.ratings import Ratings
from evaluation.stats.second_views import PositionEffect, ZScore, position_effects, z_scores

MOST_CRITERIA = 100
MOST_COMPARISONS = 20_000


@dataclass(frozen=True)
class Counts:
    scores: int
    contexts: int
    annotators: int
    excluded_scores: int


@dataclass(frozen=True)
class Analysis(Comparison):
    agreement: list[Agreement]
    z_scores: list[ZScore]
    position_effects: list[PositionEffect]
    with_excluded: Comparison | None  # the table had nobody been excluded
    counts: Counts


def analyse(ratings: Ratings) -> Analysis:
    _check_size(ratings)
    ratings = ratings.in_order()
    counted = ratings.counted()
    by_criterion = counted.by_criterion()
    judgements = {criterion: part.judgements() for criterion, part in by_criterion.items()}
    comparison = compare(by_criterion)
    excluded = len(ratings) - len(counted)
    return Analysis(
        systems=comparison.systems,
        pairs=comparison.pairs,
        agreement=[agreement(criterion, part) for criterion, part in judgements.items()],
        z_scores=[mean for criterion, part in by_criterion.items() for mean in z_scores(criterion, part)],
        position_effects=position_effects(judgements),
        with_excluded=compare(ratings.by_criterion()) if excluded else None,
        counts=Counts(len(counted), len(np.unique(counted.context)), len(np.unique(counted.annotator)), excluded),
    )


def _check_size(ratings: Ratings) -> None:
    systems, criteria = len(ratings.systems), len(ratings.criteria)
    if criteria > MOST_CRITERIA or comb(systems, 2) * criteria > MOST_COMPARISONS:
        raise Refusal(
            f"These ratings name {systems:,} systems and {criteria:,} criteria. The limits are {MOST_CRITERIA} "
            f"criteria and {MOST_COMPARISONS:,} comparisons (pairs times criteria). Are the columns mixed up?"
        )
