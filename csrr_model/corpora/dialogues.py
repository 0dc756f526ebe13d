"""What every corpus becomes: filtered dialogues in three splits, with no test dialogue in training."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import NamedTuple
from unicodedata import normalize

from csrr_model.errors import BadFile

SPLITS = ("train", "valid", "test")
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "validation", "val", "dev"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}
MIN_TURNS = 3
MAX_TURNS = 10
MAX_DIALOGUES = 5_000_000
# Changing this moves test dialogues into the training data of every existing checkpoint.
SPLIT_SEED = b"rejoinder-2019"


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


class Talk:
    """Messages gathered into turns: consecutive messages of one speaker are one turn."""

    __slots__ = ("full", "speaker", "turns")

    def __init__(self) -> None:
        self.turns: list[str] = []
        self.speaker, self.full = "", False

    def add(self, speaker: str, text: str) -> None:
        if self.full or not text:
            return
        if speaker and speaker == self.speaker:
            self.turns[-1] += f" {text}"
        elif len(self.turns) < MAX_TURNS:
            self.turns.append(text)
            self.speaker = speaker
        else:
            self.full = True


def fingerprint(turns: Iterable[str]) -> int:
    """63 bits that stand for these turns, whatever their case and spacing."""
    text = normalize("NFC", "\n".join("".join(turn.split()) for turn in turns)).casefold()
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1


class CorpusBuilder:
    """Filters and cuts dialogues as they come, so that only what is kept stays in memory."""

    def __init__(self, format: str, min_turns: int = MIN_TURNS) -> None:
        self.format, self.min_turns = format, min_turns
        self.kept: defaultdict[str | None, list[Dialogue]] = defaultdict(list)
        self.dropped: Counter[str] = Counter()
        self.met = 0

    def add(self, found: Iterable[Found], split: str | None = None) -> None:
        for key, turns, own_split, flaw in found:
            self.met += 1
            if self.met > MAX_DIALOGUES:
                raise BadFile(f"A corpus may hold {MAX_DIALOGUES:,} dialogues at most.")
            spoken = tuple(filter(str.strip, turns))[:MAX_TURNS]
            if flaw or len(spoken) < self.min_turns:
                self.dropped[flaw or f"fewer than {self.min_turns} turns"] += 1
            else:
                self.kept[own_split or split].append(Dialogue(key, spoken))

    def finish(self) -> Corpus:
        """Dialogues that name their split stay in it. The others, or a training split alone, are split 8:1:1."""
        unsplit = self.kept[None]
        if not (self.kept["valid"] or self.kept["test"]):
            unsplit += self.kept.pop("train", [])
        splits = {split: self.kept[split] + share for split, share in split_8_1_1(unsplit).items()}
        dropped = self.dropped + _drop_held_out(splits)
        _make_keys_unique(splits)
        return Corpus(self.format, splits, dict(dropped))


def for_training(corpus: Corpus) -> Corpus:
    """The corpus itself, unless it lacks a train or a valid split: then the other is split 9:1. Test is untouched."""
    train, valid = corpus.splits["train"], corpus.splits["valid"]
    if train and valid:
        return corpus
    ordered = shuffled(train or valid)
    tenth = max(1, round(len(ordered) / 10))
    splits = {"train": ordered[tenth:], "valid": ordered[:tenth], "test": corpus.splits["test"]}
    _drop_held_out(splits)
    return replace(corpus, splits=splits)


def _drop_held_out(splits: dict[str, list[Dialogue]]) -> Counter[str]:
    """Take copies of test and valid dialogues out of train, and say how many there were."""
    marks = [fingerprint(dialogue.turns) for dialogue in splits["train"]]
    dropped: Counter[str] = Counter()
    copies: set[int] = set()
    for split in ("test", "valid"):
        held_out = Counter(fingerprint(dialogue.turns) for dialogue in splits[split])
        found = [mark for mark in marks if mark in held_out and mark not in copies]
        copies.update(found)
        repeated = sum(held_out[mark] for mark in set(found))
        dropped[f"in train, repeating {repeated:,} of the {split} dialogues"] = len(found)
    splits["train"] = [dialogue for dialogue, mark in zip(splits["train"], marks, strict=True) if mark not in copies]
    return dropped


def _make_keys_unique(splits: dict[str, list[Dialogue]]) -> None:
    """Splits often number their dialogues from 1 each. Test comes first, since people see its keys."""
    uses: dict[str, int] = {}
    for split in reversed(SPLITS):
        for place, dialogue in enumerate(splits[split]):
            key = dialogue.key
            while key in uses:
                uses[dialogue.key] += 1
                key = f"{dialogue.key}#{uses[dialogue.key]}"
            uses[key] = 1
            if key != dialogue.key:
                splits[split][place] = Dialogue(key, dialogue.turns)


def split_8_1_1(dialogues: list[Dialogue]) -> dict[str, list[Dialogue]]:
    ordered = shuffled(dialogues)
    tenth = max(1, round(len(ordered) / 10))
    return {"train": ordered[2 * tenth :], "valid": ordered[tenth : 2 * tenth], "test": ordered[:tenth]}


def shuffled(dialogues: list[Dialogue]) -> list[Dialogue]:
    """An order that depends on the words alone: not on the file's order, the platform or Python's generator."""

    def place(dialogue: Dialogue) -> bytes:
        return blake2b(fingerprint(dialogue.turns).to_bytes(8), key=SPLIT_SEED, digest_size=8).digest()

    return sorted(dialogues, key=place)
