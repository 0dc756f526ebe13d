"""The baseline of the models' benchmark: the same networks computed the usual way, on padded tensors."""

import copy
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from csrr_model.config import Decoding
from csrr_model.conversations import Conversations
from csrr_model.latents import noise_from
from csrr_model.networks import Network
from csrr_model.packing import Index, Packing, on_device, take
from csrr_model.parts import Decoder
from csrr_model.recurrent import Lookup, PackedGRU
from csrr_model.search import allowed, trimmed
from csrr_model.vocabulary import END

PADDING = -100  # the target that cross_entropy ignores


def pad(values: Tensor, packing: Packing, fill: int = 0) -> Tensor:
    """(packed positions, ...) -> (steps, sequences, ...)"""
    padded = values.new_full((len(packing.sizes), len(packing.order), *values.shape[1:]), fill)
    return padded.index_put(_places(packing, values.device), values)


def _places(packing: Packing, device: torch.device) -> tuple[Tensor, Tensor]:
    return on_device(packing.step, device), on_device(packing.sequence, device)


class PaddedGRU(PackedGRU):
    def forward(self, inputs: Sequence[Lookup], packing: Packing, start: Tensor | None = None) -> Tensor:
        summed = torch.stack([take(table, rows) for table, rows in inputs]).sum(dim=0)
        states, _ = self.gru(pad(summed, packing), None if start is None else start[None])
        return states[_places(packing, states.device)]


class PaddedDecoder(Decoder):
    def summed_nll(self, batch: Conversations, embedded: Tensor, turns: Index, condition: Tensor) -> Tensor:
        packing = batch.packed_tokens(turns)
        features = pad(self._teacher_forced(batch, embedded, packing, condition), packing)
        targets = pad(on_device(batch.tokens[packing.item], features.device), packing, PADDING)
        log_p = self.softmax.log_probabilities(features.flatten(0, 1), self.output_weight)
        return F.nll_loss(log_p, targets.flatten(), ignore_index=PADDING, reduction="sum")


def padded_copy(network: Network) -> Network:
    plain = copy.deepcopy(network)
    plain.decoder.__class__ = PaddedDecoder
    for module in plain.modules():
        if isinstance(module, PackedGRU):
            module.__class__ = PaddedGRU
    return plain


@torch.no_grad()
def generate(network: Network, batch: Conversations, decoding: Decoding, seed: int) -> list[list[int]]:
    """Greedy decoding or beam search in which every row is computed until the last reply has ended."""
    batch = batch.without_responses()
    noise = noise_from(batch.generators(seed), network.levels, network.settings.latent)
    contexts, beam, device = len(batch), decoding.beam, network.device
    carried = [part.repeat_interleave(beam, 0) for part in network.decoder.begin(network.reply_condition(batch, noise))]
    paths = torch.full((contexts * beam, 1), END, device=device)
    scores = torch.full((contexts, beam), -math.inf, device=device)
    scores[:, 0] = 0
    first_rows = on_device(np.arange(contexts) * beam, device)
    ended = torch.zeros(contexts * beam, dtype=torch.bool, device=device)
    for step in range(decoding.max_tokens):
        log_p, carried = network.decoder.step(paths[:, -1], carried)
        log_p = allowed(log_p, step)
        log_p[ended] = -math.inf
        log_p[ended, END] = 0
        scores, chosen = (scores.view(-1, 1) + log_p).view(contexts, -1).topk(beam, dim=1)
        parents, words = (first_rows[:, None] + chosen // log_p.shape[1]).flatten(), chosen.flatten() % log_p.shape[1]
        paths, carried = torch.cat([paths[parents], words[:, None]], dim=1), [part[parents] for part in carried]
        ended = words == END
        if ended[first_rows].all():
            break
    return trimmed(paths[first_rows])
