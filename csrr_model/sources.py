"""A user's file, opened for one pass: its size limited, its text decoded, its failures turned into refusals."""

import codecs
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from csrr_model.errors import BadFile

MB = 1_000_000
MAX_BYTES = 2_000 * MB
MAX_LINE = 250 * MB
MAX_TEXT = 100_000  # characters in one cell or turn
HEAD_BYTES = 1 << 18
SURROGATE = re.compile("[\ud800-\udfff]")
DAMAGED = (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
ENCODING_HELP = (
    'Save it as UTF-8 (in Excel, "CSV UTF-8") or give its encoding: on the command line, '
    "--encoding cp1252 for Western Windows files or --encoding utf-16 for Excel's Unicode Text."
)


class Source:
    """A stream whose first bytes can be looked at before it is read."""

    def __init__(self, stream: Any, name: str, encoding: str = "utf-8", limit: int = MAX_BYTES) -> None:
        self.name = name
        self.encoding = encoding
        self.bytes = io.BufferedReader(_Limited(stream, name, limit), HEAD_BYTES)
        self.head_bytes = self.bytes.peek()

    @cached_property
    def head(self) -> str:
        """The start of the text, cut anywhere."""
        text = codecs.getincrementaldecoder(codec(self.encoding))().decode(self.head_bytes)
        return text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def text(self) -> IO[str]:
        """The whole text, with every kind of line end as "\\n"."""
        return io.TextIOWrapper(self.bytes, encoding=codec(self.encoding))

    def refusal(self, line: int, cause: str) -> BadFile:
        return BadFile(f"{self.name}, line {line}: {cause}")

    def check_text(self, text: str, line: int) -> None:
        if cause := text_fault(text):
            raise self.refusal(line, cause)


class _Limited(io.RawIOBase):
    """Counts what is read, because compressed data can be larger than it says."""

    def __init__(self, stream: IO[bytes], name: str, limit: int) -> None:
        self.stream, self.name, self.limit = stream, name, limit
        self.count = self.line_start = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.stream.read(len(buffer))
        self.count += len(data)
        if b"\n" in data or b"\r" in data:
            self.line_start = self.count
        check_size(self.name, self.count, self.limit)
        if self.count - self.line_start > MAX_LINE:
            raise BadFile(f"{self.name} has a line of more than {MAX_LINE // MB} MB, the limit.")
        buffer[: len(data)] = data
        return len(data)


def codec(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise BadFile(f"{encoding!r} is not a known text encoding. Try utf-8, cp1252 or utf-16.") from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise BadFile(f"{name} holds more than {limit // MB:,} MB, the limit for this kind of file.")


def text_fault(text: str) -> str | None:
    """Why a database could not or should not store this text, if so."""
    if len(text) > MAX_TEXT:
        return f"a text is longer than the limit of {MAX_TEXT:,} characters."
    if "\0" in text:
        advice = f"Is the file UTF-16? {ENCODING_HELP}" if text.count("\0") > len(text) / 3 else "Remove it."
        return f"there is a NUL character, which is not text. {advice}"
    if not text.isascii() and (found := SURROGATE.search(text)):
        return f"{found[0]!a} is half of a character, probably a cut emoji. Remove it."
    return None


@contextmanager
def refusing(name: str, encoding: str = "utf-8") -> Iterator[None]:
    """Turn what can go wrong in reading a file into a refusal that names it."""
    try:
        yield
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 20) : error.end + 20]
        raise BadFile(f"{name} is not in the {encoding} encoding, near {repr(near)[1:]}. {ENCODING_HELP}") from None
    except UnicodeError as error:
        raise BadFile(f"{name} is not in the {encoding} encoding: {error}. {ENCODING_HELP}") from None
    except DAMAGED as error:
        raise BadFile(f"{name} is damaged or incomplete: {error}.") from None
    except OSError as error:
        raise BadFile(f"{name} cannot be read: {error.strerror or error}.") from None


@contextmanager
def open_source(
    path: Path | str, name: str | None = None, encoding: str = "utf-8", limit: int = MAX_BYTES
) -> Iterator[Source]:
    """Open a file, gzipped or not. `name` is what messages call it."""
    path = Path(path)
    name = name or path.name or str(path)
    with refusing(name, encoding), path.open("rb") as file:
        check_size(name, path.stat().st_size, limit)
        gzipped = file.peek(2).startswith(b"\x1f\x8b")
        yield Source(gzip.GzipFile(fileobj=file) if gzipped else file, name, encoding, limit)
