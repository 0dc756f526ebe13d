import math
import random
from collections import Counter

import pytest

from csrr_model.errors import Refusal
from generation import jobs
from generation.corpora import import_corpus
from generation.imports import import_responses
from generation.responses_file import ResponseSet
from generation.systems import NO_REFERENCE, floor
from tests.files import json_lines, write
from tests.generation.builders import THINGS, dialogue_corpus, stored_corpus
from tests.generation.running import errors, finished, texts, work

pytestmark = pytest.mark.django_db


def own_corpus(folder, **splits):
    records = [
        {"id": f"{split}{n}", "split": split, "turns": turns}
        for split, dialogues in splits.items()
        for n, turns in enumerate(dialogues)
    ]
    return import_corpus("own", write(folder / "own.jsonl", json_lines(records)), None)


def test_the_reference_is_the_true_next_turn_and_the_stock_phrase_never_changes():
    job = finished(floor("reference"), floor("stock"))
    assert texts(job, floor("reference")) == {d.key: d.reference for d in dialogue_corpus().splits["test"]}
    assert set(texts(job, floor("stock")).values()) == {"I don't know."}


def test_random_replies_come_from_training_and_follow_the_seed(monkeypatch):
    corpus = stored_corpus()
    drawn = texts(finished(floor("random"), corpus=corpus))
    assert set(drawn.values()) <= {turn for d in dialogue_corpus().splits["train"] for turn in d.turns[1:]}
    assert len(set(drawn.values())) > 5 and drawn != texts(finished(floor("random"), corpus=corpus, seed=1))
    monkeypatch.setattr(jobs, "_chunk_size", lambda system: 3)
    assert drawn == texts(finished(floor("random"), corpus=corpus))


def test_retrieval_agrees_with_the_cosine_worked_out_word_by_word(tmp_path):
    rng = random.Random(0)
    train, test = ([" ".join(rng.choices(THINGS, range(1, 11), k=5)) for _ in range(size)] for size in (60, 25))
    corpus = own_corpus(
        tmp_path, train=[[turn, str(n)] for n, turn in enumerate(train)], test=[["Hi.", turn, "Bye."] for turn in test]
    )

    def vector(turn):
        counts = Counter(turn.split())
        return [counts[w] * (math.log(61 / (1 + sum(w in each.split() for each in train))) + 1) for w in THINGS]

    def likeness(query, turn):
        return sum(a * b for a, b in zip(vector(query), vector(turn), strict=True)) / math.hypot(*vector(turn))

    found = texts(finished(floor("retrieval"), corpus=corpus))
    for n, query in enumerate(test):
        assert likeness(query, train[int(found[f"test{n}"])]) == pytest.approx(max(likeness(query, t) for t in train))


@pytest.mark.parametrize("kind", ["random", "retrieval"])
def test_without_a_training_split_no_context_gets_its_own_reference(kind, tmp_path):
    corpus = own_corpus(tmp_path, test=[["Tea?", "Yes."], ["Ещё?", "No."]])
    assert texts(finished(floor(kind), corpus=corpus)) == {"test0": "No.", "test1": "Yes."}


def test_a_missing_reference_is_a_failed_context_and_none_at_all_a_refusal():
    def job_with(*references):
        contexts = {f"c{n}": (["Tea?"], reference) for n, reference in enumerate(references)}
        return import_responses("x", ResponseSet(contexts, ["a"], {(key, "a"): "Hm." for key in contexts}), None)

    jobs.extend(job := job_with("Yes.", None), systems=[floor("reference")])
    work()
    assert errors(job) == {"c1": NO_REFERENCE}
    with pytest.raises(Refusal, match="needs references"):
        jobs.extend(job_with(None, None), systems=[floor("retrieval")])
