import gzip
import json
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csrr_model import sources
from csrr_model.corpora import members, read_corpus, write_corpus
from csrr_model.errors import BadFile
from csrr_model.sources import MB, text_fault
from tests.files import damaged, delimited, json_lines, quickly, tarred, workbook, write, zipped

TURNS = ("Is the café open?", "Until six.", "Then let’s go.")
MESSAGES = [{"role": role, "content": turn} for role, turn in zip(["user", "assistant", "user"], TURNS, strict=True)]
BY_TURN = [["Dialogue ID", "Turn", "Speaker", "Text"], *(["d", n + 9, "AB"[n % 2], TURNS[n]] for n in (2, 0, 1))]
OWN = {
    "lists.jsonl": json_lines([TURNS]),
    "lists.json": json.dumps([TURNS], indent=1),
    "turns.jsonl": json_lines([{"id": 1, "turns": TURNS}]),
    "chat.jsonl": json_lines([{"messages": [{"role": "system", "content": "Be brief."}, *MESSAGES]}]),
    "chat-and-reply.jsonl": json_lines([{"messages": MESSAGES[:2], "completion": TURNS[2]}]),
    "chat-pairs.jsonl": json_lines([{"prompt": MESSAGES[:2], "completion": MESSAGES[2:]}]),
    "pairs.jsonl": json_lines([{"context": TURNS[:2], "response": TURNS[2]}]),
    "by-turn.jsonl": json_lines({"conversation_id": "d", **message} for message in MESSAGES),
    "cells.csv": delimited([["Dialogue"], ["\n".join(TURNS)]]),
    "pairs.csv": delimited([["context", "reference"], ["\n".join(TURNS[:2]), TURNS[2]]], delimiter=";"),
    "by-turn.csv": delimited(BY_TURN),
    "id-once.csv": delimited([["dialogue", "text"], ["d", TURNS[0]], ["", TURNS[1]], ["", TURNS[2]]]),
    "by-turn.xlsx": workbook(BY_TURN),
}
CORNELL_LINES = ["<u>Wait</u>… for  me.", "", "It’s\tlate &amp; dark.", "I <do> know."]
CORNELL = {
    "c/movie_lines.txt": "".join(
        f"L{number} +++$+++ u0 +++$+++ m0 +++$+++ ZOË +++$+++ {text}\n" for number, text in enumerate(CORNELL_LINES)
    ).encode("cp1252"),
    "c/movie_conversations.txt": "".join(
        f"u0 +++$+++ u1 +++$+++ m0 +++$+++ {ids}\n" for ids in (["L0", "L1", "L2", "L3"], ["L2", "L3"])
    ),
    "c/movie_titles_metadata.txt": "m0 +++$+++ léon".encode("cp1252"),
    "c/raw_script_urls.txt": "m0 +++$+++ léon +++$+++ address".encode("cp1252"),
    "__MACOSX/c/._movie_lines.txt": b"\0\5\xff",
}
IRC = [("ann", "no sound"), ("ann", "at all"), ("bob", "try alsamixer"), ("ann", 'it says "muted')]
RAW = "".join(f"2012-01-01T10:0{minute}:00.000Z\t{who}\t\t{text}\n" for minute, (who, text) in enumerate(IRC))
V2_CONTEXT = "no sound __eou__ at all __eou__ __eot__ try alsamixer __eou__ __eot__ "
UBUNTU = {
    "raw": ("dialogs/4/1.tsv", RAW),
    "serban": ("raw_text.txt", f'{V2_CONTEXT}it says "muted __eou__\n'),
    "v2": (
        "ranking.csv",
        delimited([["Context", "Ground Truth Utterance", "Distractor_0"], [V2_CONTEXT, 'it says "muted __eou__', "x"]]),
    ),
    "kaggle": (
        "dialogueText.csv",
        delimited(
            [["folder", "dialogueID", "date", "from", "to", "text"], *([4, "1.tsv", "", a, "", b] for a, b in IRC)]
        ),
    ),
}


def folder_of(tmp_path, files):
    for name, content in files.items():
        write(tmp_path / "corpus" / name, content)
    return tmp_path / "corpus"


def every_turns(corpus):
    return [dialogue.turns for split in corpus.splits.values() for dialogue in split]


def sizes(corpus):
    return tuple(len(corpus.splits[split]) for split in ("train", "valid", "test"))


def daily(*topics):
    return "".join(f"Well , I ’ m {topic} . __eou__ Are you ? __eou__ I ca n't say . __eou__\n" for topic in topics)


@pytest.mark.parametrize("name", OWN)
def test_your_own_dialogues_read_the_same_in_every_shape(tmp_path, name):
    assert every_turns(read_corpus(write(tmp_path / name, OWN[name]))) == [TURNS]


def test_a_chosen_reference_stays_the_reference_of_a_long_context(tmp_path):
    content = json_lines(
        [{"context": list("abcdefghijkl"), "reference": "z"}, {"context": ["a", "b"], "reference": ""}]
    )
    corpus = read_corpus(write(tmp_path / "a.jsonl", content))
    assert (every_turns(corpus), corpus.dropped) == ([tuple("defghijklz")], {"an empty reference": 1})


def test_splits_come_from_a_column_or_from_file_names(tmp_path):
    def dialogues(*numbers, **more):
        return json_lines({"turns": [f"Is it {number}?", "Yes."], **more} for number in numbers)

    column = dialogues(1, 2, split="Train") + dialogues(3, split="dev") + dialogues(4, 5, 6, split="test")
    assert sizes(read_corpus(write(tmp_path / "all.jsonl", column))) == (2, 1, 3)
    files = {"my_train.jsonl": dialogues(1, 2), "val.jsonl": dialogues(3), "test/part.jsonl": dialogues(4, 5, 6)}
    assert sizes(read_corpus(folder_of(tmp_path, files))) == (2, 1, 3)
    assert sizes(read_corpus(write(tmp_path / "test.jsonl", dialogues(*range(10))))) == (0, 0, 10)
    assert sizes(read_corpus(write(tmp_path / "my_test_run.jsonl", dialogues(*range(10))))) == (8, 1, 1)


@pytest.mark.parametrize("pack", [None, zipped, tarred])
def test_cornell_reads_from_a_folder_or_an_archive(tmp_path, pack):
    corpus = read_corpus(write(tmp_path / "upload", pack(CORNELL)) if pack else folder_of(tmp_path, CORNELL))
    assert every_turns(corpus) == [("Wait… for me.", "It’s late & dark.", "I <do> know.")]
    assert (corpus.format, corpus.dropped) == ("cornell", {"fewer than 3 turns": 1})


def test_a_copy_of_cornell_in_another_encoding_reads_once_that_is_given(tmp_path):
    files = CORNELL | {"c/movie_lines.txt": CORNELL["c/movie_lines.txt"].decode("cp1252").replace("me.", "“me”.")}
    with pytest.raises(BadFile, match=r"not text in the cp1252 encoding.*--encoding utf-8-sig"):
        read_corpus(folder_of(tmp_path, files))
    assert every_turns(read_corpus(folder_of(tmp_path, files), encoding="utf-8-sig"))[0][0] == "Wait… for “me”."


@pytest.mark.parametrize("form", UBUNTU)
def test_ubuntu_reads_the_same_in_its_four_forms(tmp_path, form):
    corpus = read_corpus(folder_of(tmp_path, dict([UBUNTU[form]])))
    assert corpus.format == f"ubuntu-{form}"
    assert every_turns(corpus) == [("no sound at all", "try alsamixer", 'it says "muted')]


@pytest.mark.parametrize("save", [delimited, workbook])
@pytest.mark.parametrize("column", ["Utterance", "response"])
def test_a_false_response_is_never_a_reference(tmp_path, column, save):
    rows = [["Context", column, "Label"], [V2_CONTEXT, "false __eou__", "0.0"], [V2_CONTEXT, "true __eou__", 1]]
    corpus = read_corpus(write(tmp_path / "train", save(rows)))
    assert [turns[-1] for turns in every_turns(corpus)] == ["true"]
    assert corpus.dropped == {"a false response (label 0)": 1}


def test_raw_ubuntu_follows_the_official_lists(tmp_path):
    files = {f"dialogs/4/{number}.tsv": RAW.replace("sound", f"sound {number}") for number in range(4)}
    files |= {"trainfiles.csv": "0.tsv,4\n", "valfiles.csv": "1.tsv,4\n", "testfiles.csv": "2.tsv,4\n"}
    corpus = read_corpus(write(tmp_path / "ubuntu.tgz", tarred(files)))
    assert [dialogue.key for split in corpus.splits.values() for dialogue in split] == ["4/0", "4/1", "4/2"]
    assert corpus.dropped == {"in no official list": 1}


def test_dailydialog_reads_from_its_zip_of_zips_with_its_splits_and_readable_text(tmp_path):
    topics = {"train": ["tired", "cold"], "validation": ["late"], "test": ["lost"]}
    files = {
        f"dd/{split}.zip": zipped({f"dialogues_{split}.txt": daily(*some), f"dialogues_act_{split}.txt": "1 2 1\n"})
        for split, some in topics.items()
    }
    files["dd/dialogues_text.txt"] = daily("tired", "cold", "late", "lost")
    corpus = read_corpus(write(tmp_path / "dd.zip", zipped(files)))
    assert (corpus.format, sizes(corpus)) == ("dailydialog", (2, 1, 1))
    assert corpus.splits["test"][0].turns == ("Well, I’m lost.", "Are you?", "I can't say.")


@pytest.mark.parametrize("files", [{"talks.jsonl": OWN["turns.jsonl"]}, dict([UBUNTU["raw"]])], ids=["own", "raw"])
def test_an_archive_beside_what_was_unpacked_from_it_is_read_once(tmp_path, files):
    corpus = read_corpus(folder_of(tmp_path, files | {"talks.zip": zipped(files)}))
    assert (len(every_turns(corpus)), corpus.dropped) == (1, {})


def test_a_split_that_starts_like_the_file_it_was_cut_from_is_still_read(tmp_path):
    lines = [daily(f"{number} {'so tired ' * 100}") for number in range(400)]
    files = {"all/talks.txt": lines, "train/talks.txt": lines[:390], "test/talks.txt": lines[390:]}
    corpus = read_corpus(folder_of(tmp_path, {name: "".join(some) for name, some in files.items()}))
    assert sizes(corpus) == (390, 0, 10)


def test_files_of_one_name_that_start_alike_are_both_read(tmp_path):
    lines = [daily(f"{number} {'so tired ' * 100}") for number in range(400)]
    files = {"first/talks.txt": "".join(lines[:390]), "second/talks.txt": "".join(lines)}
    assert len(set(every_turns(read_corpus(folder_of(tmp_path, files))))) == 400


def test_gzipped_files_are_read_in_folders_and_archives(tmp_path):
    files = {"talks.jsonl.gz": gzip.compress(OWN["turns.jsonl"].encode())}
    for path in (folder_of(tmp_path, files), write(tmp_path / "a.tar", tarred(files, "w"))):
        assert every_turns(read_corpus(path)) == [TURNS]


def test_nothing_is_written_to_disk_whatever_an_archive_calls_its_files(tmp_path):
    path = write(tmp_path / "in" / "a.zip", zipped({"../out.jsonl": OWN["turns.jsonl"]}))
    assert every_turns(read_corpus(path)) == [TURNS]
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.pdf": "x"}, "holds no corpus"),
        ({"a.csv": "name,age\nZoë,7\n"}, r"a\.csv is not a corpus in a known form"),
        ({"a.csv": "context_id,context,system,response\n1,a,b,c\n"}, "a file of responses, not a corpus"),
        ({"a.jsonl": json_lines([["alone"]] * 2)}, "no dialogue that can be used. Dropped 2: fewer than 2 turns"),
        ({"a.jsonl": json_lines([{"turns": TURNS}, {"text": "x"}])}, "line 2: this record has no turns"),
        ({"a.jsonl": json_lines([{"turns": TURNS, "split": "eval"}])}, "line 1: the split must be"),
        ({"a.csv": "id,turn,text\n1,first,a\n"}, "line 2: the turn must be a number"),
        ({"a.txt": daily("x") + "cut sho"}, "line 2: expected a dialogue"),
        ({"a.txt": daily("x"), "b.jsonl": OWN["turns.jsonl"]}, "more than one corpus"),
        ({"movie_lines.txt": CORNELL["c/movie_lines.txt"]}, "needs both"),
        (CORNELL | {"c/movie_conversations.txt": "['L0', 'L9']"}, "names L9"),
        ({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({})})})}, "Unpack it first"),
        ({"a.zip": zipped(CORNELL)[:300]}, "damaged"),
        ({"a.tgz": tarred(CORNELL)[:300]}, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_corpus_is_refused_with_its_cause(tmp_path, files, message):
    with pytest.raises(BadFile, match=message):
        read_corpus(folder_of(tmp_path, files))


every_packing = pytest.mark.parametrize(
    "pack",
    [
        zipped,
        tarred,
        lambda files: zipped({"inner.zip": zipped(files)}),
        lambda files: zipped({"inner.tgz": tarred(files)}),
        lambda files: zipped({f"{name}.gz": gzip.compress(content) for name, content in files.items()}),
    ],
    ids=["zip", "tar", "zip in zip", "tar in zip", "gzip in zip"],
)


@every_packing
def test_an_archive_that_is_packed_tighter_than_any_text_is_refused_unread(tmp_path, monkeypatch, pack):
    path = write(tmp_path / "upload", pack({"a.jsonl": OWN["turns.jsonl"].encode() + b"\n" * 2 * MB}))
    monkeypatch.setattr(sources, "ALWAYS_UNPACKED", MB)
    with pytest.raises(BadFile, match="unpacks to more than 200 times its size"):
        read_corpus(path)


@every_packing
def test_a_large_archive_of_ordinary_text_is_read(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(sources, "ALWAYS_UNPACKED", 0)
    assert sum(sizes(read_corpus(write(tmp_path / "upload", pack({"a.txt": daily(*range(200)).encode()}))))) == 200


@every_packing
def test_an_archive_that_unpacks_past_the_limit_is_refused_before_its_text_is_parsed(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(members, "MAX_BYTES", MB)
    path = write(tmp_path / "upload", pack({"a.jsonl": b"{not json\n" * 110_000}))
    with pytest.raises(BadFile, match="unpacked, holds more than 1 MB"):
        read_corpus(path)


@pytest.mark.parametrize(
    ("field", "value", "message"), [(6, 200, "cannot be unpacked"), (8, 1, "password"), (10, 9, "cannot be unpacked")]
)
def test_a_zip_of_a_later_version_with_a_password_or_in_deflate64_is_refused(tmp_path, field, value, message):
    content = bytearray(zipped({"a.jsonl": OWN["turns.jsonl"]}))
    content[content.index(b"PK\1\2") + field] = value
    with pytest.raises(BadFile, match=message):
        read_corpus(write(tmp_path / "a.zip", content))


def test_the_limits_hold_for_all_files_together(tmp_path, monkeypatch):
    monkeypatch.setattr(members, "MAX_BYTES", MB)
    monkeypatch.setattr(members, "MAX_FILES", 2)
    with pytest.raises(BadFile, match="more than 1 MB"):
        read_corpus(folder_of(tmp_path, dict.fromkeys(["a.txt.gz", "b.txt.gz"], gzip.compress(b" " * 600_000))))
    with pytest.raises(BadFile, match="more than 2 files"):
        read_corpus(write(tmp_path / "a.zip", zipped(dict.fromkeys(["a.txt", "b.txt", "c.txt"], ""))))


def test_a_stored_corpus_reads_back_unchanged_unless_its_format_is_newer(tmp_path):
    corpus, path = read_corpus(write(tmp_path / "a.txt", daily(*range(20), 0) + "Hi . __eou__\n")), tmp_path / "stored"
    write_corpus(corpus, path)
    assert read_corpus(path) == corpus
    write(path, path.read_text().replace('"rejoinder_corpus": 1', '"rejoinder_corpus": 2'))
    with pytest.raises(BadFile, match="has format 2"):
        read_corpus(path)


STORED = json_lines(
    [{"rejoinder_corpus": 1, "format": "own", "dropped": {"short": 1}}, {"id": "a", "split": "test", "turns": TURNS}]
)
SAMPLES = [*OWN.values(), *(content for _, content in UBUNTU.values()), zipped(CORNELL), tarred(CORNELL), STORED]


@quickly
@given(st.data())
@pytest.mark.parametrize("sample", SAMPLES, ids=[*OWN, *UBUNTU, "zip", "tar", "stored"])
def test_a_damaged_corpus_is_refused_or_gives_text_that_can_be_stored(tmp_path, sample, data):
    path = write(tmp_path / "upload", data.draw(damaged(sample.encode() if isinstance(sample, str) else sample)))
    with suppress(BadFile):
        found = [one for split in read_corpus(path).splits.values() for one in split]
        assert not [text for one in found for text in (one.key, *one.turns) if text_fault(text)]


def test_reading_imports_nothing_heavy():
    code = "import sys, csrr_model.corpora, generation.responses_file; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "django", "numpy", "pandas", "rich", "python_calamine"} & set(loaded)


def test_a_split_that_is_written_once_holds_for_the_whole_dialogue(tmp_path):
    rows = [["id", "split", "text"], *(["d", "" if n else "valid", turn] for n, turn in enumerate(TURNS))]
    corpus = read_corpus(write(tmp_path / "talks.csv", delimited(rows)))
    assert [dialogue.turns for dialogue in corpus.splits["valid"]] == [TURNS] and not corpus.dropped
