"""A finished corpus as JSON Lines: a first line about it, then one dialogue a line with its split."""

import json
from pathlib import Path
from typing import Any

from csrr_model.activity import showing
from csrr_model.corpora.dialogues import SPLITS, Corpus, Dialogue
from csrr_model.json_records import json_batches
from csrr_model.sources import MAX_TEXT, Source

MARK = "rejoinder_corpus"
VERSION = 1


def write_corpus(corpus: Corpus, path: Path | str) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with showing(lambda: "Storing the dialogues"), Path(path).open("w", encoding="utf-8", newline="\n") as file:
        file.write(encode({MARK: VERSION, "format": corpus.format, "dropped": corpus.dropped}) + "\n")
        for split, dialogues in corpus.splits.items():
            file.writelines(encode({"id": one.key, "split": split, "turns": one.turns}) + "\n" for one in dialogues)


def is_stored(source: Source) -> bool:
    return f'{{"{MARK}"'.encode() in source.head_bytes[:40]


def read_stored(source: Source) -> Corpus:
    source.encoding = "utf-8"
    corpus = Corpus("", {split: [] for split in SPLITS})
    for lines, records in json_batches(source, {"id"}):
        for line, record in zip(lines, records, strict=True):
            try:
                if not corpus.format:
                    _read_about(source, corpus, record)
                    continue
                turns = record["turns"]
                if not isinstance(turns, list) or len(turns) < 2:
                    raise ValueError
                text = record["id"] + "".join(turns)
                for part in [text] if len(text) <= MAX_TEXT else [record["id"], *turns]:
                    source.check_text(part, line)
                corpus.splits[record["split"]].append(Dialogue(record["id"], tuple(turns)))
            except (AttributeError, KeyError, TypeError, ValueError):
                raise source.refusal(line, "this is not a line of a corpus as Rejoinder writes it.") from None
    return corpus


def _read_about(source: Source, corpus: Corpus, record: dict[str, Any]) -> None:
    if int(record[MARK]) != VERSION:
        raise source.refusal(1, f"this corpus has format {record[MARK]}; this version reads format {VERSION}.")
    corpus.format = record["format"][:40]
    corpus.dropped = {reason: int(number) for reason, number in record["dropped"].items()}
    source.check_text(corpus.format + "".join(corpus.dropped), 1)
