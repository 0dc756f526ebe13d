from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from benchmarks.peers.rejoinder import Rejoinder
from benchmarks.peers.trials import Exporting
from benchmarks.peers.work import Work
from benchmarks.side_by_side import table


@pytest.mark.slow
def test_a_trial_fails_unless_the_export_holds_exactly_what_was_acknowledged(tmp_path):
    with ExitStack() as stack:
        trial = Exporting(Rejoinder(tmp_path, stack), Work(responses=8, annotators=2, ratings_per_response=2))
        assert trial.check() == 8 * 2 * 3
        *question, score = trial.annotators[0].acknowledged.pop()
        trial.annotators[0].acknowledged.append((*question, score % 5 + 1))
        with pytest.raises(AssertionError, match="1 ratings were lost and 1 were never given"):
            trial.check()


def test_a_ratio_is_over_one_where_rejoinder_is_ahead_whichever_way_the_unit_runs():
    def trial(tool, rate, time):
        return SimpleNamespace(tool=SimpleNamespace(name=tool), medians=lambda: {"per second": rate, "ms": time})

    assert list(table([trial("Rejoinder", 600, 40), trial("Other", 200, 10)]))[2:] == [
        "| per second | 600 | 200 (3.00x) |",
        "| ms | 40.0 | 10.0 (0.25x) |",
    ]
