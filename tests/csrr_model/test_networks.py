from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from csrr_model import softmax
from csrr_model.config import MODELS, PRESETS
from csrr_model.latents import Draws
from csrr_model.networks import NETWORKS
from csrr_model.recurrent import PackedGRU
from csrr_model.vocabulary import END, UNKNOWN
from tests.csrr_model.equations import ByTheBook
from tests.csrr_model.tiny import AIDED, PLAIN, as_batch, random_conversations, tiny_network

every_model = pytest.mark.parametrize("model", MODELS)
with_and_without_aids = pytest.mark.parametrize("settings", [PLAIN, AIDED], ids=["paper", "aids"])


def fixed_noise(network, rows=200):
    return {level: torch.randn(rows, network.settings.latent, dtype=torch.float64) for level in network.levels}


def by_the_book(model, network, noise):
    rows = {level: iter(values) for level, values in noise.items()}
    return ByTheBook(model, network, lambda level: next(rows[level]))


def total(loss):
    return loss.nll + sum(kl.sum() for kl in loss.kl.values())


def gradients(network, loss):
    return torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True)


@every_model
@with_and_without_aids
def test_the_loss_and_its_gradients_equal_the_equations(model, settings, monkeypatch):
    monkeypatch.setattr(softmax, "CHUNK", 16)
    network, conversations = tiny_network(model, settings).double(), random_conversations(18)
    noise = fixed_noise(network)
    book = by_the_book(model, network, noise)
    nll = sum(book.training_nll(turns) for turns in conversations)

    loss = network(as_batch(conversations), noise)

    assert_close(loss.nll, nll)
    assert_close({level: kl.sum() for level, kl in loss.kl.items()}, book.kl)
    assert_close(gradients(network, total(loss) / 3), gradients(network, (nll + sum(book.kl.values())) / 3))


@every_model
@with_and_without_aids
@torch.no_grad()
def test_a_reply_starts_from_the_priors_and_the_context_alone(model, settings):
    network, conversations = tiny_network(model, settings).double(), random_conversations(18)
    noise = fixed_noise(network)
    book = by_the_book(model, network, noise)
    expected = torch.stack([book.reply_condition(turns[:-1]) for turns in conversations])
    assert_close(network.reply_condition(as_batch(conversations), noise), expected)


@with_and_without_aids
def test_the_gru_that_gpus_use_gives_the_same_loss_and_gradients(settings, monkeypatch):
    network, batch = tiny_network("csrr", settings).double(), as_batch(random_conversations(18))
    noise = fixed_noise(network)
    scanned = total(network(batch, noise))
    monkeypatch.setattr(PackedGRU, "by_scan", PackedGRU.by_torch)
    stock = total(network(batch, noise))
    assert_close(scanned, stock)
    assert_close(gradients(network, scanned), gradients(network, stock))


@every_model
def test_a_training_step_reads_no_value_back_from_its_device(model):
    """Tensors on the meta device have no values, so any read that would stall a GPU raises here."""
    network = tiny_network(model, AIDED).train().to("meta")
    total(network(as_batch(random_conversations(3)))).backward()
    assert all(parameter.grad.is_meta for parameter in network.parameters())


@every_model
@with_and_without_aids
def test_mixed_precision_keeps_the_loss_and_the_direction_of_its_gradient(model, settings):
    network, batch = tiny_network(model, settings), as_batch(random_conversations(18))
    noise = fixed_noise(network)
    exact = total(network(batch, noise))
    with torch.autocast("cpu", torch.bfloat16):
        rounded = total(network(batch, noise))
    assert rounded.dtype == torch.float32 and rounded != exact
    assert_close(rounded, exact, rtol=0.005, atol=0)
    for ours, wanted in zip(gradients(network, rounded), gradients(network, exact), strict=True):
        assert (ours - wanted).norm() <= 0.1 * wanted.norm()


def decoder_inputs(network, batch):
    packing = batch.packed_tokens(batch.last_turns)
    return batch.words[network.decoder.input_rows(batch, packing)].reshape(-1, len(batch))


def test_word_drop_tosses_a_coin_for_each_word_in_training_only():
    batch, network = as_batch([[[2, END], [3] * 14]] * 400), tiny_network("vhred")
    inputs = decoder_inputs(network.train(), batch)
    assert (inputs[0] == END).all()
    dropped_at_each_step = (inputs[1:] == UNKNOWN).mean(axis=1)
    assert np.abs(dropped_at_each_step - 0.25).max() < 0.08
    assert len(np.unique(inputs, axis=1).T) > 100
    assert UNKNOWN not in decoder_inputs(network.eval(), batch)
    assert UNKNOWN not in decoder_inputs(tiny_network("vhcr").train(), batch)


def test_utterance_drop_tosses_a_coin_for_each_turn_in_training_only():
    network, v = tiny_network("vhcr"), torch.randn(2000, 10)
    dropped = (network.train().drop_utterances(v) == network.unknown_utterance).all(dim=1)
    assert dropped.float().mean() == pytest.approx(0.25, abs=0.04)
    assert torch.equal(network.eval().drop_utterances(v), v)


def test_utterance_drop_reaches_the_context_but_not_the_discourse_posterior():
    network, batch = tiny_network("vhcr"), as_batch(random_conversations(18))
    noise = fixed_noise(network)
    dropping, whole = network.train()(batch, noise), network.eval()(batch, noise)
    assert dropping.nll != whole.nll
    assert torch.equal(dropping.kl["discourse"], whole.kl["discourse"])


@pytest.mark.parametrize(("pairs", "decoded"), [("last", [3, 4, 7, 8]), ("all", [1, 2, 3, 4, 5, 6, 7, 8])])
def test_csrr_decodes_each_turn_of_its_pairs_once(pairs, decoded):
    network, batch = tiny_network("csrr", replace(PLAIN, pairs=pairs)), as_batch([[[END]] * 5, [[END]] * 4])
    turns, _ = network.condition(batch, network.read(batch)[1], Draws(), replying=False)
    assert sorted(turns) == decoded


def test_hred_at_paper_size_has_the_parameters_of_its_specification():
    def gru(inputs):
        return 3 * 1000 * (inputs + 1000 + 2)

    with torch.device("meta"):
        network = NETWORKS["hred"](PRESETS["paper"], 20_000)
    embedding, start, output = 20_000 * 500, 1001 * 1000, 1001 * 20_000
    assert sum(p.numel() for p in network.parameters()) == embedding + 3 * gru(500) + gru(2000) + start + output
