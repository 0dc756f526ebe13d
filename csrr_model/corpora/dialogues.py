"""What every corpus becomes: filtered dialogues in three splits, with no test dialogue in training."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

SPLITS = ("train", "valid", "test")
MIN_TURNS = 3
MAX_TURNS = 10
# Changing this moves test dialogues into the training data of every existing checkpoint.
SPLIT_SEED = b"rejoinder-2019"
ALSO_HELD_OUT = "in train and also in valid or test"


@dataclass(frozen=True, slots=True)
class Dialogue:
    key: str
    turns: tuple[str, ...]

    @property
    def context(self) -> tuple[str, ...]:
        return self.turns[:-1]

    @property
    def reference(self) -> str:
        return self.turns[-1]


@dataclass
class Corpus:
    format: str
    splits: dict[str, list[Dialogue]]
    dropped: dict[str, int] = field(default_factory=dict)


class Found(NamedTuple):
    """A dialogue as a reader met it. `flaw` is the reader's reason to drop it."""

    key: str
    turns: Sequence[str]
    split: str | None = None
    flaw: str | None = None


def fingerprint(turns: Iterable[str]) -> int:
    """63 bits that stand for these turns, whatever their case and spacing."""
    text = "\n".join("".join(turn.split()) for turn in turns).casefold()
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1


def build_corpus(format: str, found: Iterable[Found], min_turns: int = MIN_TURNS) -> Corpus:
    """Filter, cut and split dialogues. Those that name their split stay in it; the others are split 8:1:1."""
    dropped: Counter[str] = Counter()
    splits: dict[str, list[Dialogue]] = {split: [] for split in SPLITS}
    unsplit: list[Dialogue] = []
    for key, turns, split, flaw in found:
        spoken = [turn for turn in turns if turn.strip()]
        if flaw or len(spoken) < min_turns:
            dropped[flaw or f"fewer than {min_turns} turns"] += 1
        else:
            (splits[split] if split else unsplit).append(Dialogue(key, tuple(spoken[:MAX_TURNS])))

    for split, dialogues in split_8_1_1(unsplit).items():
        splits[split] += dialogues
    held_out = {fingerprint(dialogue.turns) for dialogue in splits["valid"] + splits["test"]}
    unseen = [dialogue for dialogue in splits["train"] if fingerprint(dialogue.turns) not in held_out]
    dropped[ALSO_HELD_OUT] = len(splits["train"]) - len(unseen)
    return Corpus(format, splits | {"train": unseen}, dict(+dropped))


def split_8_1_1(dialogues: list[Dialogue]) -> dict[str, list[Dialogue]]:
    ordered = shuffled(dialogues)
    tenth = max(1, round(len(ordered) / 10))
    return {"train": ordered[2 * tenth :], "valid": ordered[tenth : 2 * tenth], "test": ordered[:tenth]}


def shuffled(dialogues: list[Dialogue]) -> list[Dialogue]:
    """An order that depends on the words alone: not on the file's order, the platform or Python's generator."""

    def place(dialogue: Dialogue) -> bytes:
        return blake2b(fingerprint(dialogue.turns).to_bytes(8), key=SPLIT_SEED, digest_size=8).digest()

    return sorted(dialogues, key=place)
