"""Corpora on the site: held-out contexts in the database, and the whole corpus in a file of the data folder."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.contrib.auth.models import User

from csrr_model import corpora as files
from csrr_model.errors import BadFile
from generation.bulk import insert_rows
from generation.deletion import Along, all_or_nothing
from generation.models import Context, Corpus
from generation.names import MAX_NAME, checked_name
from generation.responses_file import plain_id

HELD_OUT = ("test", "valid")
ContextRow = tuple[str, str, Sequence[str], str | None]  # key, split, turns, reference


def import_corpus(
    name: str,
    path: Path | str,
    owner: User | None,
    *,
    encoding: str = "utf-8",
    file_name: str | None = None,
    along: Along = lambda corpus: None,
) -> Corpus:
    name = checked_name(name)
    read = files.read_corpus(path, name=file_name, encoding=encoding)
    (settings.HOME / "corpora").mkdir(exist_ok=True)
    with all_or_nothing(lambda: along(corpus)) as made:
        corpus = Corpus.objects.create(
            name=name,
            owner=owner,
            shared=owner is None,
            whole=False,
            format=read.format,
            file=f"corpora/{uuid4().hex}.jsonl",
            dialogues={split: len(dialogues) for split, dialogues in read.splits.items()},
            dropped=read.dropped,
        )
        made.append(corpus)
        files.write_corpus(read, settings.HOME / corpus.file)
        store_contexts(corpus, held_out(read))
    return corpus


def held_out(read: files.Corpus) -> list[ContextRow]:
    """Their keys are spelled as a responses file's are, or its outputs could never be matched to them."""
    return [(plain_id(d.key), split, d.context, d.reference) for split in HELD_OUT for d in read.splits[split]]


def store_contexts(corpus: Corpus, contexts: Sequence[ContextRow]) -> None:
    check_keys(key for key, *_ in contexts)
    rows = ((corpus.pk, key, split, json.dumps(turns), reference) for key, split, turns, reference in contexts)
    insert_rows(Context, ("corpus_id", "key", "split", "turns", "reference"), rows)


def check_keys(keys: Iterable[str]) -> None:
    seen = set()
    for key in keys:
        if len(key) > MAX_NAME:
            raise BadFile(f"The id {key[:40]!r}… is longer than {MAX_NAME} characters. Nothing was imported.")
        if key in seen:
            raise BadFile(f"Two dialogues have the id {key!r}. Nothing was imported.")
        seen.add(key)


def read_whole(corpus: Corpus) -> files.Corpus:
    """With its training split."""
    return files.read_corpus(settings.HOME / corpus.file)
