"""Files of system outputs: the responses table, and one response a line."""

import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from csrr_model.errors import BadFile
from csrr_model.sources import MB, open_source, text_fault
from csrr_model.tables import is_binary, read_batches
from csrr_model.turns import read_turns

COLUMNS = ("context_id", "context", "system", "response")
MAX_FILE_BYTES = 500 * MB
MAX_RESPONSES = 1_000_000
MAX_SYSTEMS = 200
MAX_NAME = 200


@dataclass
class ResponseSet:
    contexts: dict[str, tuple[list[str], str | None]] = field(default_factory=dict)  # key: (turns, reference)
    systems: list[str] = field(default_factory=list)
    responses: dict[tuple[str, str], str] = field(default_factory=dict)  # (key, system): text

    def missing(self) -> list[tuple[str, str]]:
        """The (context key, system) pairs that have no response."""
        return [
            (key, system) for key in self.contexts for system in self.systems if (key, system) not in self.responses
        ]


def read_responses(path: Path | str, *, name: str | None = None, encoding: str = "utf-8") -> ResponseSet:
    name = name or Path(path).name
    raw = ("context", "response")
    batches = read_batches(path, COLUMNS, ["reference"], name=name, encoding=encoding, raw=raw, limit=MAX_FILE_BYTES)
    reader = _Reader(name)
    for lines, columns in batches:
        for row in zip(lines, *(columns[column] for column in (*COLUMNS, "reference")), strict=True):
            reader.add(*row)
    if not reader.found.responses:
        raise BadFile(f"{name} holds no responses. It needs rows with {', '.join(COLUMNS)}.")
    return reader.found


class _Reader:
    def __init__(self, file_name: str) -> None:
        self.file_name, self.line = file_name, 0
        self.found = ResponseSet()
        self.keys: dict[str, str] = {}  # as written: as kept
        self.systems: dict[str, str] = {}
        self.first_seen: dict[str, tuple[int, Any]] = {}  # key: (line, the context as written there)
        self.answered: dict[tuple[str, str], int] = {}

    @property
    def where(self) -> str:
        return f"{self.file_name}, line {self.line}"

    def add(self, line: int, context_id: str, context: Any, system: str, response: Any, reference: str) -> None:
        self.line = line
        key = self.keys.get(context_id) or self.keys.setdefault(context_id, self._name("context_id", context_id))
        system = self.systems.get(system) or self._add_system(system)
        if key not in self.first_seen:
            self._add_context(key, context)
        elif context and context != self.first_seen[key][1]:  # people often write a context once, in its first row
            self._compare_context(key, context)
        if reference and reference != self.found.contexts[key][1]:
            self._add_reference(key, reference)
        if response is not None:  # a system that failed has not answered; one that wrote "" has
            self._add_response((key, system), response)

    def _name(self, column: str, written: str) -> str:
        name = plain_id(written)
        if not name:
            raise BadFile(f"{self.where}: {column} is empty.")
        if len(name) > MAX_NAME:
            raise BadFile(f"{self.where}: {column} is longer than {MAX_NAME} characters.")
        return name

    def _add_system(self, written: str) -> str:
        system = self.systems[written] = self._name("system", written)
        if system not in self.found.systems:
            self.found.systems.append(system)
            self._check_size()
        return system

    def _add_context(self, key: str, written: Any) -> None:
        turns = read_turns(written or "", self.where)
        if not turns:
            raise BadFile(f"{self.where}: context {key!r} is empty. It needs at least one turn.")
        self.first_seen[key], self.found.contexts[key] = (self.line, written), (turns, None)
        self._check_size()

    def _check_size(self) -> None:
        systems = len(self.found.systems)
        if systems > MAX_SYSTEMS or len(self.found.contexts) * systems > MAX_RESPONSES:
            limits = f"{MAX_SYSTEMS} systems and {MAX_RESPONSES:,} responses"
            raise BadFile(f"{self.where}: a file may hold {limits} at most.")

    def _compare_context(self, key: str, written: Any) -> None:
        turns, first = read_turns(written, self.where), self.first_seen[key][0]
        if turns and list(map(_words, turns)) != list(map(_words, self.found.contexts[key][0])):
            raise BadFile(f"{self.where}: context {key!r} differs from the one on line {first}. Nothing was imported.")

    def _add_reference(self, key: str, reference: str) -> None:
        turns, known = self.found.contexts[key]
        if not reference.strip():
            return
        if known is None:
            self.found.contexts[key] = (turns, reference)
        elif _words(reference) != _words(known):
            raise BadFile(f"{self.where}: context {key!r} has two different references. Nothing was imported.")

    def _add_response(self, pair: tuple[str, str], response: Any) -> None:
        if not isinstance(response, str):
            raise BadFile(f"{self.where}: the response must be text. Give each response a row of its own.")
        if pair in self.answered:
            key, system = pair
            raise BadFile(
                f"{self.where}: {system!r} answers context {key!r} twice (first on line {self.answered[pair]}). "
                "Nothing was imported."
            )
        if cause := text_fault(response):
            raise BadFile(f"{self.where}: {cause}")
        self.answered[pair], self.found.responses[pair] = self.line, response


def plain_id(written: str) -> str:
    """A context's id or a system's name as it is kept: what nobody can see makes no difference."""
    return " ".join(_words(written))


def _words(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "").split()


def read_lines(path: Path | str, *, name: str | None = None, encoding: str = "utf-8") -> list[str]:
    """One response a line. An empty line is an empty response, so that the later ones keep their places."""
    lines: list[str] = []
    with open_source(path, name, encoding, MAX_FILE_BYTES) as source:
        if is_binary(source):
            raise BadFile(f"{source.name} is a workbook or an archive, not plain text with one response a line.")
        for number, line in enumerate(source.text, 1):
            if number > MAX_RESPONSES:
                raise BadFile(f"{source.name} has more than {MAX_RESPONSES:,} lines, the limit.")
            source.check_text(line, number)
            lines.append(line.rstrip())
    return lines
