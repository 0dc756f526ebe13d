import gzip
import struct
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csrr_model.errors import BadFile
from generation.metrics.vectors import read_store, read_vectors, write_store
from tests.files import as_bytes, damaged, quickly, write, zipped

# As bytes, the first number is "5\n", which looks like text, and the last holds spaces.
VECTORS = {
    "a": (*struct.unpack("<f", b"5\n\x80?"), 0.0),
    "Big": (0.0, 2.0),
    "café": (3.0, *struct.unpack("<f", b"  \n@")),
}
GLOVE = "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items())


def binary(vectors, end=b"\n"):
    entries = [word.encode() + b" " + np.array(vector, "<f4").tobytes() + end for word, vector in vectors.items()]
    return b"%d %d\n" % (len(vectors), len(vectors["a"])) + b"".join(entries)


SAVED = {
    "word2vec.bin": binary(VECTORS),
    "gensim.bin": binary(VECTORS, end=b""),
    "word2vec.bin.gz": gzip.compress(binary(VECTORS)),
    "fasttext.vec": "3 2\n" + GLOVE.replace("\n", " \n"),
    "glove.txt": GLOVE + "a b 9 9\n",
    "windows.txt": "\ufeff" + GLOVE.replace("\n", "\r\n") + "\r\n",
}


def as_tuples(vectors):
    return {word: tuple(vector.tolist()) for word, vector in vectors.words.items()}


@pytest.mark.parametrize("name", SAVED)
def test_every_form_gives_the_same_vectors_directly_and_from_the_store(tmp_path, name):
    path, words = write(tmp_path / name, SAVED[name]), ["a", "café", "zz"]
    write_store(path, tmp_path / "store")
    direct, stored = read_vectors(path, words), read_store(tmp_path / "store", words)
    assert as_tuples(direct) == as_tuples(stored) == {word: VECTORS[word] for word in ("a", "café")}
    assert direct.name == stored.name


@quickly
@given(st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False, width=32)] * 2), min_size=3, max_size=3))
@pytest.mark.parametrize("end", [b"\n", b""])
def test_any_binary_vectors_come_back_unchanged(tmp_path, end, numbers):
    vectors = dict(zip(VECTORS, numbers, strict=True))
    assert as_tuples(read_vectors(write(tmp_path / "vectors", binary(vectors, end)), vectors)) == vectors


@quickly
@given(st.data())
@pytest.mark.parametrize("name", ["word2vec.bin", "word2vec.bin.gz", "fasttext.vec", "glove.txt"])
def test_a_damaged_file_is_refused_or_gives_finite_vectors_of_one_length(tmp_path, name, data):
    with suppress(BadFile):
        found = read_vectors(write(tmp_path / name, data.draw(damaged(as_bytes(SAVED[name])))), VECTORS).words.values()
        assert len({len(vector) for vector in found}) <= 1
        assert all(np.isfinite(vector).all() for vector in found)


def test_the_name_tells_apart_two_files_that_are_called_alike(tmp_path):
    names = {read_vectors(write(tmp_path / "v.txt", text), []).name for text in ("a 1 2\n", "a 1 3\n")}
    assert len(names) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a word2vec or GloVe file"),
        ("context_id,context\n", "not a word2vec or GloVe file"),
        (zipped({"glove.txt": GLOVE}), "unpack a zip first"),
        (binary(VECTORS)[:-5], "announces 3 vectors and holds 2"),
        ("b 1 2\na 1\n", "line 2: expected a word and 2 numbers"),
        ("a nan 1\n", "'a' is not finite"),
    ],
    ids=["empty", "table", "zip", "cut", "short", "nan"],
)
def test_a_faulty_file_is_refused_and_the_imported_vectors_stay(tmp_path, content, message):
    write_store(write(tmp_path / "good", GLOVE), tmp_path / "store")
    with pytest.raises(BadFile, match=message):
        write_store(write(tmp_path / "bad", content), tmp_path / "store")
    assert as_tuples(read_store(tmp_path / "store", ["a"])) == {"a": VECTORS["a"]}
    assert {path.name for path in tmp_path.iterdir()} == {"good", "bad", "store"}


@pytest.mark.parametrize("form", ["binary", "text"])
def test_only_the_wanted_vectors_are_held_in_memory(tmp_path, form):
    words = [*(f"w{number}" for number in range(20_000)), "a"]
    if form == "binary":
        content = binary({word: np.full(300, number) for number, word in enumerate(words)})
    else:
        content = "".join(word + f" {number}" * 300 + "\n" for number, word in enumerate(words))
    path = write(tmp_path / "vectors", content)
    tracemalloc.start()
    try:
        found = read_vectors(path, words[::1_000])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [vector[-1] for vector in found.words.values()] == list(range(0, 20_001, 1_000))
    assert peak < len(content) / 4
