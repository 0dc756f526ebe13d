import random
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.annotator import check_export, raters_for

CONTEXTS, K, CLIENTS, SLEEPERS = 40, 3, 20, 4
LEASE = 0.05  # seconds: less than most screens take here, so seats are fought over


def submit_twice_at_once(rater, twin):
    """The twin has the same seed, so it draws the same scores."""
    twin.form = rater.form
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(twin.rate)
        rater.rate()
        second.result()


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["together", "single"])
def test_twenty_racing_clients_who_post_everything_twice_leave_exactly_k_ratings(site, layout):
    options = ["--annotators", CLIENTS, "--ratings-per-response", K, "--layout", layout]
    links = site.json("create_study", "race", "--responses", site.responses_file(CONTEXTS), *options)["links"]
    site.python(f"import datetime; Study.objects.update(lease=datetime.timedelta(seconds={LEASE}))")
    site.serve("--no-worker")
    pairs = list(zip(raters_for(links), raters_for(links), strict=True))
    together = threading.Barrier(CLIENTS - SLEEPERS)

    def work(pair):
        rater, dawdle = pair[0], random.Random(pair[0].name)
        together.wait()
        rater.open()
        while rater.ending not in ("done", "full"):
            time.sleep(dawdle.choice([0, 0, 2 * LEASE]))
            submit_twice_at_once(*pair) if rater.form else rater.open()

    for sleeper, _ in pairs[:SLEEPERS]:
        sleeper.open()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(work, pairs[SLEEPERS:]))
        list(pool.map(lambda pair: submit_twice_at_once(*pair), pairs[:SLEEPERS]))

    rows, raters = site.ratings("race"), defaultdict(list)
    check_export([rating for rater, _ in pairs for rating in rater.acknowledged], rows)
    for row in rows:
        if row["counted"]:
            raters[row["context_id"], row["system"], row["criterion"]].append(row["annotator"])
    assert [(len(names), len(set(names))) for names in raters.values()] == [(K, K)] * CONTEXTS * 2 * 3
    assert {row["annotator"] for row in rows if not row["counted"]} >= {rater.name for rater, _ in pairs[:SLEEPERS]}
