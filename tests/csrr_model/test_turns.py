import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csrr_model.errors import BadFile
from csrr_model.turns import read_turns
from tests.files import quickly, texts

TURNS = ["It's late, Zoë.", 'Say "when".']
MESSAGES = [{"role": "user", "content": TURNS[0]}, {"role": "assistant", "content": TURNS[1]}]


@pytest.mark.parametrize(
    "written",
    [
        TURNS,
        "\n".join([TURNS[0], " ", TURNS[1], ""]),
        json.dumps(TURNS),
        str(TURNS),
        str(np.array(TURNS)),
        str(MESSAGES),
        str(np.array(MESSAGES)),
        f"{TURNS[0]} __eou__ {TURNS[1]} __eou__",
        f"It's late, __eou__ Zoë. __eou__ __eot__ {TURNS[1]} __eou__ __eot__",
        [{"role": "system", "content": "Be brief."}, *MESSAGES, {"role": "assistant", "tool_calls": []}],
        [{"from": "human", "value": turn} for turn in TURNS],
        [{"role": "user", "content": [{"type": "text", "text": turn}]} for turn in TURNS],
    ],
)
def test_turns_read_the_same_in_every_shape(written):
    assert read_turns(written, "here") == TURNS


@pytest.mark.parametrize("turn", ["[laughs]", '["Hello," he said, "you"]', "[1, 2]"])
def test_a_turn_in_brackets_is_not_taken_for_a_list(turn):
    assert read_turns(turn, "here") == [turn]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"a": "b"}, "expected a list of turns"),
        ([["nested"]], "a turn must be text"),
        ([{"role": "user"}], "a message has no text"),
        ('["\\u0000"]', "there is a NUL"),
    ],
)
def test_other_shapes_are_refused(written, message):
    with pytest.raises(BadFile, match=f"here: {message}"):
        read_turns(written, "here")


@quickly
@given(st.lists(texts.filter(str.strip), min_size=1, max_size=4), st.sampled_from([list, str, json.dumps]))
def test_any_list_of_turns_survives_being_printed_into_a_cell(turns, printed):
    assert read_turns(printed(turns), "here") == turns
