from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from csrr_model.config import MODELS, Decoding
from csrr_model.search import generate, sample
from csrr_model.vocabulary import END, UNKNOWN
from tests.csrr_model.equations import ByTheBook
from tests.csrr_model.tiny import AIDED, PLAIN, as_batch, random_conversations, tiny_network

DECODINGS = [Decoding(max_tokens=8), Decoding(beam=5, max_tokens=8), Decoding(temperature=0.8, top_p=0.9, max_tokens=8)]
every_decoding = pytest.mark.parametrize("decoding", DECODINGS, ids=str)


def replies(network, conversations, decoding, size=1000, seed=0):
    return [ids for batch in as_batch(conversations).batches(size) for ids in generate(network, batch, decoding, seed)]


def lively_network(model):
    """Its replies differ by context, and end at different steps."""
    network = tiny_network(model, replace(AIDED, tie_embeddings=False), gain=2.5)
    network.decoder.softmax.bias.data[END] += 4
    return network


@pytest.mark.parametrize("model", MODELS)
@every_decoding
def test_batch_size_and_order_change_no_reply(model, decoding):
    network, conversations = lively_network(model), random_conversations(24)
    together = replies(network, conversations, decoding)
    assert len(set(map(tuple, together))) > 5 and len(set(map(len, together))) > 1
    assert replies(network, conversations, decoding, size=1) == together
    assert replies(network, conversations[::-1], decoding, size=17)[::-1] == together


@every_decoding
def test_in_bf16_batch_size_changes_at_most_five_replies_in_a_hundred(decoding):
    network, conversations = lively_network("csrr"), random_conversations(100)
    with torch.autocast("cpu", torch.bfloat16):
        together, apart = replies(network, conversations, decoding), replies(network, conversations, decoding, size=17)
    assert sum(a == b for a, b in zip(together, apart, strict=True)) >= 95


@pytest.mark.parametrize("model", MODELS)
def test_generation_cannot_see_the_response(model):
    network, conversations = lively_network(model), random_conversations(24)
    other_responses = [[*turns[:-1], [9, 8, 7, END]] for turns in conversations]
    assert replies(network, conversations, Decoding()) == replies(network, other_responses, Decoding())


def test_the_seed_changes_a_latent_models_greedy_replies_but_not_hreds():
    conversations = random_conversations(24)
    for model, same in (("hred", True), ("csrr", False)):
        first, second = (replies(lively_network(model), conversations, Decoding(), seed=seed) for seed in (1, 2))
        assert (first == second) == same


@torch.no_grad()
def test_a_wide_beam_finds_the_best_sequence_where_greedy_does_not():
    network, conversations = tiny_network("hred", PLAIN, words=5, gain=3), random_conversations(18, words=5)
    book = ByTheBook("hred", network, noise=None)
    ended = [[*words, END] for length in (1, 2) for words in product((2, 3, 4), repeat=length)]
    possible = ended + [list(words) for words in product((2, 3, 4), repeat=3)]
    conditions = [book.reply_condition(turns[:-1]) for turns in conversations]
    best = [[w for w in min(possible, key=lambda turn: book.nll(turn, h)) if w != END] for h in conditions]
    assert replies(network, conversations, Decoding(beam=27, max_tokens=3)) == best
    assert replies(network, conversations, Decoding(max_tokens=3)) != best


@pytest.mark.parametrize("settings", [PLAIN, AIDED], ids=["paper", "aids"])
@torch.no_grad()
def test_decoding_word_by_word_gives_the_probabilities_that_training_scores(settings):
    network, turn = tiny_network("hred", settings), [2, 7, 25, END]
    condition = torch.randn(1, settings.hidden)
    carried, total = network.decoder.begin(condition), 0
    for before, word in zip([END, *turn], turn, strict=False):
        log_p, carried = network.decoder.step(torch.tensor([before]), carried)
        assert log_p.exp().sum() == pytest.approx(1)
        total -= log_p[0, word]
    torch.testing.assert_close(total, ByTheBook("hred", network, noise=None).nll(turn, condition[0]))


@every_decoding
def test_a_reply_is_never_empty_and_never_holds_the_unknown_mark(decoding):
    network = tiny_network("hred")
    network.decoder.softmax.bias.data[[UNKNOWN, END]] = torch.tensor([30.0, 20.0])
    found = replies(network, random_conversations(10), decoding)
    assert all(len(reply) == 1 and reply[0] not in (UNKNOWN, END) for reply in found)


@every_decoding
def test_a_reply_that_never_ends_stops_at_the_limit(decoding):
    network = tiny_network("hred")
    network.decoder.softmax.bias.data[END] = -100
    assert {len(reply) for reply in replies(network, random_conversations(10), decoding)} == {8}


@pytest.mark.parametrize(
    ("temperature", "top_p", "shares"),
    [
        (1, 1, [0, 0.2, 0.5, 0.3]),
        (0.5, 1, [0, 4 / 38, 25 / 38, 9 / 38]),
        (1, 0.7, [0, 0, 5 / 8, 3 / 8]),
        (1, 0.01, [0, 0, 1, 0]),
        (1e-300, 1, [0, 0, 1, 0]),
        (1e300, 1, [0, 1 / 3, 1 / 3, 1 / 3]),
    ],
)
def test_sampling_follows_temperature_and_top_p(temperature, top_p, shares):
    log_p, luck = torch.tensor([0, 0.2, 0.5, 0.3]).log().expand(1000, 4), torch.arange(1000) / 1000
    counts = Counter(sample(log_p, luck, Decoding(temperature=temperature, top_p=top_p)).tolist())
    assert [counts[word] / 1000 for word in range(4)] == pytest.approx(shares, abs=0.002)
    assert set(counts) == set(np.flatnonzero(shares))
