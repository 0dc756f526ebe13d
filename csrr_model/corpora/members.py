"""The files of a corpus, one after another, from a file, a folder or an archive. Nothing is unpacked to disk."""

import gzip
import io
import os
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from csrr_model.errors import BadFile
from csrr_model.sources import MB, Source, check_packing, check_size, open_entry, open_source, refusing, unpacked_size
from csrr_model.workbooks import is_workbook

MAX_BYTES = 6_000 * MB  # raw Ubuntu, the largest, unpacks to about half of that
MAX_INNER_ARCHIVE = 500 * MB
MAX_FILES = 3_000_000
MAX_DEPTH = 2  # DailyDialog is a zip of zips
DATA = (".txt", ".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson")
ARCHIVES = (".zip", ".tar", ".tgz")
GZIPPED = (".gz", ".tgz")
PACKED = (*GZIPPED, ".zip")


class Member(NamedTuple):
    path: PurePosixPath  # within the folder or archive
    source: Source
    size: int = 0  # unpacked
    alone: bool = False


class Members:
    def __init__(self, path: Path, name: str, encoding: str) -> None:
        self.path, self.name, self.encoding = path, name, encoding
        self.bytes = self.files = self.bytes_on_disk = 0

    def __iter__(self) -> Iterator[Member]:
        if self.path.is_dir():
            yield from self._folder()
            return
        with open_source(self.path, self.name, self.encoding, MAX_BYTES) as source:
            self.bytes_on_disk = self.path.stat().st_size or MAX_BYTES  # a pipe has no size
            if _is_tar(source):
                yield from self._tar(source, PurePosixPath(), 1)
            elif source.head_bytes.startswith(b"PK") and self._is_zip_of_files():
                yield from self._zip(self.path, PurePosixPath(), 1)
            else:
                yield Member(PurePosixPath(self.name), source, alone=True)

    def _is_zip_of_files(self) -> bool:
        try:
            with zipfile.ZipFile(self.path) as archive:
                return not is_workbook(archive)
        except zipfile.BadZipFile:
            return False

    def _folder(self) -> Iterator[Member]:
        for parent, folders, names in os.walk(self.path):
            folders[:] = sorted(folder for folder in folders if not folder.startswith("."))
            inner = PurePosixPath(Path(parent).relative_to(self.path).as_posix())
            for name in sorted(names):
                if _is_wanted(inner / name):
                    with refusing(f"{self.name}/{inner / name}"), Path(parent, name).open("rb") as file:
                        size = os.fstat(file.fileno()).st_size
                        self.bytes_on_disk += size
                        self._count(size)
                        yield from self._open(file, inner / name, size, 0)

    def _zip(self, file: Path | IO[bytes], inside: PurePosixPath, depth: int) -> Iterator[Member]:
        with zipfile.ZipFile(file) as archive:
            entries = [entry for entry in archive.infolist() if _is_wanted(PurePosixPath(entry.filename))]
            self._count(sum(entry.file_size for entry in entries), len(entries))
            for entry in sorted(entries, key=lambda entry: entry.filename):
                with open_entry(archive, entry, self.name) as stream:
                    yield from self._open(stream, inside / entry.filename, entry.file_size, depth)

    def _tar(self, source: Source, inside: PurePosixPath, depth: int) -> Iterator[Member]:
        with tarfile.open(fileobj=source.bytes, mode="r|", errors="replace") as archive:
            while entry := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # it would remember two million entries
                self._count(entry.size)
                if entry.isfile() and _is_wanted(PurePosixPath(entry.name)):
                    yield from self._open(archive.extractfile(entry), inside / entry.name, entry.size, depth)

    def _open(self, stream: Any, path: PurePosixPath, size: int, depth: int) -> Iterator[Member]:
        name, counted = f"{self.name}/{path}", self.bytes
        if depth and path.name.lower().endswith(PACKED):
            # Both kinds are read by going back and forth, which a stream from an archive cannot do.
            stream = io.BytesIO(Source(stream, name, limit=MAX_INNER_ARCHIVE).bytes.read())
        if path.name.lower().endswith(GZIPPED):
            size = unpacked_size(stream, name, MAX_BYTES - self.bytes)
            self._count(size, files=0)
            stream = gzip.GzipFile(fileobj=stream)
        if not _plain_name(path).endswith(ARCHIVES):
            yield Member(path, Source(stream, name, self.encoding, MAX_BYTES), size)
        elif depth >= MAX_DEPTH:
            raise BadFile(f"{name} is an archive within an archive within another. Unpack it first.")
        elif _plain_name(path).endswith(".zip"):
            yield from self._zip(stream, path.with_suffix(""), depth + 1)
        else:
            self.bytes = counted  # its files are counted one by one
            yield from self._tar(Source(stream, name, limit=MAX_BYTES), path.with_suffix(""), depth + 1)

    def _count(self, size: int, files: int = 1) -> None:
        self.bytes += size
        self.files += files
        check_size(f"{self.name}, unpacked,", self.bytes, MAX_BYTES)
        check_packing(self.name, self.bytes, self.bytes_on_disk)
        if self.files > MAX_FILES:
            raise BadFile(f"{self.name} holds more than {MAX_FILES:,} files, the limit.")


def _is_tar(source: Source) -> bool:
    return source.head_bytes[257:263] in (b"ustar\0", b"ustar ") and b"\0" in source.head_bytes[:257]


def _plain_name(path: PurePosixPath) -> str:
    return path.name.lower().removesuffix(".gz")


def _is_wanted(path: PurePosixPath) -> bool:
    name = _plain_name(path)
    litter = name.startswith((".", "~$", "readme", "licen")) or "__MACOSX" in path.parts
    return name.endswith(DATA + ARCHIVES) and not litter
