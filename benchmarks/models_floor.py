"""The perplexity of a Kneser-Ney trigram model, which reads no context, on the targets that `evaluate` scores.

python -m benchmarks.models_floor CORPUS [--preset small] [--split test]
"""

import argparse
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from csrr_model.config import PRESETS
from csrr_model.conversations import encode, encode_training
from csrr_model.corpora import read_corpus

START = -1
Gram = tuple[int, ...]


def trigrams(turn: Sequence[int]) -> Iterable[Gram]:
    return zip([START, START, *turn], [START, *turn], turn, strict=False)


class Order:
    """The n-grams of one length, with separate discounts for counts of 1, 2, and 3 or more."""

    def __init__(self, counts: Counter[Gram]) -> None:
        self.counts = counts
        n = Counter(counts.values())
        y = n[1] / (n[1] + 2 * n[2]) if n[1] else 0.5
        self.discounts = [0, *(k - (k + 1) * y * n[k + 1] / n[k] if n[k] and n[k + 1] else y for k in (1, 2, 3))]
        self.totals: Counter[Gram] = Counter()
        self.spared: dict[Gram, float] = {}
        for gram, count in counts.items():
            self.totals[gram[:-1]] += count
            self.spared[gram[:-1]] = self.spared.get(gram[:-1], 0) + self.discounts[min(count, 3)]

    def probability(self, gram: Gram, lower: float) -> float:
        count, total = self.counts[gram], self.totals[gram[:-1]]
        return (count - self.discounts[min(count, 3)] + self.spared[gram[:-1]] * lower) / total if total else lower


class KneserNey:
    """Interpolated, with modified discounts."""

    def __init__(self, turns: Iterable[Sequence[int]], words: int) -> None:
        self.words = words
        counts = Counter(gram for turn in turns for gram in trigrams(turn))
        # A lower order counts the different words before each of its n-grams.
        pairs = Counter(gram[1:] for gram in counts)
        self.orders = [Order(Counter(gram[1:] for gram in pairs)), Order(pairs), Order(counts)]

    def probability(self, trigram: Gram) -> float:
        p = 1 / self.words
        for length, order in enumerate(self.orders, 1):
            p = order.probability(trigram[-length:], p)
        return p

    def perplexity(self, turns: Iterable[Sequence[int]]) -> float:
        logs = [math.log(self.probability(gram)) for turn in turns for gram in trigrams(turn)]
        return math.exp(-sum(logs) / len(logs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--preset", choices=PRESETS, default="small", help="whose vocabulary and turn length to use")
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    options = parser.parse_args()
    splits, settings = read_corpus(options.corpus).splits, PRESETS[options.preset]
    train, vocabulary = encode_training((dialogue.turns for dialogue in splits["train"]), settings)
    held_out = encode((dialogue.turns for dialogue in splits[options.split]), vocabulary, settings)
    model = KneserNey(map(train.turn, range(len(train.turn_lengths))), len(vocabulary))
    perplexity = model.perplexity(map(held_out.turn, held_out.last_turns))
    print(f"Kneser-Ney trigram: perplexity {perplexity:.2f} on the last turns of {len(held_out):,} dialogues")


if __name__ == "__main__":
    main()
