"""Greedy decoding, sampling and beam search. A row leaves the batch as soon as its reply is settled."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from csrr_model.config import Decoding
from csrr_model.conversations import Conversations
from csrr_model.latents import noise_from
from csrr_model.networks import Network
from csrr_model.parts import Decoder
from csrr_model.vocabulary import END, UNKNOWN


@torch.no_grad()
def generate(network: Network, batch: Conversations, decoding: Decoding, seed: int) -> list[list[int]]:
    """A reply in place of each conversation's last turn, which is never read."""
    batch = batch.without_responses()
    generators = batch.generators(seed)
    condition = network.reply_condition(batch, noise_from(generators, network.levels, network.settings.latent))
    if decoding.beam > 1:
        return beam_search(network.decoder, condition, decoding)
    return word_by_word(network.decoder, condition, decoding, generators)


def allowed(log_p: Tensor, step: int) -> Tensor:
    """A reply is never empty and never holds the unknown-word mark."""
    log_p[:, UNKNOWN] = -math.inf
    if step == 0:
        log_p[:, END] = -math.inf
    return log_p


def trimmed(replies: Tensor) -> list[list[int]]:
    return [[word for word in reply if word != END] for reply in replies.tolist()]


def word_by_word(
    decoder: Decoder, condition: Tensor, decoding: Decoding, generators: Sequence[np.random.Generator]
) -> list[list[int]]:
    device = condition.device
    replies = torch.full((len(condition), decoding.max_tokens), END, device=device)
    luck = torch.from_numpy(np.stack([rng.random(decoding.max_tokens, np.float32) for rng in generators])).to(device)
    rows, words, carried = torch.arange(len(condition), device=device), replies[:, 0].clone(), decoder.begin(condition)
    for step in range(decoding.max_tokens):
        log_p, carried = decoder.step(words, carried)
        log_p = allowed(log_p, step)
        words = sample(log_p, luck[rows, step], decoding) if decoding.temperature else log_p.argmax(dim=1)
        replies[rows, step] = words
        going = (words != END).nonzero()[:, 0]
        if len(going) == 0:
            break
        rows, words, carried = rows[going], words[going], [tensor[going] for tensor in carried]
    return trimmed(replies)


def sample(log_p: Tensor, luck: Tensor, decoding: Decoding) -> Tensor:
    """Inverts each row's distribution at its own uniform number, so that no row's word depends on another row."""
    # Beyond these limits the division overflows, and the distribution no longer changes.
    p = (log_p / min(max(decoding.temperature, 1e-6), 1e6)).softmax(dim=1)
    if decoding.top_p < 1:
        ranked = p.sort(dim=1, descending=True).values
        last_kept = (ranked.cumsum(dim=1)[:, :-1] < decoding.top_p).sum(dim=1, keepdim=True)
        p = p * (p >= ranked.gather(1, last_kept))
    cumulative = p.cumsum(dim=1)
    return (cumulative < (1 - luck[:, None]) * cumulative[:, -1:]).sum(dim=1)


def beam_search(decoder: Decoder, condition: Tensor, decoding: Decoding) -> list[list[int]]:
    """The reply of highest total log probability that a beam of this width finds."""
    device = condition.device
    best = torch.full((len(condition), decoding.max_tokens), END, device=device)
    best_scores = torch.full((len(condition),), -math.inf, device=device)
    rows, carried = torch.arange(len(condition), device=device), decoder.begin(condition)
    # Each context starts with one hypothesis. `paths` is (contexts, hypotheses, words so far, the start mark included).
    scores, paths = torch.zeros(len(rows), 1, device=device), best[:, None, :1].clone()
    for step in range(decoding.max_tokens):
        log_p, carried = decoder.step(paths[:, :, -1].flatten(), carried)
        log_p, width = allowed(log_p, step), scores.shape[1]

        ended, which = (scores + log_p[:, END].view_as(scores)).max(dim=1)
        better = ended > best_scores[rows]
        best[rows[better], :step] = paths[better, which[better], 1:]
        best_scores[rows[better]] = ended[better].to(best_scores.dtype)

        log_p[:, END] = -math.inf
        word_scores, words = log_p.topk(min(decoding.beam, log_p.shape[1]), dim=1)
        candidates = (scores.view(-1, 1) + word_scores).view(len(rows), -1)
        scores, chosen = candidates.topk(min(decoding.beam, candidates.shape[1]), dim=1)
        # Scores only fall, so a context is settled once its best finished reply beats every live hypothesis.
        going = (scores[:, 0] > best_scores[rows]).nonzero()[:, 0]
        if len(going) == 0:
            return trimmed(best)
        parents = chosen[going] // words.shape[1] + going[:, None] * width
        new_words = words.view(len(rows), -1).gather(1, chosen)[going]
        paths = torch.cat([paths.flatten(0, 1)[parents], new_words[:, :, None]], dim=2)
        rows, scores, carried = rows[going], scores[going], [tensor[parents.flatten()] for tensor in carried]
    best[rows] = paths[:, 0, 1:]
    return trimmed(best)
