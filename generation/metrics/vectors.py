"""Word vectors, streamed from a word2vec or GloVe file. Only the words asked for are ever held in memory."""

import hashlib
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csrr_model.activity import showing
from csrr_model.errors import BadFile
from csrr_model.sources import MB, Source, open_source

MAX_BYTES = 20_000 * MB
MAX_DIMENSIONS = 10_000
MAX_WORD = 10_000


@dataclass(frozen=True)
class Vectors:
    name: str  # for signatures: the file's name, its shape, and a hash of its start
    words: dict[str, np.ndarray]


def read_vectors(path: Path | str, words: Iterable[str]) -> Vectors:
    wanted = {word.encode() for word in words}
    found: dict[str, np.ndarray] = {}
    with _open(path) as file:
        for word, vector in file.entries(wanted.__contains__):
            found.setdefault(word.decode(), vector)
        return Vectors(file.name(), found)


def write_store(path: Path | str, store: Path) -> None:
    """Index a vector file, so that later scoring takes no pass over it. The old store stays until this succeeds."""
    with _open(path) as file, tempfile.TemporaryDirectory(dir=store.parent) as folder:
        draft = Path(folder) / store.name
        # Tokens are in lower case, so three quarters of Google News could never be looked up.
        entries = ((word, vector.tobytes()) for word, vector in file.entries(lambda word: word == word.lower()))
        with closing(sqlite3.connect(draft)) as database, database:
            database.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA page_size = 16384;"
                "CREATE TABLE vectors (word BLOB PRIMARY KEY, vector BLOB); CREATE TABLE about (name TEXT);"
            )
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", entries)
            database.execute("INSERT INTO about VALUES (?)", [file.name()])
        draft.replace(store)


def read_store(store: Path, words: Iterable[str] = ()) -> Vectors | None:
    if not store.exists():
        return None
    with closing(sqlite3.connect(store)) as database:
        query = "SELECT vector FROM vectors WHERE word = ?"
        found = {
            word: np.frombuffer(row[0], "<f4") for word in words for row in database.execute(query, [word.encode()])
        }
        return Vectors(database.execute("SELECT name FROM about").fetchone()[0], found)


@contextmanager
def _open(path: Path | str) -> "Iterator[_VectorFile]":
    # Unpacking is most of the work here, so measuring first would double it.
    with open_source(path, limit=MAX_BYTES, measure=False) as source:
        file = _VectorFile(source)
        with showing(lambda: f"Reading {source.name}: {file.count:,} vectors"):
            yield file


class _VectorFile:
    """word2vec starts with a line of two counts and goes on in binary or text; GloVe is text without that line."""

    def __init__(self, source: Source) -> None:
        self.source, self.count = source, 0
        if source.head_bytes.startswith(b"\xef\xbb\xbf"):
            source.bytes.read(3)
        first, second, *_ = [line.split() for line in (source.bytes.peek() + b"\n").split(b"\n", 2)]
        self.promised: int | None = None
        if len(first) == 2 and all(field.isdigit() and len(field) < 12 for field in first):
            self.promised, self.dimensions = map(int, first)
            self.binary = len(second) != self.dimensions + 1 or _numbers(second[1:]) is None
            source.bytes.readline()
        else:
            self.dimensions = 0 if _numbers(first[1:]) is None else len(first) - 1
            self.binary = False
        if not 0 < self.dimensions <= MAX_DIMENSIONS:
            raise BadFile(
                f"{source.name} is not a word2vec or GloVe file. Give the .bin, .vec or .txt file itself, "
                "gzipped or not; unpack a zip first."
            )

    def name(self) -> str:
        digest = hashlib.sha256(self.source.head_bytes).hexdigest()[:8]
        return f"{self.source.name.removesuffix('.gz')}({self.count}x{self.dimensions},{digest})"

    def entries(self, wanted: Callable[[bytes], bool]) -> Iterator[tuple[bytes, np.ndarray]]:
        for word, vector in self._binary(wanted) if self.binary else self._text(wanted):
            if not np.isfinite(vector).all():
                raise BadFile(f"{self.source.name}: the vector of {word.decode(errors='replace')!r} is not finite.")
            yield word, vector
        if self.promised not in (None, self.count):
            raise BadFile(
                f"{self.source.name} is damaged: it announces {self.promised:,} vectors and holds {self.count:,}."
            )

    def _binary(self, wanted: Callable[[bytes], bool]) -> Iterator[tuple[bytes, np.ndarray]]:
        size, data = 4 * self.dimensions, b""
        while chunk := self.source.bytes.read(MB):
            data, start = data + chunk, 0
            last = len(data) - size
            while 0 <= (space := data.find(b" ", start)) < last:
                word, start = data[start:space].lstrip(b"\n"), space + 1 + size
                self.count += 1
                if wanted(word):
                    yield word, np.frombuffer(data[space + 1 : start], "<f4")
            data = data[start:]
            if len(data) > size + MAX_WORD:
                return

    def _text(self, wanted: Callable[[bytes], bool]) -> Iterator[tuple[bytes, np.ndarray]]:
        for number, line in enumerate(self.source.bytes, 1 if self.promised is None else 2):
            if line.isspace():
                continue
            self.count += 1
            if not wanted(line.split(None, 1)[0]):
                continue
            word, *fields = line.strip().rsplit(None, self.dimensions)  # a few GloVe words hold spaces
            vector = _numbers(fields)
            if vector is None or len(vector) != self.dimensions:
                raise self.source.refusal(number, f"expected a word and {self.dimensions} numbers.")
            if wanted(word):
                yield word, vector


def _numbers(fields: list[bytes]) -> np.ndarray | None:
    try:
        return np.array(list(map(float, fields)), "<f4")
    except ValueError:
        return None
