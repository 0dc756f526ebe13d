"""Where the noise in a pilot's differences came from: contexts, annotators, or neither."""

from itertools import combinations

import numpy as np

from evaluation.stats.ratings import Floats, Ints, Ratings, group


def variance_components(ratings: Ratings) -> tuple[float, float, float] | None:
    """Context, annotator and residual variance of a difference, averaged over pairs of systems, for one criterion.

    None when the design cannot tell them apart, which takes two annotators on a context and two contexts by one.
    """
    cell = group(ratings.context, ratings.annotator)
    context, annotator = np.empty((2, int(cell.max()) + 1), np.int64)
    context[cell], annotator[cell] = ratings.context, ratings.annotator
    scores = np.full((len(ratings.systems), len(context)), np.nan)
    scores[ratings.system, cell] = ratings.score
    found = []
    for first, second in combinations(scores, 2):
        both = ~np.isnan(first - second)
        if parts := _split((first - second)[both], context[both], annotator[both]):
            found.append(parts)
    if not found:
        return None
    from_contexts, from_annotators, residual = np.maximum(np.mean(found, axis=0), 0).tolist()
    return (from_contexts, from_annotators, residual) if residual > 0 else None


def _split(gaps: Floats, context: Ints, annotator: Ints) -> tuple[float, float, float] | None:
    # Two gaps differ by every source of variance that they do not share.
    same_context, same_annotator = _pairs_within(gaps, context), _pairs_within(gaps, annotator)
    neither = _pairs_within(gaps, np.zeros_like(context)) - same_context - same_annotator
    if not (same_context[1] and same_annotator[1] and neither[1]):
        return None
    everything, but_context, but_annotator = (total / pairs for total, pairs in (neither, same_context, same_annotator))
    return everything - but_context, everything - but_annotator, but_context + but_annotator - everything


def _pairs_within(values: Floats, part: Ints) -> Floats:
    """The sum of half squared differences over pairs in the same part, and the number of such pairs."""
    size, total, squares = (np.bincount(part, weight) for weight in (None, values, values**2))
    return np.array([(size * squares - total**2).sum() / 2, (size * (size - 1)).sum() / 2])
