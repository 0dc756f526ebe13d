"""Corpus readers. They import no torch, so training and the site read and split a corpus the same way."""

import json
import zipfile
from pathlib import Path

from csrr_model.corpora.cornell import read_cornell
from csrr_model.corpora.dialogues import SPLITS, Corpus, Dialogue, build_corpus, fingerprint

__all__ = ["SPLITS", "Corpus", "Dialogue", "fingerprint", "read_corpus", "write_corpus"]


def read_corpus(path: Path | str, *, name: str | None = None, encoding: str = "utf-8") -> Corpus:
    path = Path(path)
    if path.is_dir() or zipfile.is_zipfile(path):
        root = path if path.is_dir() else zipfile.Path(path)
        folder = next((child for child in root.iterdir() if child.name.startswith("cornell movie")), root)
        with (
            (folder / "movie_lines.txt").open(encoding="cp1252") as lines,
            (folder / "movie_conversations.txt").open(encoding="cp1252") as conversations,
        ):
            return build_corpus("cornell", read_cornell(lines, conversations))
    with path.open(encoding=encoding) as file:
        head = json.loads(next(file))
        corpus = Corpus(head["format"], {split: [] for split in SPLITS}, head["dropped"])
        for record in map(json.loads, file):
            corpus.splits[record["split"]].append(Dialogue(record["id"], tuple(record["turns"])))
    return corpus


def write_corpus(corpus: Corpus, path: Path | str) -> None:
    with Path(path).open("w", encoding="utf-8") as file:
        print(json.dumps({"rejoinder_corpus": 1, "format": corpus.format, "dropped": corpus.dropped}), file=file)
        for split, dialogues in corpus.splits.items():
            for dialogue in dialogues:
                record = {"id": dialogue.key, "split": split, "turns": dialogue.turns}
                print(json.dumps(record, ensure_ascii=False), file=file)
