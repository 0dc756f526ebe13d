"""A benchmark's baseline must do the same work as the code that it is compared with."""

import math

import pytest
import torch

from benchmarks import models_plain
from benchmarks.models import DECODINGS, decoding, matrix_operations
from benchmarks.models_floor import START, KneserNey
from csrr_model import search
from csrr_model.config import MODELS
from csrr_model.devices import Hardware
from csrr_model.vocabulary import END
from tests.csrr_model.tiny import WORDS, as_batch, random_conversations, tiny_network


@pytest.mark.parametrize("model", MODELS)
def test_the_padded_baseline_has_the_same_loss(model):
    network, batch = tiny_network(model).double(), as_batch(random_conversations(18))
    noise = {level: torch.randn(200, network.settings.latent) for level in network.levels}
    torch.testing.assert_close(models_plain.padded_copy(network)(batch, noise), network(batch, noise))


@pytest.mark.parametrize("how", DECODINGS, ids=str)
def test_both_sides_decode_the_same_replies_at_the_lengths_of_the_corpus(how):
    conversations = [turns for turns in random_conversations(24) if turns[-1] != [END]]
    network, batch, cpu = tiny_network("vhcr", gain=2), as_batch(conversations), Hardware(torch.device("cpu"), False)
    ours = decoding(network, search.generate, how, cpu)(batch)
    assert [len(reply) for reply in ours] == [sum(word != END for word in turns[-1]) for turns in conversations]
    assert decoding(models_plain.padded_copy(network), models_plain.generate, how, cpu)(batch) == ours


def test_products_in_place_are_counted():
    assert matrix_operations(lambda batch: torch.ones(2, 5).addmm_(torch.ones(2, 3), torch.ones(3, 5)), None) == 60


def test_kneser_ney_is_a_distribution_after_seen_and_unseen_words():
    model = KneserNey([turn for turns in random_conversations(300) for turn in turns], WORDS)
    for before in ((START, START), (START, 4), (4, 5), (END, END)):
        probabilities = [model.probability((*before, word)) for word in range(WORDS)]
        assert min(probabilities) > 0 and math.fsum(probabilities) == pytest.approx(1)
