"""The Ubuntu Dialogue Corpus (Lowe et al., 2015): raw TSV files, the v2 ranking CSVs, and Kaggle's CSV."""

import re
from collections import defaultdict
from collections.abc import Iterator

from csrr_model.corpora.dialogues import Found, Talk
from csrr_model.corpora.own import read_number
from csrr_model.sources import Source, text_fault
from csrr_model.tables import Grid
from csrr_model.turns import unmarked

RAW_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\d{4}-\d\d-\d\d[T ][\d:.Z+-]+\t[^\t\n]*\t[^\t\n]*\t")
SPLIT_LISTS = {"trainfiles.csv": "train", "valfiles.csv": "valid", "testfiles.csv": "test"}
V2 = (("Context", "Utterance", "Label"), ("Context", "Response", "Label"), ("Context", "Ground Truth Utterance"))
KAGGLE = ("dialogueID", "from", "text")


def read_raw(source: Source, key: str) -> Iterator[Found]:
    """One dialogue: time, sender, recipient and text on each line."""
    talk = Talk()
    for line in source.text:
        fields = line.split("\t", 3)
        # IRC logs hold stray carriage returns, which break a message in two.
        talk.add(fields[1] if len(fields) == 4 else talk.speaker, " ".join(fields[-1].split()))
    yield Found(key, talk.turns, flaw="not text" if any(map(text_fault, talk.turns)) else None)


def read_split_list(source: Source) -> list[str]:
    """The keys in one of the official lists, whose lines read "1.tsv,3" for dialogs/3/1.tsv."""
    pairs = (line.strip().partition(",") for line in source.text)
    return [f"{folder.strip()}/{file.removesuffix('.tsv')}" for file, _, folder in pairs]


def read_v2(grid: Grid, stem: str) -> Iterator[Found]:
    columns = next(filter(grid.has, V2))
    rows = (row for batch in grid.batches(columns) for row in batch.rows())
    for number, (line, cells) in enumerate(rows, 1):
        label = read_number(cells.get("Label", "1"))
        if label not in (0, 1):
            raise grid.source.refusal(line, f"the label must be 0 or 1, not {cells['Label'][:40]!r}.")
        if label == 0:
            yield Found("", [], flaw="a false response (label 0)")
        else:
            turns = f"{cells['Context']} {cells[columns[1]]}".split("__eot__")
            flaw = None if unmarked(cells[columns[1]]) else "an empty response"
            yield Found(f"{stem}-{number}", list(map(unmarked, turns)), flaw=flaw)


def read_kaggle(grid: Grid) -> Iterator[Found]:
    talks: defaultdict[tuple[str, str], Talk] = defaultdict(Talk)
    for batch in grid.batches(KAGGLE, ["folder"]):
        for file, speaker, text, folder in zip(*batch.columns.values(), strict=True):
            talks[folder.strip(), file.strip()].add(speaker.strip(), " ".join(text.split()))
    for folder, file in list(talks):
        yield Found(f"{folder}/{file.removesuffix('.tsv')}".lstrip("/"), talks.pop((folder, file)).turns)
