"""The four models again, one conversation and one word at a time, from their equations.

Only weights are taken from the network under test; none of its methods is called.
"""

import torch
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import layer_norm, softplus

from csrr_model.vocabulary import END


def linear(layer, *inputs):
    return layer.weight @ torch.cat(inputs) + layer.bias


def mlp(network, depth, *inputs):
    assert len(network.layers) == depth
    x = torch.cat(inputs)
    for layer in network.layers:
        x = torch.tanh(linear(layer, x))
    return x


def gaussian(network, depth, *inputs):
    mean, raw = linear(network.heads, mlp(network.body, depth, *inputs)).chunk(2)
    return Normal(mean, (softplus(raw) + 1e-5).sqrt())


def gru(layer, x, h):
    x_r, x_z, x_n = (layer.gru.weight_ih_l0 @ x + layer.gru.bias_ih_l0).chunk(3)
    h_r, h_z, h_n = (layer.gru.weight_hh_l0 @ h + layer.gru.bias_hh_l0).chunk(3)
    r, z = torch.sigmoid(x_r + h_r), torch.sigmoid(x_z + h_z)
    return (1 - z) * torch.tanh(x_n + r * h_n) + z * h


def bigru(layer, xs):
    forwards = backwards = xs[0].new_zeros(layer.forwards.gru.hidden_size)
    for early, late in zip(xs, reversed(xs), strict=True):
        forwards, backwards = gru(layer.forwards, early, forwards), gru(layer.backwards, late, backwards)
    return torch.cat([forwards, backwards])


class ByTheBook:
    """`noise(level)` gives the next standard normal vector of that level."""

    def __init__(self, model, network, noise):
        self.model, self.net, self.settings, self.noise = model, network, network.settings, noise
        self.kl = dict.fromkeys(network.levels, 0)

    def draw(self, level, posterior, prior=None):
        if prior is not None:
            self.kl[level] += kl_divergence(posterior, prior).sum()
        return posterior.mean + posterior.stddev * self.noise(level)

    def embed(self, word):
        return self.net.decoder.embedding[word] * (self.settings.embedding**0.5 if self.settings.tie_embeddings else 1)

    def normalised(self, part, x):
        return layer_norm(x, x.shape, part.tidy[0].weight, part.tidy[0].bias) if self.settings.layer_norm else x

    def utterances(self, turns):  # (1)
        encoder = self.net.encoder
        return [self.normalised(encoder, bigru(encoder.gru, [self.embed(word) for word in turn])) for turn in turns]

    def discourse(self, v):  # (3-7); a list, empty for the models without it
        if self.model in ("hred", "vhred"):
            return []
        q = gaussian(self.net.discourse.posterior, 2, bigru(self.net.discourse.gru, v))
        return [self.draw("discourse", q, Normal(torch.zeros_like(q.mean), 1))]

    def states(self, v, z_c):  # (2)
        context = self.net.context
        h = [mlp(context.start, 1, *z_c) if z_c else v[0].new_zeros(self.settings.hidden)]
        for v_t in v:
            h.append(gru(context.gru, torch.cat([v_t, *z_c]), h[-1]))
        return [self.normalised(context, h_t) for h_t in h]

    def word_probabilities(self, features):
        decoder, common = self.net.decoder, self.settings.common_words
        logits = (
            decoder.embedding if self.settings.tie_embeddings else decoder.untied
        ) @ features + decoder.softmax.bias
        if not common:
            return logits.softmax(0)
        head = torch.cat([logits[:common], decoder.softmax.class_weight @ features]).softmax(0)
        middling, rare = logits[common : 5 * common].softmax(0), logits[5 * common :].softmax(0)
        return torch.cat([head[:common], head[common] * middling, head[common + 1] * rare])

    def nll(self, turn, *condition):  # (20)
        decoder, size = self.net.decoder, self.settings.embedding
        state, total, to_input, to_output = mlp(decoder.start, 1, *condition), 0, 0, 0
        if self.settings.feed_condition:
            to_input, to_output = linear(decoder.feed, *condition).tensor_split([size])
        for before, word in zip([END, *turn], turn, strict=False):
            state = gru(decoder.gru, self.embed(before) + to_input, state)
            features = linear(decoder.project, state) if self.settings.tie_embeddings else state
            total -= self.word_probabilities(features + to_output)[word].log()
        return total

    def training_nll(self, turns):
        """The reconstruction term. The KL terms add up in `self.kl`."""
        v = self.utterances(turns)
        z_c = self.discourse(v)
        h, last = self.states(v, z_c), len(turns) - 1
        if self.model == "csrr":
            responses = sorted(range(last, 0, -2)) if self.settings.pairs == "all" else [last]
            return sum(self.pair_nll(turns, v, h, *z_c, n) for n in responses)
        return sum(self.turn_nll(turns[t], v[t], h[t], z_c) for t in range(1, last + 1))

    def turn_nll(self, turn, v, h, z_c):
        if self.model == "hred":
            return self.nll(turn, h)
        prior = gaussian(self.net.prior, 1 if z_c else 2, h, *z_c)
        return self.nll(turn, h, self.draw("utterance", gaussian(self.net.posterior, 2, h, v, *z_c), prior), *z_c)

    def pair_nll(self, turns, v, h, z_c, n):  # (21)
        prior = gaussian(self.net.pair_prior, 1, h[n - 1], z_c)  # (8-10)
        z_p = self.draw("pair", gaussian(self.net.pair_posterior, 2, v[n - 1], v[n], h[n - 1], z_c), prior)  # (16, 17)
        total = 0
        for level, i in (("query", n - 1), ("response", n)):
            prior = gaussian(self.net.prior, 1, h[i], z_c, z_p)  # (11-13)
            z_i = self.draw(level, gaussian(self.net.posterior, 2, v[i], h[i], z_c, z_p), prior)  # (18, 19)
            total += self.nll(turns[i], h[i], z_c, z_p, z_i)
        return total

    def reply_condition(self, context):
        v = self.utterances(context)
        z_c = self.discourse(v)
        *_, h_query, h = self.states(v, z_c)
        if self.model == "hred":
            return h
        if self.model == "csrr":
            z_p = self.draw("pair", gaussian(self.net.pair_prior, 1, h_query, *z_c))
            return torch.cat([h, *z_c, z_p, self.draw("response", gaussian(self.net.prior, 1, h, *z_c, z_p))])
        return torch.cat([h, self.draw("utterance", gaussian(self.net.prior, 1 if z_c else 2, h, *z_c)), *z_c])
