import math

import pytest
import torch

from csrr_model.checkup import check_up, perplexity, response_log_likelihood
from csrr_model.config import MODELS
from csrr_model.latents import noise_from
from csrr_model.vocabulary import END, MARKS, Vocabulary
from tests.csrr_model.equations import ByTheBook
from tests.csrr_model.tiny import AIDED, WORDS, as_batch, random_conversations, tiny_network

VOCABULARY = Vocabulary([*MARKS, *(f"w{number}" for number in range(2, WORDS))])


@torch.no_grad()
def test_hreds_perplexity_is_that_of_the_last_turns():
    network, conversations = tiny_network("hred", AIDED), random_conversations(10)
    book = ByTheBook("hred", network, noise=None)
    nll = sum(book.nll(turns[-1], book.reply_condition(turns[:-1])) for turns in conversations)
    expected = math.exp(nll / sum(len(turns[-1]) for turns in conversations))
    assert perplexity(network, as_batch(conversations), samples=5) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("model", MODELS[1:])
@torch.no_grad()
def test_importance_weighting_converges_on_the_likelihood_under_the_generating_process(model):
    network, copies = tiny_network(model), 4000
    for name, bias in network.named_parameters():
        if name.endswith("posterior.heads.bias"):
            bias[network.settings.latent :] += 1  # a narrow proposal would need far more samples
    batch = as_batch([[[4, 5, END], [6, END], [7, 8, END]]] * copies)
    # One generator for all the copies, so that each draws other noise.
    generators = [batch.select(batch.first_turns[:1]).generators(0)[0]] * copies
    condition = network.reply_condition(batch, noise_from(generators, network.levels, network.settings.latent))
    from_priors = -network.decoder.turn_nll(batch, network.read(batch)[0], batch.last_turns, condition)
    truth = from_priors.logsumexp(dim=0).item() - math.log(copies)

    one, four = (response_log_likelihood(network, batch, samples, generators) for samples in (1, 4))

    assert four.logsumexp(dim=0).item() - math.log(copies) == pytest.approx(truth, abs=0.03)
    assert one.mean() + 0.05 < four.mean() < truth


@pytest.mark.parametrize("model", MODELS)
def test_batch_size_and_order_do_not_change_perplexity(model, monkeypatch):
    network, conversations = tiny_network(model, AIDED), random_conversations(24)
    together = perplexity(network, as_batch(conversations), samples=2)
    monkeypatch.setattr("csrr_model.checkup.BATCH_SIZE", 5)
    assert perplexity(network, as_batch(conversations[::-1]), samples=2) == pytest.approx(together, rel=1e-5)


def test_a_dead_model_is_called_dead_in_all_three_ways():
    network = tiny_network("vhred")
    network.decoder.start.layers[0].weight.data.zero_()
    for gaussian in (network.prior, network.posterior):
        gaussian.heads.weight.data.zero_()
        gaussian.heads.bias.data.zero_()
    checkup = check_up(network, VOCABULARY, as_batch(random_conversations(20)), samples=2)
    assert checkup.wrong_context_perplexity == pytest.approx(checkup.perplexity)
    assert (checkup.kl, checkup.active_units, checkup.distinct_replies) == ({"utterance": 0}, {"utterance": 0}, 1)
    assert checkup.warnings == [
        "The model ignores its context: a wrong one changes perplexity by +0.0%.",
        "The utterance latent has collapsed: it gives the decoder 0.00 nats.",
        "The replies have collapsed: 1 distinct for 20 contexts.",
    ]


def test_a_latent_with_kl_that_the_decoder_ignores_is_still_collapsed():
    network = tiny_network("vhred", gain=2)
    network.decoder.start.layers[0].weight.data[:, network.settings.hidden :] = 0
    checkup = check_up(network, VOCABULARY, as_batch(random_conversations(20)), samples=2)
    assert checkup.kl["utterance"] > 0.5 and checkup.active_units["utterance"] == 3
    assert any("utterance latent has collapsed" in warning for warning in checkup.warnings)
