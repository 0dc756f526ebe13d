import bz2
import gzip
import lzma

import pytest

from csrr_model import sources
from csrr_model.errors import BadFile
from csrr_model.sources import MB, open_source
from tests.files import write


def read(tmp_path, content, **options):
    with open_source(write(tmp_path / "stored", content), "mine.csv", **options) as source:
        return source.text.read()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_never_guessed_and_reads_once_it_is_given(tmp_path, encoding):
    content = "Zoë’s café".encode(encoding)
    with pytest.raises(BadFile, match=rf"mine\.csv is not text in the utf-8 encoding.*--encoding {encoding}"):
        read(tmp_path, content)
    assert read(tmp_path, content, encoding=encoding) == "Zoë’s café"


def test_a_stray_byte_in_a_long_file_is_found_by_the_words_before_it(tmp_path):
    with pytest.raises(BadFile, match="encoding, from just after 'Is the caf'"):
        read(tmp_path, "Zoë?\n".encode() * 99_000 + "Is the café open?".encode("cp1252"))


@pytest.mark.parametrize("encoding", ["klingon", "base64", "", "a\0"])
def test_an_unknown_encoding_is_refused(tmp_path, encoding):
    with pytest.raises(BadFile, match="not a known text encoding"):
        read(tmp_path, "text", encoding=encoding)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"an old \.xls file"),
        (b"PAR1\x15\x04", "a Parquet file"),
        (bz2.compress(b"text"), "Unpack it first"),
        (lzma.compress(b"text"), "Unpack it first"),
        (gzip.compress(b"text" * 99)[:-9], "damaged or incomplete"),
    ],
    ids=["xls", "parquet", "bzip2", "xz", "cut"],
)
def test_a_kind_of_file_that_cannot_be_read_is_named(tmp_path, content, message):
    with pytest.raises(BadFile, match=message):
        read(tmp_path, content)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path, cause in [(tmp_path / "gone", "No such file"), (tmp_path, "Is a directory")]:
        with pytest.raises(BadFile, match=f"cannot be read: {cause}"), open_source(path):
            pass


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_past_the_limit_is_refused_before_any_of_it_is_parsed(tmp_path, pack):
    assert len(read(tmp_path, pack(b"\n" * MB), limit=MB)) == MB
    path = write(tmp_path / "big", pack(b"\n" * (MB + 1)))
    with pytest.raises(BadFile, match="more than 1 MB"), open_source(path, limit=MB):
        pass


def test_the_limit_also_holds_for_what_was_not_measured_first(tmp_path):
    with pytest.raises(BadFile, match="more than 1 MB"):
        read(tmp_path, gzip.compress(b"\n" * 2 * MB), limit=MB, measure=False)


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_LINE", MB)
    with pytest.raises(BadFile, match="a line of more than 1 MB"):
        read(tmp_path, b"x" * 2 * MB)
