import time

import pytest

from csrr_model.text import detokenize, tokenize


@pytest.mark.parametrize(
    ("spellings", "tokens"),
    [
        (["I don't", "i do n't", "I don ’ t", "I DON’T", "i don 't", "I  don`t"], ["i", "do", "n't"]),
        (["I'm fine.Thanks", "i 'm fine . thanks", "I ’ m fine. Thanks"], ["i", "'m", "fine", ".", "thanks"]),
        (["Can't, won't", "ca n't , wo n't"], ["ca", "n't", ",", "wo", "n't"]),
        (["Well…", "well ...", "well . . .", "Well.."], ["well", "..."]),
        (["gonna", "gon na"], ["gonna"]),
        (["cannot", "can not"], ["can", "not"]),
        (["“No”—no", '"no" -- no', "`` no '' --- no"], ['"', "no", '"', "--", "no"]),
        (["Café", "cafe\u0301"], ["café"]),
        (["", " \n\t", "\u200b"], []),
    ],
)
def test_spellings_of_the_same_words_give_the_same_tokens(spellings, tokens):
    assert [tokenize(text) for text in spellings] == [tokens] * len(spellings)


@pytest.mark.parametrize(
    "text",
    [
        "I don't know, I'm sure. What's that?",
        'He said "come in." Then he left!',
        "It costs $3.50 (or 10%) at 10:30, Mr. Li.",
        "Well... I'm goin' at five o'clock -- get 'em.",
        "Edit /etc/apt/sources.list and xorg.conf, see https://example.org/a?b=c first.",
        "You shouldn't've said 'hello' to a well-known man.",
        "That's the boys' room, isn't it?",
        "Try ctrl+alt+t and/or reboot :) or not :(",
        "Note: (see below) is fine ;-)",
        "He likes steaks 'cause good ol' dad did, 'til 5 p.m. at least.",
        "你好。",
        "नमस्ते दोस्त",
    ],
)
def test_ordinary_text_comes_back_as_it_was(text):
    assert detokenize(tokenize(text)) == text


def test_other_systems_unknown_mark_is_one_token_and_our_end_mark_cannot_be_typed():
    assert tokenize("a <unk> b") == ["a", "<unk>", "b"]
    assert "</s>" not in tokenize("a </s> b")


@pytest.mark.parametrize("unit", ["a", "a-", "/.", "/a", ". ", "1.", "http://", "n ", "'"])
def test_a_huge_repetitive_turn_does_not_stall_the_patterns(unit):
    started = time.process_time()
    assert tokenize(unit * 50_000 + "!")[-1] == "!"
    assert time.process_time() - started < 5  # quadratic matching would take minutes
