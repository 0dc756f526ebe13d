import pytest
from hypothesis import given
from hypothesis import strategies as st

from csrr_model.corpora import dialogues, fingerprint, for_training
from csrr_model.corpora.dialogues import CorpusBuilder, Found
from csrr_model.errors import BadFile
from tests.files import quickly


def talk(number, split=None, key=None):
    return Found(key or str(number), [f"Question {number}?", "Pardon?", "Never mind."], split)


def build(found):
    builder = CorpusBuilder("test")
    builder.add(found)
    return builder.finish()


def keys(corpus):
    return {split: [dialogue.key for dialogue in dialogues] for split, dialogues in corpus.splits.items()}


def test_short_dialogues_are_counted_out_and_long_ones_cut_to_ten_turns():
    corpus = build([Found("short", ["a", " ", "b"]), Found("long", list("abcdefghijkl"))])
    (long,) = corpus.splits["test"]
    assert (long.context, long.reference) == (tuple("abcdefghi"), "j")
    assert corpus.dropped == {"fewer than 3 turns": 1}


def test_the_split_is_eight_one_one_and_never_changes():
    """Existing checkpoints were trained on the rest."""
    split = keys(build(map(talk, range(30))))
    assert (len(split["train"]), split["valid"], split["test"]) == (24, ["24", "6", "26"], ["9", "11", "28"])


@quickly
@given(st.permutations(range(30)))
def test_the_order_of_the_file_has_no_effect_on_the_split(order):
    assert keys(build(map(talk, order))) == keys(build(map(talk, range(30))))


@quickly
@given(
    st.lists(
        st.tuples(
            st.integers(0, 12), st.sampled_from([None, "train", "valid", "test"]), st.sampled_from(["a", "b", "a#2"])
        )
    )
)
def test_every_dialogue_is_kept_or_counted_and_none_held_out_is_trained_on(found):
    corpus = build(talk(*one) for one in found)
    every_key = [key for split in keys(corpus).values() for key in split]
    assert len(set(every_key)) == len(every_key) == len(found) - sum(corpus.dropped.values())
    for splits in (corpus.splits, for_training(corpus).splits):
        assert not {one.turns for one in splits["train"]} & {one.turns for one in splits["valid"] + splits["test"]}
        assert splits["test"] == corpus.splits["test"]


def test_a_test_dialogue_that_also_stands_in_training_is_reported_and_leaves_training():
    shouted = Found("shouted", ["QUESTION  1 ?", "Pardon ?", "Never mind ."], "train")
    corpus = build([talk(1, "test"), talk(1, "train", "copy"), shouted, talk(2, "train"), talk(3, "valid")])
    assert keys(corpus) == {"train": ["2"], "valid": ["3"], "test": ["1"]}
    assert corpus.dropped == {"in train, repeating 1 of the test dialogues": 2}


def test_a_fingerprint_tells_where_turns_end():
    assert fingerprint(["a b", "c"]) != fingerprint(["a", "b c"])


def test_training_borrows_a_missing_split_from_valid_and_never_from_test():
    corpus = for_training(build(talk(number, "valid" if number < 20 else "test") for number in range(25)))
    assert [len(corpus.splits[split]) for split in ("train", "valid", "test")] == [18, 2, 5]


def test_too_many_dialogues_are_refused(monkeypatch):
    monkeypatch.setattr(dialogues, "MAX_DIALOGUES", 5)
    with pytest.raises(BadFile, match="5 dialogues at most"):
        build(map(talk, range(6)))
