"""BLEU and chrF by sacrebleu, as counts per response that add up to a system's score.

sacrebleu has no public call for those counts; these are the ones that its own significance tests use.
"""

from collections.abc import Sequence
from typing import Any

from sacrebleu import __version__
from sacrebleu.metrics import BLEU, CHRF

SCORERS: dict[str, Any] = {"bleu": BLEU(tokenize="none"), "chrf": CHRF()}
# Without the effective order, every response of under four tokens would score 0.
SENTENCE_SCORERS = SCORERS | {"bleu": BLEU(tokenize="none", effective_order=True)}
MATCHED_4_GRAMS = 5  # the place of that count in BLEU's: two lengths, four matches, four totals


class Reference:
    """A reference's n-grams, counted once for all systems."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self.grams = {metric: scorer._extract_reference_info([" ".join(tokens)]) for metric, scorer in SCORERS.items()}

    def counts(self, tokens: Sequence[str]) -> dict[str, list[int]]:
        text = " ".join(tokens)
        return {
            metric: SCORERS[metric]._compute_segment_statistics(text, grams) for metric, grams in self.grams.items()
        }


def sentence_score(metric: str, counts: list[int]) -> float:
    return float(SENTENCE_SCORERS[metric]._compute_score_from_stats(counts).score)


def corpus_score(metric: str, summed_counts: list[int]) -> float:
    return float(SCORERS[metric]._compute_score_from_stats(summed_counts).score)


def signature(metric: str) -> str:
    settings = {"bleu": "order:4|smooth:exp", "chrf": "chars:6|words:0|beta:2"}[metric]
    return f"{settings}|sacrebleu:{__version__}"
