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
MAX_PACKING = 200  # real text shrinks some tens of times at most
ALWAYS_UNPACKED = 100 * MB
HEAD_BYTES = 1 << 18
SURROGATE = re.compile("[\ud800-\udfff]")
DAMAGED = (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
UNREAD = re.compile(
    rb"(?P<xls>\xd0\xcf\x11\xe0)|(?P<parquet>PAR1\x15)|(?P<archive>BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a)"
)
UNREAD_KINDS = {
    "xls": "is an old .xls file or has a password. Save it as plain xlsx or as CSV.",
    "parquet": "is a Parquet file. Save it as JSON Lines or CSV.",
    "archive": "is packed with bzip2, xz, 7-Zip or RAR. Unpack it first.",
}
NOT_UTF_8 = (
    'Save it as UTF-8 (in Excel, "CSV UTF-8") or give its encoding: on the command line, '
    "--encoding cp1252 for Western Windows files or --encoding utf-16 for Excel's Unicode Text."
)
NOT_AS_GIVEN = "Give the encoding that it has: on the command line, --encoding utf-8-sig for any UTF-8 file."


class Source:
    """A stream whose first bytes can be looked at before it is read."""

    def __init__(self, stream: Any, name: str, encoding: str = "utf-8", limit: int = MAX_BYTES) -> None:
        self.name = name
        self.encoding = encoding
        self.bytes = io.BufferedReader(_Limited(stream, name, limit), HEAD_BYTES)
        self.head_bytes = self.bytes.peek()
        if unread := UNREAD.match(self.head_bytes):
            raise BadFile(f"{name} {UNREAD_KINDS[unread.lastgroup or '']}")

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


def check_packing(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MAX_PACKING * packed):
        raise BadFile(f"{name} unpacks to more than {MAX_PACKING} times its size, the limit. Real text does not.")


def text_fault(text: str) -> str | None:
    """Why a database could not or should not store this text, if so."""
    if len(text) > MAX_TEXT:
        return f"a text is longer than the limit of {MAX_TEXT:,} characters."
    if "\0" in text:
        return "there is a NUL character, which is not text. Remove it or, if the file is UTF-16, give that encoding."
    if not text.isascii() and (found := SURROGATE.search(text)):
        return f"{found[0]!a} is half of a character, probably a cut emoji. Remove it."
    return None


@contextmanager
def refusing(name: str, encoding: str = "utf-8") -> Iterator[None]:
    """Turn what can go wrong in reading a file into a refusal that names it."""
    try:
        yield
    except UnicodeError as error:
        advice = NOT_UTF_8 if codec(encoding) == "utf-8-sig" else NOT_AS_GIVEN
        raise BadFile(f"{name} is not text in the {encoding} encoding{_place_of(error)}. {advice}") from error
    except DAMAGED as error:
        raise BadFile(f"{name} is damaged or incomplete: {error}.") from None
    except NotImplementedError as error:
        raise BadFile(f"{name} cannot be unpacked: {error}. Pack it as an ordinary zip.") from None
    except OSError as error:
        raise BadFile(f"{name} cannot be read: {error.strerror or error}.") from None


def _place_of(error: UnicodeError) -> str:
    """Words to search for, since one pasted character can spoil a large file."""
    before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
    words = re.split(rb"[^ -~]", before[-30:])[-1].decode().lstrip()
    return f", from just after {words!r}" if words else ""


def open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> IO[bytes]:
    if entry.flag_bits & 1:
        raise BadFile(f"{name} is protected by a password. Save it without one.")
    if entry.header_offset < 0:
        raise zipfile.BadZipFile("a part of it is missing")
    return archive.open(entry)


def unpacked_size(gzipped: IO[bytes], name: str, limit: int) -> int:
    """Counted up to just past the limit. Unpacking is far quicker than parsing, so a refusal comes in seconds."""
    size = 0
    with gzip.GzipFile(fileobj=gzipped) as unpacked:
        while size <= limit and (chunk := unpacked.read(MB)):
            size += len(chunk)
            check_packing(name, size, gzipped.tell())
    gzipped.seek(0)
    return size


@contextmanager
def open_source(
    path: Path | str, name: str | None = None, encoding: str = "utf-8", limit: int = MAX_BYTES, *, measure: bool = True
) -> Iterator[Source]:
    """Open a file, gzipped or not. `name` is what messages call it; `measure` checks its unpacked size at once."""
    path = Path(path)
    name = name or path.name or str(path)
    with refusing(name, encoding), path.open("rb") as file:
        check_size(name, path.stat().st_size, limit)
        gzipped = file.peek(2).startswith(b"\x1f\x8b")
        if gzipped and measure and file.seekable():
            check_size(f"{name}, unpacked,", unpacked_size(file, name, limit), limit)
        yield Source(gzip.GzipFile(fileobj=file) if gzipped else file, name, encoding, limit)
