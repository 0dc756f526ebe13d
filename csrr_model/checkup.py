"""Perplexity, and the signs of life that a good perplexity can hide."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from csrr_model.config import Decoding
from csrr_model.conversations import Conversations
from csrr_model.latents import DISCOURSE, Draws, noise_from
from csrr_model.manifest import Checkup
from csrr_model.networks import Network
from csrr_model.reporting import tracked
from csrr_model.search import generate
from csrr_model.vocabulary import Vocabulary

BATCH_SIZE = 128
REPLIES = 100
SAMPLES_SHOWN = 5
ACTIVE_VARIANCE = 0.01

# Below these, a checkup warns.
MIN_CONTEXT_EFFECT = 1.02
MIN_INFORMATION = 0.05
MIN_DISTINCT_SHARE = 0.1


@torch.no_grad()
def response_log_likelihood(
    network: Network, batch: Conversations, samples: int, generators: Sequence[np.random.Generator]
) -> Tensor:
    """log p(last turn | context) under the process that generates: exact for HRED, else an importance-weighted bound.

    z^c is drawn from its posterior over the context, as in generation, so it takes no weight. The other posteriors,
    which read the response, serve as proposals.
    """
    embedded, v = network.read(batch)
    log_weights = []
    for _ in range(samples if network.levels else 1):
        draw = Draws(noise_from(generators, network.levels, network.settings.latent))
        turns, condition = network.condition(batch, v, draw, replying=True)
        proposals = sum(latent.log_weight() for level, latent in draw.latents.items() if level != DISCOURSE)
        log_weights.append(proposals - network.decoder.turn_nll(batch, embedded, turns, condition))
    return torch.stack(log_weights).logsumexp(dim=0) - math.log(len(log_weights))


def perplexity(network: Network, data: Conversations, samples: int, seed: int = 0, progress: bool = False) -> float:
    """A token of the last turns, end marks and unknown words included."""
    batches = tracked(data.batches(BATCH_SIZE), "Perplexity", progress)
    total = sum(float(response_log_likelihood(network, b, samples, b.generators(seed)).sum()) for b in batches)
    return math.exp(min(-total / data.turn_lengths[data.last_turns].sum(), 700))  # 700: short of overflow


class LatentUse:
    """Sums over validation batches: the bound, and what each latent level holds."""

    def __init__(self) -> None:
        self.nll, self.tokens = 0.0, 0
        self.kl: defaultdict[str, list[Tensor]] = defaultdict(list)
        self.shifts: defaultdict[str, list[Tensor]] = defaultdict(list)
        self.lost: defaultdict[str, float] = defaultdict(float)

    @torch.no_grad()
    def add(self, network: Network, batch: Conversations, generator: torch.Generator) -> None:
        embedded, v = network.read(batch)

        def reconstruct(draw: Draws) -> tuple[float, int]:
            turns, condition = network.condition(batch, v, draw, replying=False)
            nll = network.decoder.summed_nll(batch, embedded, turns, condition)
            return float(nll), int(batch.turn_lengths[turns].sum())

        noise = {level: torch.randn(len(v), network.settings.latent, generator=generator) for level in network.levels}
        nll, tokens = reconstruct(draw := Draws(noise))
        self.nll, self.tokens = self.nll + nll, self.tokens + tokens
        for level, latent in draw.latents.items():
            self.kl[level].append(latent.kl())
            self.shifts[level].append(latent.shift())
            self.lost[level] += reconstruct(Draws(noise, from_prior={level}))[0] - nll


def check_up(
    network: Network, vocabulary: Vocabulary, data: Conversations, samples: int, seed: int = 0, progress: bool = False
) -> Checkup:
    use, generator = LatentUse(), torch.Generator().manual_seed(seed)
    for batch in tracked(data.batches(BATCH_SIZE), "Bound and latents", progress):
        use.add(network, batch, generator)
    kl = {level: torch.cat(parts) for level, parts in use.kl.items()}
    spread = {level: torch.cat(parts).var(dim=0, correction=0) for level, parts in use.shifts.items()}
    information = {level: lost / len(kl[level]) for level, lost in use.lost.items()}
    true, wrong = (perplexity(network, d, samples, seed, progress) for d in (data, data.with_wrong_contexts()))
    asked = data.select(np.arange(min(REPLIES, len(data))))
    replies = [vocabulary.text(reply) for reply in generate(network, asked, Decoding(), seed)]
    queries = [vocabulary.text(asked.turn(turn - 1)) for turn in asked.last_turns[:SAMPLES_SHOWN]]
    return Checkup(
        dialogues=len(data),
        perplexity=true,
        wrong_context_perplexity=wrong,
        importance_samples=samples if network.levels else 0,
        bound=(use.nll + sum(float(values.sum()) for values in kl.values())) / use.tokens,
        kl={level: float(values.mean()) for level, values in kl.items()},
        active_units={level: int((variance > ACTIVE_VARIANCE).sum()) for level, variance in spread.items()},
        information=information,
        replies=len(replies),
        distinct_replies=len(set(replies)),
        samples=[{"context": query, "response": reply} for query, reply in zip(queries, replies, strict=False)],
        warnings=collapse_warnings(wrong / true, information, replies),
    )


def collapse_warnings(context_effect: float, information: dict[str, float], replies: Sequence[str]) -> list[str]:
    warnings = []
    if len(replies) > 1 and context_effect < MIN_CONTEXT_EFFECT:
        warnings.append(f"The model ignores its context: a wrong one changes perplexity by {context_effect - 1:+.1%}.")
    for level, nats in information.items():
        if nats < MIN_INFORMATION:
            warnings.append(f"The {level} latent has collapsed: it gives the decoder {nats:.2f} nats.")
    if len(replies) > 1 and len(set(replies)) <= max(1, MIN_DISTINCT_SHARE * len(replies)):
        warnings.append(f"The replies have collapsed: {len(set(replies))} distinct for {len(replies)} contexts.")
    return warnings
