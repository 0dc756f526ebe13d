"""The contexts that `generate` answers."""

from pathlib import Path
from typing import NamedTuple

from csrr_model.errors import BadFile
from csrr_model.tables import read_rows
from csrr_model.turns import read_turns


class Prompt(NamedTuple):
    turns: list[str]
    reference: str


def read_contexts(path: Path, encoding: str = "utf-8") -> dict[str, Prompt]:
    """By `context_id`. A context may be repeated, as it is for each system in a responses file."""
    prompts: dict[str, Prompt] = {}
    for line, cells in read_rows(path, ["context_id", "context"], ["reference"], encoding=encoding, raw=["context"]):
        where, key = f"{path.name}, line {line}", cells["context_id"].strip()
        if not key:
            raise BadFile(f"{where}: context_id is empty.")
        turns = read_turns(cells["context"] or "", where)
        known = prompts.setdefault(key, Prompt(turns, cells["reference"])).turns
        if not known:
            raise BadFile(f"{where}: context {key!r} is empty. It needs at least one turn.")
        if turns and turns != known:
            raise BadFile(f"{where}: context {key!r} differs from an earlier one of that id.")
    if not prompts:
        raise BadFile(f"{path.name} holds no contexts. It needs rows with context_id and context.")
    return prompts
