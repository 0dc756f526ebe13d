"""A user's own dialogues, as a table or as JSON: a dialogue a record, a context and its reply, or a turn a record."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from math import isfinite
from typing import Any

from csrr_model.columns import Row, plain_name
from csrr_model.corpora.dialogues import MAX_TURNS, SPLIT_NAMES, Found, Talk
from csrr_model.errors import BadFile
from csrr_model.json_records import json_batches
from csrr_model.sources import Source
from csrr_model.tables import Grid
from csrr_model.turns import NOT_SPOKEN, check_text, read_turns

MIN_TURNS = 2  # a prompt and its reply are a dialogue too
NAMES = {
    "turns": ("turns", "messages", "dialogue", "dialog", "conversation", "conversations", "utterances"),
    "context": ("context", "history", "prompt"),
    "reference": ("reference", "response", "reply", "completion"),
    "id": ("dialogueid", "dialogid", "conversationid", "convid", "contextid", "id"),
    "text": ("text", "utterance", "content", "message"),
    "speaker": ("speaker", "role", "from"),
    "order": ("turn", "turnid", "turnindex", "turnnumber", "utteranceidx"),
    "split": ("split",),
    "system": ("system",),
}
LAYOUTS = (("turns",), ("context", "reference"), ("id", "text"))
SHAPES = (
    "Cornell, DailyDialog and Ubuntu are read as published. Give your own dialogues as JSON Lines or a table: "
    "each as a list of turns or chat messages, in a column or key named turns or messages; "
    "or as context and reference; or one turn a row, as dialogue_id and text."
)


class NoDialogues(BadFile):
    """The file has none of the shapes of a corpus. Beside other files, it is a note or an index."""


def read_table(grid: Grid, stem: str) -> Iterator[Found]:
    layout, columns = _layout(grid.source, grid.has)
    required = [columns[role] for role in layout]
    batches = grid.batches(required, [column for column in columns.values() if column not in required])
    return _dialogues(grid.source, (row for batch in batches for row in batch.rows()), layout, columns, stem)


def read_json(source: Source, stem: str) -> Iterator[Found]:
    batches = json_batches(source, {"messages", "turns", "utterances", "context", "history", *NAMES["id"]})
    rows = (_json_row(line, record) for lines, records in batches for line, record in zip(lines, records, strict=True))
    first = next(rows, Row(1, {}))
    layout, columns = _layout(source, lambda names: first.cells.keys() >= set(names))
    return _dialogues(source, chain([first], rows), layout, columns, stem)


def _json_row(line: int, record: Any) -> Row:
    if isinstance(record, dict):
        return Row(line, {plain_name(key): value for key, value in record.items()})
    return Row(line, {"turns": record} if isinstance(record, list) else {})


def _layout(source: Source, has: Callable[[list[str]], bool]) -> tuple[tuple[str, ...], dict[str, str]]:
    """The roles that this file's shape needs, and the column that plays each role it has."""
    columns = {role: name for role, names in NAMES.items() for name in reversed(names) if has([name])}
    if "text" in columns and "id" not in columns and "turns" in columns:
        columns["id"] = columns.pop("turns")  # beside the text, a column "dialogue" says which one
    if "reference" in columns and "context" not in columns and "turns" in columns:
        columns["context"] = columns.pop("turns")  # beside a reply, the turns are what led to it
    layout = next((roles for roles in LAYOUTS if columns.keys() >= set(roles)), None)
    if not source.head_bytes.strip():
        raise NoDialogues(f"{source.name} is empty.")
    if layout is None:
        raise NoDialogues(f"{source.name} is not a corpus in a known form. {SHAPES}")
    if "context" in layout and "system" in columns and has(["contextid", "response"]):
        raise NoDialogues(f"{source.name} is a file of responses, not a corpus. Import it as responses.")
    return layout, columns


def _dialogues(
    source: Source, rows: Iterator[Row], layout: tuple[str, ...], columns: dict[str, str], stem: str
) -> Iterator[Found]:
    records = (_Record(source, row, columns) for row in rows)
    if "text" in layout:
        yield from _gathered(records, numbered="order" in columns)
        return
    for number, record in enumerate(records, 1):
        flaw = None
        if "turns" in layout:
            turns = record.turns("turns")
        else:
            # The user chose this reference, so a long context loses its start instead.
            turns = [*record.turns("context"), record.reference()][-MAX_TURNS:]
            flaw = None if turns[-1] else "an empty reference"
        yield Found(record.text("id") or f"{stem}-{number}", turns, record.split(), flaw)


def _gathered(records: "Iterator[_Record]", numbered: bool) -> Iterator[Found]:
    messages: defaultdict[tuple[str, str | None], list[tuple[float, str, str]]] = defaultdict(list)
    dialogue: tuple[str, str | None] = ("", None)
    for record in records:
        # People often write a dialogue's id or split once, in its first row.
        key = record.text("id")
        if key and (key != dialogue[0] or record.split()):
            dialogue = key, record.split()
        if not dialogue[0]:
            raise BadFile(f"{record.where}: the dialogue's id is empty.")
        if record.text("speaker").lower() not in NOT_SPOKEN or not record.names_a_role():
            messages[dialogue].append((record.order() if numbered else 0, record.text("speaker"), record.text("text")))
    for key, split in list(messages):
        talk = Talk()
        for _, speaker, text in sorted(messages.pop((key, split)), key=lambda message: message[0]):
            talk.add(speaker, text)
        yield Found(key, talk.turns, split)


class _Record:
    def __init__(self, source: Source, row: Row, columns: dict[str, str]) -> None:
        self.where, self.cells, self.columns = f"{source.name}, line {row.line}", row.cells, columns

    def text(self, role: str) -> str:
        value = self.cells.get(self.columns.get(role, "")) or ""
        if not isinstance(value, str):
            raise BadFile(f"{self.where}: {self.columns[role]} must be text.")
        return check_text(value, self.where).strip()

    def turns(self, role: str) -> list[str]:
        if self.columns[role] not in self.cells:
            raise BadFile(f"{self.where}: this record has no {self.columns[role]}, as the first one does.")
        return read_turns(self.cells[self.columns[role]] or [], self.where)

    def reference(self) -> str:
        """Beside a prompt of chat messages, the reply is often a list of one message too."""
        value = self.cells.get(self.columns["reference"])
        if isinstance(value, list) and len(value) == 1:
            return "".join(read_turns(value, self.where)).strip()
        return self.text("reference")

    def names_a_role(self) -> bool:
        """A `role` of system holds instructions; a `speaker` named System is one side of the talk."""
        return self.columns["speaker"] == "role"

    def split(self) -> str | None:
        name = self.text("split").lower()
        if name and name not in SPLIT_NAMES:
            raise BadFile(f"{self.where}: the split must be train, valid or test, not {name[:40]!r}.")
        return SPLIT_NAMES.get(name)

    def order(self) -> float:
        number = read_number(self.text("order"))
        if number is None:
            raise BadFile(f"{self.where}: the turn must be a number, not {self.text('order')[:40]!r}.")
        return number


def read_number(cell: str) -> float | None:
    with suppress(ValueError):
        if isfinite(number := float(cell.replace(",", "."))):
            return number
    return None
