"""The metrics of single responses. Nothing here looks at more than one context."""

from collections.abc import Iterable, Sequence
from typing import Any

from generation.metrics import overlap
from generation.metrics.embedding import embed, similarities
from generation.metrics.vectors import Vectors

# metric -> value, without the metrics that are undefined; and "counts", from which BLEU and chrF add up.
Item = dict[str, Any]


def score_context(
    reference: Sequence[str], responses: Iterable[Sequence[str]], vectors: Vectors | None, variant: str = "standard"
) -> list[Item]:
    """An item for each tokenised response to one context. Without reference tokens, it holds only the length."""
    if not reference:
        return [{"length": len(tokens)} for tokens in responses]
    grams = overlap.Reference(reference)
    sentence = embed(reference, vectors) if vectors else None
    items = []
    for tokens in responses:
        counts = grams.counts(tokens)
        item: Item = {metric: overlap.sentence_score(metric, counts[metric]) for metric in counts}
        if vectors and sentence:
            item |= similarities(sentence, embed(tokens, vectors), variant)
        items.append(item | {"length": len(tokens), "counts": counts})
    return items
