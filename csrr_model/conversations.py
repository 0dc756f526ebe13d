"""Dialogues as word numbers. A training set and a batch are the same three flat arrays."""

import hashlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from csrr_model.config import Settings
from csrr_model.packing import Index, Packing, spans, starts_of
from csrr_model.vocabulary import END, UNKNOWN, Vocabulary, turn_tokens


class Conversations:
    """Each has two turns or more, and its last turn is its response."""

    def __init__(self, tokens: Index, turn_lengths: Index, turn_counts: Index) -> None:
        self.tokens, self.turn_lengths, self.turn_counts = tokens, turn_lengths, turn_counts
        self.turn_starts = starts_of(turn_lengths)
        self.first_turns = starts_of(turn_counts)
        self.last_turns = self.first_turns + turn_counts - 1

    def __len__(self) -> int:
        return len(self.turn_counts)

    def select(self, rows: Index, turn_counts: Index | None = None) -> "Conversations":
        """Those conversations, cut to their first `turn_counts` turns if given."""
        counts = self.turn_counts[rows] if turn_counts is None else turn_counts
        return self._of_turns(spans(self.first_turns[rows], counts), counts)

    def batches(self, size: int) -> list["Conversations"]:
        return [self.select(np.arange(start, min(start + size, len(self)))) for start in range(0, len(self), size)]

    def with_wrong_contexts(self) -> "Conversations":
        """Each response after the context of another conversation, half the set away."""
        donors = np.roll(np.arange(len(self)), len(self) // 2)
        counts = self.turn_counts[donors]
        turns = spans(self.first_turns[donors], counts)
        turns[np.cumsum(counts) - 1] = self.last_turns
        return self._of_turns(turns, counts)

    def without_responses(self) -> "Conversations":
        """Each response replaced by an empty turn: what generation starts from."""
        lengths = self.turn_lengths.copy()
        lengths[self.last_turns] = 1
        blank = Conversations(self.tokens[spans(self.turn_starts, lengths)], lengths, self.turn_counts)
        blank.tokens[blank.turn_starts[self.last_turns]] = END
        return blank

    def _of_turns(self, turns: Index, turn_counts: Index) -> "Conversations":
        lengths = self.turn_lengths[turns]
        return Conversations(self.tokens[spans(self.turn_starts[turns], lengths)], lengths, turn_counts)

    def turn(self, number: int) -> list[int]:
        start = self.turn_starts[number]
        return self.tokens[start : start + self.turn_lengths[number]].tolist()

    def generators(self, seed: int) -> list[np.random.Generator]:
        """Randomness for each conversation that depends on the seed and its context alone, not on its batch."""
        bounds = zip(self.turn_starts[self.first_turns], self.turn_starts[self.last_turns], strict=True)
        keys = (f"{seed} {self.tokens[start:end].tolist()}".encode() for start, end in bounds)
        return [np.random.default_rng(int.from_bytes(hashlib.blake2b(key, digest_size=16).digest())) for key in keys]

    @cached_property
    def owner(self) -> Index:
        """The conversation of each turn."""
        return np.repeat(np.arange(len(self)), self.turn_counts)

    @cached_property
    def context_turns(self) -> Index:
        return spans(self.first_turns, self.turn_counts - 1)

    @cached_property
    def whole(self) -> Packing:
        return Packing(self.first_turns, self.turn_counts)

    @cached_property
    def contexts(self) -> Packing:
        return Packing(self.first_turns, self.turn_counts - 1)

    @cached_property
    def words(self) -> Index:
        """The distinct words, sorted. The marks are always among them, so their rows equal their numbers."""
        return np.union1d(self.tokens, [UNKNOWN, END])

    @cached_property
    def word_rows(self) -> Index:
        """Each token's row in `words`."""
        return np.searchsorted(self.words, self.tokens)

    def packed_tokens(self, turns: Index) -> Packing:
        return Packing(self.turn_starts[turns], self.turn_lengths[turns])


def encode(dialogues: Iterable[Sequence[str]], vocabulary: Vocabulary, settings: Settings) -> Conversations:
    return _flatten(dialogues, vocabulary.ids, settings)


def encode_training(dialogues: Iterable[Sequence[str]], settings: Settings) -> tuple[Conversations, Vocabulary]:
    """Builds the vocabulary in the same pass, so that a large corpus is tokenised once and never held as strings."""
    numbers: defaultdict[str, int] = defaultdict(lambda: len(numbers))
    draft = _flatten(dialogues, lambda tokens: map(numbers.__getitem__, tokens), settings)
    counts = dict(zip(numbers, np.bincount(draft.tokens).tolist(), strict=True))
    vocabulary = Vocabulary.from_counts(counts, settings.vocabulary, settings.min_count)
    draft.tokens = np.array(vocabulary.ids(numbers), dtype=np.int32)[draft.tokens]
    return draft, vocabulary


def _flatten(
    dialogues: Iterable[Sequence[str]], number: Callable[[list[str]], Iterable[int]], settings: Settings
) -> Conversations:
    tokens, turn_lengths, turn_counts = array("i"), array("q"), array("q")
    for dialogue in dialogues:
        turns = dialogue[-settings.max_turns :]
        turn_counts.append(len(turns))
        for turn in turns:
            kept = turn_tokens(turn, settings.turn_tokens)
            tokens.extend(number(kept))
            turn_lengths.append(len(kept))
    return Conversations(np.asarray(tokens), np.asarray(turn_lengths), np.asarray(turn_counts))
