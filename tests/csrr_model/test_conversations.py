from dataclasses import replace

import numpy as np

from csrr_model.config import Settings
from csrr_model.conversations import encode, encode_training
from csrr_model.vocabulary import END, UNKNOWN
from tests.csrr_model.tiny import as_batch, random_conversations

SETTINGS = Settings(min_count=1)


def as_lists(batch):
    bounds = zip(batch.first_turns, batch.last_turns, strict=True)
    return [[batch.turn(turn) for turn in range(first, last + 1)] for first, last in bounds]


def test_only_a_turn_that_was_not_cut_gets_an_end_mark():
    data, _ = encode_training([["a " * 14, "a " * 15, ""]], SETTINGS)
    assert as_lists(data) == [[[2] * 14 + [END], [2] * 14, [END]]]


def test_the_vocabulary_holds_the_most_frequent_words_that_occur_often_enough():
    dialogues = [["b b b a a", "c c c c d <unk> <unk>"]]
    data, vocabulary = encode_training(dialogues, replace(SETTINGS, min_count=2))
    assert vocabulary.words == ["<unk>", "</s>", "c", "b", "a"]
    assert as_lists(data) == [[[3, 3, 3, 4, 4, END], [2, 2, 2, 2, UNKNOWN, UNKNOWN, UNKNOWN, END]]]
    assert as_lists(encode(dialogues, vocabulary, SETTINGS)) == as_lists(data)
    assert encode_training(dialogues, replace(SETTINGS, vocabulary=1))[1].words[2:] == ["c"]


def test_a_long_context_keeps_its_last_nine_turns():
    data, vocabulary = encode_training([[str(number) for number in range(15)]], SETTINGS)
    assert [vocabulary.text(turn) for turn in as_lists(data)[0]] == [str(number) for number in range(5, 15)]


def test_selecting_reorders_and_cuts():
    conversations = random_conversations(5)
    batch = as_batch(conversations)
    assert as_lists(batch.select(np.array([3, 1]))) == [conversations[3], conversations[1]]
    assert as_lists(batch.select(np.array([4]), np.array([2]))) == [conversations[4][:2]]


def test_wrong_contexts_keep_every_response_and_no_context():
    conversations = random_conversations(7)
    wrong = as_lists(as_batch(conversations).with_wrong_contexts())
    assert [turns[-1] for turns in wrong] == [turns[-1] for turns in conversations]
    assert sorted(turns[:-1] for turns in wrong) == sorted(turns[:-1] for turns in conversations)
    assert all(ours[:-1] != theirs[:-1] for ours, theirs in zip(wrong, conversations, strict=True))
