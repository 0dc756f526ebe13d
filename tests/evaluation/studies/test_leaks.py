import pytest

from evaluation.studies.leaks import find_leaks, named_in_wording

PLAIN = [f"the trunk of car {number} is unknown to me." for number in range(40)]


@pytest.mark.parametrize(
    ("what", "text"),
    [
        *(("Unknown-word marks", f"the {mark} is red.") for mark in ("<unk>", "_UNK", "[UNK]", "<oov>", "\ufffd")),
        *(("A model naming itself", text) for text in ("As an AI, no.", "I'm Claude.", "I am ChatGPT.", "Vhred here.")),
        *(("Markup or special tokens", text) for text in ("**Yes**.", "- a.", "ok.</s>", "<|end|>", "Assistant: hi.")),
    ],
)
def test_a_single_plain_mark_is_reported_with_its_system_and_the_text(what, text):
    (leak,) = find_leaks({"people": PLAIN, "VHRED": [*PLAIN[:24], text]})
    assert (leak.what, leak.systems, leak.example) == (what, {"people": "0%", "VHRED": "4%"}, text)


@pytest.mark.parametrize(
    ("what", "rewrite"),
    [
        ("Line breaks", lambda text: text.replace(" is ", "\nis ")),
        ("Emoji", lambda text: f"🙂 {text}"),
        ("No closing punctuation", lambda text: text[:-1]),
        ("The same response again and again", lambda text: "i do not know what you mean by that."),
    ],
)
def test_a_style_is_reported_only_when_it_is_one_systems(what, rewrite):
    odd = list(map(rewrite, PLAIN))
    (leak,) = find_leaks({"a": PLAIN, "b": odd})
    assert (leak.what, leak.systems["b"]) == (what, "100%")
    assert not find_leaks({"a": odd, "b": odd})
    assert not find_leaks({"a": PLAIN, "b": odd[:1] + PLAIN[1:]})


def test_length_and_empty_responses_are_reported():
    (leak,) = find_leaks({"a": PLAIN, "b": [f"{text} {text}" for text in PLAIN]})
    assert (leak.what, leak.systems) == ("Length (median)", {"a": "9 words", "b": "18 words"})
    found = {leak.what: leak.systems for leak in find_leaks({"a": PLAIN, "b": PLAIN[:24] + [" "] * 16})}
    assert found["Empty responses"] == {"a": "0%", "b": "40%"}


def test_a_rare_mark_is_not_rounded_away_and_its_example_holds_it():
    long = "so " * 100 + "<unk> " + "on " * 100
    (leak,) = find_leaks({"a": PLAIN * 10, "b": [*PLAIN * 10, long]})
    assert leak.systems["b"] == "<1%"
    assert "so <unk> on" in leak.example and len(leak.example) < 100


def test_one_system_has_nothing_to_be_told_from():
    assert not find_leaks({"a": ["<unk>"]})


def test_a_system_named_in_the_researchers_wording_is_reported():
    wording = {"guidelines": "We compare CSRR with a baseline.", "consent": "csrr is ours. You threw it."}
    (leak,) = named_in_wording(["CSRR", "hre", "a"], wording)
    assert leak.systems == {"CSRR": "in the guidelines and consent"}
    assert not named_in_wording(["HRED"], wording)
