"""Words to numbers and back."""

from collections.abc import Iterable, Mapping

from csrr_model.text import UNKNOWN_MARK, detokenize, tokenize

# The end mark also starts a turn in the decoder. Nothing is ever padded, so there is no padding mark.
UNKNOWN, END = 0, 1
MARKS = (UNKNOWN_MARK, "</s>")


def turn_tokens(text: str, limit: int) -> list[str]:
    """A cut turn gets no end mark: one there would teach stopping in mid-sentence."""
    tokens = tokenize(text)
    return tokens[:limit] if len(tokens) > limit else [*tokens, MARKS[END]]


class Vocabulary:
    """The marks, then words from the most frequent to the rarest."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        self._ids = {word: number for number, word in enumerate(self.words)}

    @classmethod
    def from_counts(cls, counts: Mapping[str, int], limit: int, min_count: int) -> "Vocabulary":
        frequent = [word for word, count in counts.items() if count >= min_count and word not in MARKS]
        frequent.sort(key=lambda word: (-counts[word], word))
        return cls([*MARKS, *frequent[:limit]])

    def __len__(self) -> int:
        return len(self.words)

    def ids(self, tokens: Iterable[str]) -> list[int]:
        return [self._ids.get(token, UNKNOWN) for token in tokens]

    def text(self, ids: Iterable[int]) -> str:
        return detokenize(self.words[number] for number in ids if number != END)
