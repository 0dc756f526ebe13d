import random

import numpy as np
import pytest
import sacrebleu
from scipy import stats

from csrr_model.text import TOKENIZER, tokenize
from generation.metrics.catalog import EMBEDDING, NO_REFERENCE, NO_VECTORS
from generation.metrics.intervals import bootstrap_interval
from generation.metrics.table import Answers, score_systems
from generation.metrics.vectors import Vectors, read_vectors
from generation.responses_file import read_responses

PLANE = Vectors(
    "plane", {word: np.array(xy) for word, xy in zip("abcd", [(1, 0), (0, 2), (3, 4), (-4, 3)], strict=True)}
)


def score(references, *replies, vectors=PLANE, **options):
    systems = [Answers(f"s{number}", dict(enumerate(texts))) for number, texts in enumerate(replies)]
    return score_systems(dict(enumerate(references)), systems, lambda words: vectors, **options)


def values(references, replies, **options):
    return score(references, replies, **options)["rows"][0]["values"]


def noisy_copies(count, seed=0):
    """References, and replies that share most of their words."""
    draw, words = random.Random(seed), ["a", "b", "c", "d", "don't", "Café,", "tea", "now?"]
    references = [draw.choices(words, k=draw.randint(1, 12)) for _ in range(count)]
    replies = [[word for word in reference if draw.random() < 0.8] for reference in references]
    return list(map(" ".join, references)), list(map(" ".join, replies))


def tokenised(texts):
    return [" ".join(tokenize(text)) for text in texts]


@pytest.mark.parametrize(
    ("reference", "reply", "standard", "vhcr_greedy"),
    [
        ("a b", "c", (0.9839, 0.9839, 0.75), 0.70),
        ("c", "a b", (0.9839, 0.9839, 0.75), 0.80),
        ("a b", "c d", (0.8222, 0.3162, 0.70), 0.70),
        ("a", "d", (-0.8, -0.8, -0.8), -0.8),
        ("a b", "zz", (0, 0, 0), None),
        ("A zz B", "zz C", (0.9839, 0.9839, 0.75), 0.70),
        ("a a b", "c", (0.9899, 0.9839, 0.7333), 0.6667),
    ],
)
def test_embedding_metrics_give_their_worked_values(reference, reply, standard, vhcr_greedy):
    found = values([reference], [reply])
    assert [found[metric]["value"] for metric in EMBEDDING] == pytest.approx(standard, abs=5e-5)
    assert values([reference], [reply], variant="vhcr")["greedy"]["value"] == pytest.approx(vhcr_greedy, abs=5e-5)


def test_a_tie_in_extrema_goes_to_the_positive():
    line = Vectors("line", {"up": np.array([1]), "down": np.array([-1])})
    assert values(["up"], ["down up"], vectors=line)["extrema"]["value"] == 1


def test_a_reference_without_a_known_word_drops_its_pair_and_says_so():
    average = values(["zz", "a", "a"], ["a", "d", ""])["average"]
    assert (average["value"], average["n"]) == (pytest.approx(-0.4), 2)
    assert average["note"] == "Left out 1 of 3 pairs whose reference has no known word."


def test_diversity_gives_its_worked_values():
    found = values([None] * 3, ["i do not know", "I do", "no"], vocabulary_size=10)
    expected = {"dist-1": 5 / 7, "dist-2": 3 / 4, "ead": 0.9584, "length": 7 / 3}
    assert {metric: found[metric]["value"] for metric in expected} == pytest.approx(expected, abs=5e-5)


def test_a_tokenised_and_a_detokenised_system_score_the_same():
    first, second, *_ = score(["I don't have a cat."], ["I don't know, a dog?"], ["i do n't know , a dog ?"])["rows"]
    assert first["values"] == second["values"]


def test_bleu_and_chrf_equal_sacrebleu_for_the_system_and_for_each_response():
    references, replies = noisy_copies(60)
    system = Answers("s", dict(enumerate(replies)))
    found = score_systems(dict(enumerate(references)), [system], lambda words: None)["rows"][0]["values"]
    references, replies = tokenised(references), tokenised(replies)
    assert found["bleu"]["value"] == pytest.approx(sacrebleu.corpus_bleu(replies, [references], tokenize="none").score)
    assert found["chrf"]["value"] == pytest.approx(sacrebleu.corpus_chrf(replies, [references]).score)
    for item, reply, reference in zip(system.items.values(), replies, references, strict=True):
        assert item["bleu"] == pytest.approx(sacrebleu.sentence_bleu(reply, [reference], tokenize="none").score)
        assert item["chrf"] == pytest.approx(sacrebleu.sentence_chrf(reply, [reference]).score)


def test_intervals_agree_with_scipy_and_sacrebleu():
    references, replies = noisy_copies(400)
    found = values(references, replies)
    references, replies = tokenised(references), tokenised(replies)
    interval = stats.ttest_1samp([len(reply.split()) for reply in replies], 0).confidence_interval()
    assert (found["length"]["low"], found["length"]["high"]) == pytest.approx(interval)
    theirs = sacrebleu.BLEU(tokenize="none").corpus_score(replies, [references], n_bootstrap=1_000)
    assert (found["bleu"]["high"] - found["bleu"]["low"]) / 2 == pytest.approx(theirs._ci, rel=0.15)


def test_the_interval_of_ten_values_is_students():
    lengths = [1, 1, 2, 3, 5, 8, 13, 2, 2, 4]
    found = values([None] * 10, ["a " * length for length in lengths])["length"]
    assert (found["low"], found["high"]) == pytest.approx(stats.ttest_1samp(lengths, 0).confidence_interval(), abs=1e-3)


@pytest.mark.slow
def test_the_bootstrap_covers_the_truth_about_95_times_in_100():
    draw, covered = np.random.default_rng(1), 0
    for _ in range(400):
        totals = draw.integers(1, 20, 600)
        counts = np.column_stack([draw.binomial(totals, draw.beta(3, 7, 600)), totals])
        low, high = bootstrap_interval(counts, lambda sums: sums[0] / sums[1])
        covered += low <= 0.3 <= high
    assert 0.92 <= covered / 400 <= 0.98


def test_no_interval_is_given_where_it_would_mislead():
    assert {value["low"] for value in values(*noisy_copies(9)).values()} == {None}
    found = values(["a b c d"] * 20, ["d c b a"] * 20)
    assert [metric for metric, value in found.items() if value["low"] is None] == ["dist-1", "dist-2", "ead", "bleu"]


def test_each_signature_names_what_its_value_depends_on():
    found = values(["a"], ["b"], variant="vhcr", vocabulary_size=10)
    common = f"n:1|tok:{TOKENIZER}|case:lower"
    assert found["greedy"]["signature"] == f"greedy|{common}|vectors:plane|variant:vhcr"
    assert found["ead"]["signature"] == f"ead|{common}|V:10"
    assert found["bleu"]["signature"] == f"bleu|{common}|order:4|smooth:exp|sacrebleu:{sacrebleu.__version__}"


def test_a_metric_that_cannot_be_computed_has_a_reason_and_no_number():
    for value, reason in [
        (values(["a"], ["b"], vectors=None)["average"], NO_VECTORS),
        (values([None], ["b"])["bleu"], NO_REFERENCE),
        (values(["a"], ["b"])["dist-2"], "The responses are too short."),
    ]:
        assert (value["value"], value["note"]) == (None, reason)


def test_a_system_that_is_the_reference_gets_no_metric_against_itself():
    human, other, *_ = score(["a b", "c"], ["A  b", "c"], ["a b", "d"])["rows"]
    assert (human["role"], other["role"]) == ("reference", "system")
    assert [key for key, value in human["values"].items() if value["value"] is None] == [*EMBEDDING, "bleu", "chrf"]


def test_systems_are_compared_on_the_contexts_that_all_have_answered():
    table = score(["a", "a", "a"], ["b", "c", "c"], ["b", "c"])
    assert (table["contexts"], table["left_out"]) == (2, 1)
    assert table["rows"][0]["values"] == table["rows"][1]["values"]


def test_the_random_floor_never_gives_a_context_its_own_reference():
    _, constant, other = score(["a", "b"], ["c", "c"])["rows"]
    assert (constant["role"], other["role"], other["values"]["average"]["value"]) == ("floor", "floor", 0)


def test_published_responses_score_as_a_plain_computation_does(real_data):
    found = read_responses(real_data / "responses" / "gupta-dailydialog.csv")
    references = [reference for _, reference in found.contexts.values()]
    replies = [found.responses[key, "hredf"] for key in found.contexts]
    vectors = read_vectors(real_data / "word2vec-subset.bin", tokenize(" ".join(references + replies)))
    assert "(11719x300," in vectors.name

    def cosine(u, v):
        return u @ v / np.linalg.norm(u) / np.linalg.norm(v)

    def plainly(*pair):
        if not pair[1]:
            return 0, 0, 0
        extrema = [np.array([max(column, key=lambda x: (abs(x), x)) for column in np.transpose(one)]) for one in pair]
        greedy = [np.mean([max(cosine(u, v) for v in to) for u in of]) for of, to in (pair, pair[::-1])]
        return cosine(*map(sum, pair)), cosine(*extrema), np.mean(greedy)

    known = [[vectors.words[word] for word in tokenize(text) if word in vectors.words] for text in references + replies]
    expected = np.mean([plainly(*pair) for pair in zip(known[:100], known[100:], strict=True) if pair[0]], axis=0)
    scored = values(references, replies, vectors=vectors)
    assert [scored[metric]["value"] for metric in EMBEDDING] == pytest.approx(expected, abs=1e-5)
