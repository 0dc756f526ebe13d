"""Where a command's file goes: standard output, or a path that never holds half a file."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from csrr_model.activity import showing
from csrr_model.errors import Refusal

BINARY = ("xlsx", "pdf", "zip")


def check_destination(path: Path | None, format: str, source: Path | None = None) -> None:
    if path is None:
        if format in BINARY and sys.stdout.isatty():
            raise Refusal(f"A terminal cannot show {format}. Name a file with -o.")
    elif path.is_dir() or not path.parent.is_dir():
        raise Refusal(f"{path} is a folder." if path.is_dir() else f"There is no folder {path.parent}.")
    elif source and path.exists() and path.samefile(source):
        raise Refusal(f"{path} is the file being read. Name another with -o.")


@contextmanager
def working(doing: str) -> Iterator[None]:
    began = time.monotonic()
    with showing(lambda: f"{doing}: {time.monotonic() - began:.0f} s"):
        yield


def write_out(pieces: Iterable[bytes], path: Path | None) -> None:
    if path is None:
        _to_standard_output(pieces)
    elif path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        _fill(path, pieces)
    else:
        path = path.resolve()
        partial = path.with_name(f".{path.name}.{os.getpid()}.part")
        try:
            _fill(partial, pieces)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _fill(path: Path, pieces: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        _write_showing_progress(file, pieces)


def _write_showing_progress(file: BinaryIO, pieces: Iterable[bytes]) -> None:
    began, written = time.monotonic(), 0
    with showing(lambda: f"Writing: {written / 1e6:.0f} MB, {time.monotonic() - began:.0f} s"):
        for piece in pieces:
            written += file.write(piece)


def _to_standard_output(pieces: Iterable[bytes]) -> None:
    try:
        if sys.stdout.seekable() and not sys.stdout.isatty():  # a file; what reads a pipe may be using the terminal
            _write_showing_progress(sys.stdout.buffer, pieces)
        else:
            sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # as with `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
