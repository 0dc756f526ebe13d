import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.studies.surface import differ, in_style_of, level, telling_habits

WRITTEN = [f"Well, I don't think Anna has box {number}." for number in range(20)]


@pytest.mark.parametrize(
    ("ways", "shown"),
    [
        (["I don't know.", "i do n't know .", "I don ’ t know .", "I don’t  know. "], "i don't know."),
        (["Yes, I'm here!", "yes , i 'm here !", "yes,i'm here!", "YES, I ' M HERE !"], "yes, i'm here!"),
        (
            ["He said “no” (twice).", "he said `` no '' ( twice ) .", 'he said " no " (twice) .'],
            'he said "no" (twice).',
        ),
        (["It's $5, or 40%…", "it 's $ 5 , or 40 % ..."], "it's $5, or 40%..."),
        (
            ["I'm gonna get a one-bedroom flat.", "i 'm gon na get a one - bedroom flat ."],
            "i'm gonna get a one-bedroom flat.",
        ),
        (["Well...yes--no--", "well ... yes -- no --", "Well… yes—no —"], "well... yes -- no --"),
        (["Fine. Thanks a lot", "fine .thanks a lot"], "fine. thanks a lot"),
    ],
)
def test_the_ways_of_writing_a_sentence_level_to_one(ways, shown):
    assert {level(text) for text in ways} == {shown}


@pytest.mark.parametrize(
    "text",
    [
        "well - maybe not",
        "run ls -la --all ../etc in ./bin",
        "pay 1,000 at 3.30",
        "fine :)",
        "**a**\n- b",
        "مرحبا بك",
        "你好。",
        "",
    ],
)
def test_levelling_leaves_dashes_paths_numbers_markup_and_other_scripts(text):
    assert level(text) == text


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["Ab", "n't", "s", "gon", "na", "7", " ", " ", "\n", *'.,!?:$%()-/"*'])).map("".join))
def test_levelling_changes_only_case_and_spaces(text):
    assert "".join(level(text).split()) == "".join(text.lower().split())


@pytest.mark.parametrize(
    ("rewrite", "habit"),
    [
        (lambda text: "w" + text[1:], "Starts in lower case"),
        (str.upper, "Is all in capitals"),
        (str.capitalize, "Writes names or “I” in lower case"),
        (lambda text: text.replace(".", " ."), "Has a space before punctuation"),
        (lambda text: text.replace("'", "’"), "Has curly apostrophes"),
        (lambda text: f" {text}", "Has leading or doubled spaces"),
    ],
)
def test_each_habit_that_tells_systems_apart_is_found(rewrite, habit):
    (found,) = telling_habits({"plain": WRITTEN, "odd": list(map(rewrite, WRITTEN))})
    assert (found.name, found.rates) == (habit, {"plain": 0, "odd": 1})


def test_a_habit_that_all_share_or_that_one_shows_now_and_then_tells_nothing():
    tokenised = [text.lower().replace(".", " .") for text in WRITTEN]
    assert not telling_habits({"a": tokenised, "b": tokenised})
    assert not telling_habits({"a": WRITTEN, "b": tokenised[:2] + WRITTEN[2:]})


def test_a_system_that_has_no_chance_to_show_a_habit_is_not_blamed():
    assert not telling_habits({"a": WRITTEN, "empty": [""] * 20, "digits": ["42"] * 20, "uncased": ["你好"] * 20})


@pytest.mark.parametrize(
    ("one", "other", "differs"),
    [((0, 1), (1, 1), True), ((0, 100), (20, 100), True), ((0, 10), (2, 10), False), ((0, 999), (99, 999), False)],
)
def test_a_difference_must_be_large_and_beyond_chance(one, other, differs):
    assert differ([True] * marked + [False] * (total - marked) for marked, total in (one, other)) == differs


def test_a_planted_text_takes_the_style_of_its_neighbours():
    assert in_style_of("I don't know.", ["yes , it 's me ."] * 3) == "i do n't know ."
    assert in_style_of("I don't know.", WRITTEN) == "I don't know."
