import zipfile

import pytest

from csrr_model.corpora import fingerprint, read_corpus


@pytest.mark.parametrize(
    ("path", "format", "published", "kept"),
    [
        ("cornell-77pct.zip", "cornell", 62_449, (27_297, 3_412, 3_412)),
        ("dailydialog.zip", "dailydialog", 13_118, (10_364, 960, 958)),
        ("ubuntu/serban", "ubuntu-serban", 2_000, (0, 1_000, 1_000)),
        ("ubuntu/v2", "ubuntu-v2", 297, (99, 99, 99)),
        ("ubuntu/kaggle", "ubuntu-kaggle", 3_333, (746, 93, 93)),
        ("ubuntu/raw", "ubuntu-raw", 50, (20, 2, 2)),
    ],
)
def test_every_published_dialogue_is_kept_or_counted_out(real_data, path, format, published, kept):
    corpus = read_corpus(real_data / path)
    assert (corpus.format, tuple(map(len, corpus.splits.values()))) == (format, kept)
    assert sum(kept) + sum(corpus.dropped.values()) == published


def test_cornell_has_its_published_long_conversations_less_those_that_empty_lines_shorten(real_data):
    with zipfile.ZipFile(real_data / "cornell-77pct.zip") as archive:
        lines, conversations = (
            [line.split(b"+++$+++") for line in archive.read(f"cornell movie-dialogs corpus/{name}").splitlines()]
            for name in ("movie_lines.txt", "movie_conversations.txt")
        )
    spoken = {fields[0].strip() for fields in lines if fields[-1].strip()}
    long = [ids for fields in conversations if len(ids := fields[-1].split(b"'")[1::2]) >= 3]
    assert len(long) == 34_140
    kept = sum(map(len, read_corpus(real_data / "cornell-77pct.zip").splits.values()))
    assert kept == sum(len(spoken.intersection(ids)) >= 3 for ids in long)


def test_dailydialog_reports_its_leaked_test_dialogues_and_trains_on_none(real_data):
    with zipfile.ZipFile(real_data / "dailydialog.zip") as archive:
        train, test = (archive.read(f"{split}/dialogues_{split}.txt").splitlines() for split in ("train", "test"))
    assert sum(map(set(train).__contains__, test)) == 93
    corpus = read_corpus(real_data / "dailydialog.zip")
    # More than those 93 exact copies: others differ only in case, in spacing or after the tenth turn.
    assert corpus.dropped["in train, repeating 131 of the test dialogues"] == 151
    trained = {fingerprint(dialogue.turns) for dialogue in corpus.splits["train"]}
    assert not any(fingerprint(dialogue.turns) in trained for dialogue in corpus.splits["test"])
