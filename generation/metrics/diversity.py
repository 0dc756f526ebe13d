"""How varied all of a system's responses are. No n-gram runs across two responses."""

from collections.abc import Sequence

Tokens = Sequence[str]


def distinct(responses: Sequence[Tokens], n: int) -> float | None:
    """Dist-n (Li et al., 2016): distinct n-grams over all n-grams."""
    total = sum(max(0, len(tokens) - n + 1) for tokens in responses)
    return _count_distinct(responses, n) / total if total else None


def expectation_adjusted_distinct(responses: Sequence[Tokens], vocabulary_size: int) -> float | None:
    """EAD (Liu et al., 2022): distinct tokens over the number expected from as many uniform draws."""
    total = sum(map(len, responses))
    expected = vocabulary_size * (1 - (1 - 1 / vocabulary_size) ** total)
    return _count_distinct(responses, 1) / expected if total else None


def _count_distinct(responses: Sequence[Tokens], n: int) -> int:
    return len({gram for tokens in responses for gram in zip(*(tokens[i:] for i in range(n)), strict=False)})
