"""Files of system outputs: the responses table, and one response a line."""

import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from csrr_model.errors import BadFile
from csrr_model.sources import MB, open_source
from csrr_model.tables import is_binary, read_rows
from csrr_model.turns import check_text, read_turns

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
    rows = read_rows(path, COLUMNS, ["reference"], name=name, encoding=encoding, raw=raw, limit=MAX_FILE_BYTES)
    reader = _Reader()
    for line, cells in rows:
        reader.add(cells, line, f"{name}, line {line}")
    if not reader.found.responses:
        raise BadFile(f"{name} holds no responses. It needs rows with {', '.join(COLUMNS)}.")
    return reader.found


class _Reader:
    def __init__(self) -> None:
        self.found = ResponseSet()
        self.first_seen: dict[str, tuple[int, Any]] = {}  # key: (line, the context as written there)
        self.answered: dict[tuple[str, str], int] = {}

    def add(self, cells: dict[str, Any], line: int, where: str) -> None:
        key, system = _name(cells, "context_id", where), _name(cells, "system", where)
        self._add_context(key, cells["context"], line, where)
        self._add_reference(key, cells["reference"], where)
        if system not in self.found.systems:
            self.found.systems.append(system)
        if len(self.found.systems) > MAX_SYSTEMS or len(self.found.contexts) * len(self.found.systems) > MAX_RESPONSES:
            raise BadFile(f"{where}: a file may hold {MAX_SYSTEMS} systems and {MAX_RESPONSES:,} responses at most.")

        response = cells["response"]
        if response is None:  # a system that failed has not answered; one that wrote "" has
            return
        if not isinstance(response, str):
            raise BadFile(f"{where}: the response must be text. Give each response a row of its own.")
        if earlier := self.answered.get((key, system)):
            raise BadFile(
                f"{where}: {system!r} answers context {key!r} twice (first on line {earlier}). Nothing was imported."
            )
        self.answered[key, system] = line
        self.found.responses[key, system] = check_text(response, where)

    def _add_context(self, key: str, written: Any, line: int, where: str) -> None:
        first_line, first_written = self.first_seen.setdefault(key, (line, written))
        known = self.found.contexts.get(key)
        # People often write a context once, in its first row.
        if known and (not written or written == first_written):
            return
        turns = read_turns(written or "", where)
        if not known:
            if not turns:
                raise BadFile(f"{where}: context {key!r} is empty. It needs at least one turn.")
            self.found.contexts[key] = (turns, None)
        elif turns and list(map(_words, turns)) != list(map(_words, known[0])):
            raise BadFile(f"{where}: context {key!r} differs from the one on line {first_line}. Nothing was imported.")

    def _add_reference(self, key: str, reference: str, where: str) -> None:
        turns, known = self.found.contexts[key]
        if reference == known or not reference.strip():
            return
        if known is None:
            self.found.contexts[key] = (turns, reference)
        elif _words(reference) != _words(known):
            raise BadFile(f"{where}: context {key!r} has two different references. Nothing was imported.")


def _name(cells: dict[str, Any], column: str, where: str) -> str:
    name = " ".join(_words(cells[column]))
    if not name:
        raise BadFile(f"{where}: {column} is empty.")
    if len(name) > MAX_NAME:
        raise BadFile(f"{where}: {column} is longer than {MAX_NAME} characters.")
    return name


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
