import math

import pytest

from csrr_model.config import Decoding, choose_settings
from csrr_model.errors import Refusal


def test_overrides_may_be_text_or_values():
    settings = choose_settings("small", {"hidden": "64", "learning_rate": "1e-3", "layer_norm": "False", "steps": 5})
    assert (settings.hidden, settings.learning_rate, settings.layer_norm, settings.steps) == (64, 0.001, False, 5)


def test_the_paper_preset_anneals_for_longer_on_ubuntu():
    assert choose_settings("paper", corpus_format="cornell").kl_steps == 15_000
    assert choose_settings("paper", corpus_format="ubuntu-v2").kl_steps == 250_000
    assert choose_settings("paper", {"kl_steps": 9}, corpus_format="ubuntu-v2").kl_steps == 9


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"hiden": 3}, "no setting 'hiden'"),
        ({"hidden": "3.5"}, "hidden must be a whole number"),
        ({"hidden": 0}, "hidden must be above 0"),
        ({"learning_rate": "nan"}, "learning_rate must be above 0"),
        ({"dropout": 1}, "below 1"),
        ({"layer_norm": "maybe"}, "true or false"),
        ({"pairs": "first"}, "one of last, random, all"),
        ({"max_turns": 1}, "2 or more"),
    ],
)
def test_a_bad_setting_is_named(overrides, message):
    with pytest.raises(Refusal, match=message):
        choose_settings("small", overrides)


@pytest.mark.parametrize(
    "options",
    [
        {"beam": 0},
        {"beam": 101},
        {"temperature": -1},
        {"temperature": math.nan},
        {"temperature": 1, "top_p": 0},
        {"max_tokens": 0},
        {"beam": 2, "temperature": 1},
        {"top_p": 0.9},
    ],
)
def test_decoding_refuses_what_it_would_otherwise_ignore_or_crash_on(options):
    with pytest.raises(Refusal):
        Decoding(**options)
