import pandas as pd
import pytest

from tests.evaluation.stats.samples import analysis_of, drawn


def position(row):
    return (int(row[0][1:]) + int(row[2][1:]) + "ABC".index(row[1])) % 3 + 1


def test_z_scores_equal_those_from_pandas():
    rows = drawn({"A": 3.6, "B": 3.0}, share=0.6)
    frame = pd.DataFrame(rows, columns=["context", "system", "annotator", "criterion", "score"])
    frame["z"] = frame.groupby("annotator").score.transform(lambda scores: (scores - scores.mean()) / scores.std())
    expected = frame.groupby(["system", "context"]).z.mean().groupby("system").mean().to_dict()
    assert {mean.system: mean.mean for mean in analysis_of(rows).z_scores} == pytest.approx(expected)


@pytest.mark.parametrize("bonus", [0, 0.5])
def test_a_bonus_for_standing_first_is_found_and_none_is_made_up(bonus):
    rows = [(*row[:4], row[4] + bonus * (position(row) == 1)) for row in drawn({"A": 4, "B": 3, "C": 2}, contexts=60)]
    (effect,) = analysis_of(rows, position=position).position_effects
    assert effect.low < bonus < effect.high
    assert (effect.p_holm < 0.05) == bool(bonus)


def test_without_positions_there_is_no_check():
    assert analysis_of(drawn({"A": 4, "B": 3})).position_effects == []
