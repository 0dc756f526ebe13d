"""Small files of every kind that the readers take."""

import csv
import io
import json
import tarfile
import zipfile

import xlsxwriter
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

# The same examples on every run, and no example database beside the code.
quickly = settings(
    max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
# Weighted towards what breaks tables. A carriage return is left out: it reads as a line break.
texts = st.text(st.sampled_from("a1 ,;\t|\n\"'=[{\\é\x85\u2028") | st.characters(codec="utf-8", min_codepoint=32))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(content))
    return path


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def as_records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def workbook(rows, corner=(0, 0), then=lambda book, sheet: None):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(corner[0] + number, corner[1], row)
        then(book, sheet)
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(files, mode="w:gz"):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=mode) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(data))
            archive.addfile(entry, io.BytesIO(as_bytes(data)))
    return content.getvalue()


def damaged(content):
    """A strategy: these bytes with a stretch cut out and something else put in."""
    places = st.integers(0, len(content))
    patches = st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b",", b"[", b"{", b"}", b"null", b"\\ud800"])
    return st.builds(
        lambda at, cut, patch: content[:at] + patch + content[at + cut :], places, st.integers(0, 9), patches
    )
