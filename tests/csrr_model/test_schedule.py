from dataclasses import replace

import pytest

from csrr_model.config import PRESETS
from csrr_model.schedule import Schedule
from csrr_model.vocabulary import END
from tests.csrr_model.tiny import as_batch

PAPER = PRESETS["paper"]


def test_the_paper_preset_ramps_the_kl_weight_over_15000_steps_at_a_constant_rate():
    schedule = Schedule(PAPER, 36_004, seed=0)
    assert [schedule.kl_weight(step) for step in (7499, 14_999, 29_999)] == [0.5, 1, 1]
    assert {schedule.learning_rate(step) for step in (0, 15_000, 29_999)} == {1e-4}


def test_a_small_corpus_shortens_the_run_and_its_ramp():
    schedule = Schedule(PAPER, 800, seed=0)
    assert (schedule.steps, schedule.kl_steps, schedule.validate_every) == (1000, 500, 250)


def test_the_rate_warms_up_holds_and_falls_to_nearly_zero():
    schedule = Schedule(replace(PAPER, steps=1000, warmup_steps=50, decay=True, learning_rate=1.0), 36_004, seed=0)
    assert [schedule.learning_rate(step) for step in (24, 200, 650, 999)] == pytest.approx([0.5, 1, 0.5, 1 / 700])


def test_each_epoch_sees_every_conversation_once_in_a_new_order():
    data, settings = as_batch([[[number], [END]] for number in range(2, 14)]), replace(PAPER, batch_size=4)
    schedule = Schedule(settings, 12, seed=0)
    seen = [int(token) for step in range(6) for token in schedule.batch(data, step, random_cuts=False).tokens[::2]]
    assert sorted(seen[:12]) == sorted(seen[12:]) == list(range(2, 14))
    assert seen[:12] != seen[12:]
    assert Schedule(settings, 12, seed=0).batch(data, 4, random_cuts=False).tokens[::2].tolist() == seen[16:20]


def test_random_cuts_end_a_conversation_at_any_turn_after_the_first():
    batch = Schedule(PAPER, 80, seed=0).batch(as_batch([[[END]] * 5] * 80), 0, random_cuts=True)
    assert set(batch.turn_counts) == {2, 3, 4, 5}
