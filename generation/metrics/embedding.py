"""Average, Extrema and Greedy (Liu et al., 2016) for one response and its reference."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from generation.metrics.vectors import Vectors


class Sentence(NamedTuple):
    """A sentence's known words. All vectors have unit length, so a product is a cosine."""

    words: np.ndarray  # (distinct words, dimensions)
    shares: np.ndarray  # (distinct words,): each word's share of the known tokens
    average: np.ndarray
    extrema: np.ndarray


def embed(tokens: Iterable[str], vectors: Vectors) -> Sentence | None:
    """None if no word is known."""
    counts = Counter(token for token in tokens if token in vectors.words)
    if not counts:
        return None
    words = np.array([vectors.words[word] for word in counts], dtype=np.float64)
    shares = np.array(list(counts.values())) / counts.total()
    highest, lowest = words.max(axis=0), words.min(axis=0)
    return Sentence(_unit(words), shares, _unit(shares @ words), _unit(np.where(highest >= -lowest, highest, lowest)))


def similarities(reference: Sentence, response: Sentence | None, variant: str = "standard") -> dict[str, float]:
    """The VHCR code's variant leaves out a response with no known word, and takes Greedy in one direction."""
    if response is None:
        return {} if variant == "vhcr" else {"average": 0.0, "extrema": 0.0, "greedy": 0.0}
    cosines = reference.words @ response.words.T  # (reference words, response words)
    greedy = cosines.max(axis=1) @ reference.shares
    if variant != "vhcr":
        greedy = (greedy + cosines.max(axis=0) @ response.shares) / 2
    return {
        "average": float(reference.average @ response.average),
        "extrema": float(reference.extrema @ response.extrema),
        "greedy": float(greedy),
    }


def _unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-30)[..., None]
