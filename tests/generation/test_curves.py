import math
from types import SimpleNamespace

from generation.curves import BOTTOM, LEFT, RIGHT, TOP, training_charts


def checkup(step, bound, **others):
    figures = {"train_loss": None, "perplexity": 7.0, "wrong_context_perplexity": math.inf, "kl": {}}
    return SimpleNamespace(step=step, bound=bound, **figures | others)


def test_points_stand_where_the_axes_say():
    loss, perplexity = training_charts([checkup(10_000, 5.0), checkup(20_000, 4.0, train_loss=4.4)])
    assert [tick.label for tick in loss.across] == ["0", "5000", "10k", "15k", "20k"]
    assert [tick.label for tick in loss.up] == ["4", "4.2", "4.4", "4.6", "4.8", "5"]
    assert loss.lines == {
        "Validation": [((LEFT + RIGHT) / 2, TOP), (RIGHT, BOTTOM)],
        "Training": [(RIGHT, loss.up[2].at)],
    }
    assert len(perplexity.lines["True context"]) == 2 and perplexity.lines["Wrong context"] == []
