"""A study's own JSON Lines export. Its keys and types are known, so it reads five times as fast as JSON in general."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from csrr_model.columns import Batch
from csrr_model.sources import open_source

BYTES_A_BATCH = 2**18


class NotAnExport(Exception):
    """The general reader must start over; it can say what is wrong, if anything is."""


class _Line(msgspec.Struct, gc=False):
    context_id: str
    system: str
    annotator: str
    criterion: str
    score: int
    counted: bool
    reason: str
    shared_id: str
    position: int
    is_reference: bool
    simulated: bool


def export_batches(path: Path, encoding: str) -> Iterator[Batch]:
    if not (path.is_file() and ".jsonl" in path.suffixes and encoding == "utf-8"):  # a pipe cannot be read twice
        raise NotAnExport
    decode, first = msgspec.json.Decoder(_Line).decode, 1
    with open_source(path) as source:
        while lines := source.bytes.readlines(BYTES_A_BATCH):
            try:
                columns = zip(*map(msgspec.structs.astuple, map(decode, lines)), strict=True)
            except (msgspec.DecodeError, RecursionError):
                raise NotAnExport from None
            yield Batch(range(first, first + len(lines)), dict(zip(_Line.__struct_fields__, columns, strict=True)))
            first += len(lines)
