"""HRED, VHRED, VHCR and CSRR. They differ only in how they build the decoder's condition.

Names follow Shen, Feng and Zhan (2019), whose equation numbers the comments give. For each turn, v is its utterance
vector and h the context state that has read the turns before it.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from csrr_model.config import Settings
from csrr_model.conversations import Conversations
from csrr_model.latents import DISCOURSE, Draws, Gaussian, GaussianNetwork
from csrr_model.packing import Index, on_device, take
from csrr_model.parts import ContextEncoder, Decoder, UtteranceEncoder
from csrr_model.recurrent import BiGRU


class Loss(NamedTuple):
    nll: Tensor  # summed over the target tokens
    kl: dict[str, Tensor]  # by level, one value a latent
    tokens: int


class Network(nn.Module):
    levels: tuple[str, ...] = ()

    def __init__(self, settings: Settings, words: int, latents: int = 0, word_drop: float = 0.0) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = UtteranceEncoder(settings)
        self.context = ContextEncoder(settings, settings.latent if DISCOURSE in self.levels else 0)
        self.decoder = Decoder(settings, words, settings.hidden + latents * settings.latent, word_drop)

    @property
    def device(self) -> torch.device:
        return self.decoder.embedding.device

    def condition(self, batch: Conversations, v: Tensor, draw: Draws, replying: bool) -> tuple[Index, Tensor]:
        """The turns to decode, and a condition for each.

        `replying` is the process that generates: only last turns are decoded, and z^c does not read them.
        """
        raise NotImplementedError

    def read(self, batch: Conversations, responses: bool = True) -> tuple[Tensor, Tensor]:
        """The embeddings of `batch.words`, and v. Only a posterior has any use for a response's v."""
        embedded = self.decoder.embed(on_device(batch.words, self.device))
        turns = np.arange(len(batch.turn_lengths)) if responses and self.levels else batch.context_turns
        return embedded, self.encoder(batch, embedded, turns)

    def forward(self, batch: Conversations, noise: dict[str, Tensor] | None = None) -> Loss:
        """The terms of the training bound (equation 21 for CSRR)."""
        embedded, v = self.read(batch)
        draw = Draws(noise)
        turns, condition = self.condition(batch, v, draw, replying=False)
        nll = self.decoder.summed_nll(batch, embedded, turns, condition)
        return Loss(nll, {level: z.kl() for level, z in draw.latents.items()}, int(batch.turn_lengths[turns].sum()))

    def reply_condition(self, batch: Conversations, noise: dict[str, Tensor]) -> Tensor:
        """For generation: z^c from its posterior over the context, every other latent from its prior."""
        _, v = self.read(batch, responses=False)
        return self.condition(batch, v, Draws(noise, from_prior=set(self.levels) - {DISCOURSE}), replying=True)[1]


def _targets(batch: Conversations, replying: bool) -> Index:
    """The baselines train on every turn after the first."""
    return batch.last_turns if replying else batch.context_turns + 1


class Discourse(nn.Module):
    """Equations 3 to 7: z^c, one for each conversation."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.latent, v = settings.latent, 2 * settings.encoder_hidden
        self.gru = BiGRU(v, settings.encoder_hidden)
        self.posterior = GaussianNetwork(v, settings.hidden, settings.latent, layers=2)

    def forward(self, batch: Conversations, v: Tensor, draw: Draws, replying: bool) -> Tensor:
        zeros, turns = v.new_zeros(len(batch), self.latent), batch.contexts if replying else batch.whole
        return draw(
            DISCOURSE, Gaussian(zeros, zeros + 1), lambda: self.posterior(self.gru(v, np.arange(len(v)), turns))
        )


class HRED(Network):
    """Serban et al. (2016)."""

    def condition(self, batch: Conversations, v: Tensor, draw: Draws, replying: bool) -> tuple[Index, Tensor]:
        turns = _targets(batch, replying)
        return turns, take(self.context(batch, v), turns)


class VHRED(Network):
    """Serban et al. (2017): a latent for each turn, and word drop."""

    levels = ("utterance",)

    def __init__(self, settings: Settings, words: int) -> None:
        super().__init__(settings, words, latents=1, word_drop=settings.word_drop)
        v, h, z = 2 * settings.encoder_hidden, settings.hidden, settings.latent
        self.prior = GaussianNetwork(h, h, z, layers=2)
        self.posterior = GaussianNetwork(h + v, h, z, layers=2)

    def condition(self, batch: Conversations, v: Tensor, draw: Draws, replying: bool) -> tuple[Index, Tensor]:
        turns = _targets(batch, replying)
        h = take(self.context(batch, v), turns)
        z = draw("utterance", self.prior(h), lambda: self.posterior(h, take(v, turns)))
        return turns, torch.cat([h, z], dim=1)


class VHCR(Network):
    """Park, Cho and Kim (2018): a latent for the conversation above those for its turns, and utterance drop."""

    levels = (DISCOURSE, "utterance")

    def __init__(self, settings: Settings, words: int) -> None:
        super().__init__(settings, words, latents=2)
        v, h, z = 2 * settings.encoder_hidden, settings.hidden, settings.latent
        self.discourse = Discourse(settings)
        self.unknown_utterance = nn.Parameter(torch.randn(v))
        self.prior = GaussianNetwork(h + z, h, z, layers=1)
        self.posterior = GaussianNetwork(h + v + z, h, z, layers=2)

    def condition(self, batch: Conversations, v: Tensor, draw: Draws, replying: bool) -> tuple[Index, Tensor]:
        turns = _targets(batch, replying)
        z_c = self.discourse(batch, v, draw, replying)
        h = take(self.context(batch, self.drop_utterances(v), z_c), turns)
        z_c = take(z_c, batch.owner[turns])
        z = draw("utterance", self.prior(h, z_c), lambda: self.posterior(h, take(v, turns), z_c))
        return turns, torch.cat([h, z, z_c], dim=1)

    def drop_utterances(self, v: Tensor) -> Tensor:
        if not self.training:
            return v
        dropped = torch.rand(len(v), 1, device=v.device) < self.settings.utterance_drop
        return torch.where(dropped, self.unknown_utterance, v)


class CSRR(Network):
    """Shen, Feng and Zhan (2019): latents for the discourse, the query-response pair, and each of its two turns."""

    levels = (DISCOURSE, "pair", "query", "response")

    def __init__(self, settings: Settings, words: int) -> None:
        super().__init__(settings, words, latents=3)
        v, h, z = 2 * settings.encoder_hidden, settings.hidden, settings.latent
        self.discourse = Discourse(settings)
        self.pair_prior = GaussianNetwork(h + z, h, z, layers=1)  # (8-10)
        self.prior = GaussianNetwork(h + 2 * z, h, z, layers=1)  # (11-13)
        self.pair_posterior = GaussianNetwork(2 * v + h + z, h, z, layers=2)  # (14, 16, 17)
        self.posterior = GaussianNetwork(v + h + 2 * z, h, z, layers=2)  # (15, 18, 19)

    def condition(self, batch: Conversations, v: Tensor, draw: Draws, replying: bool) -> tuple[Index, Tensor]:
        responses = batch.last_turns if replying else self.response_turns(batch)
        queries = responses - 1
        z_c = self.discourse(batch, v, draw, replying)  # (3-7)
        h = self.context(batch, v, z_c)  # (2)
        z_c = take(z_c, batch.owner[responses])
        v_q, v_r, h_q, h_r = take(v, queries), take(v, responses), take(h, queries), take(h, responses)
        z_p = draw("pair", self.pair_prior(h_q, z_c), lambda: self.pair_posterior(v_q, v_r, h_q, z_c))

        def utterance(level: str, v_i: Tensor, h_i: Tensor) -> Tensor:
            z_i = draw(level, self.prior(h_i, z_c, z_p), lambda: self.posterior(v_i, h_i, z_c, z_p))
            return torch.cat([h_i, z_c, z_p, z_i], dim=1)  # (20)

        if replying:
            return responses, utterance("response", v_r, h_r)
        conditions = [utterance("query", v_q, h_q), utterance("response", v_r, h_r)]
        return np.concatenate([queries, responses]), torch.cat(conditions)

    def response_turns(self, batch: Conversations) -> Index:
        """The last turn, or with `pairs="all"` every second turn back from it, so that no turn is decoded twice."""
        if self.settings.pairs != "all":
            return batch.last_turns
        turns = _targets(batch, replying=False)
        return turns[(batch.last_turns[batch.owner[turns]] - turns) % 2 == 0]


NETWORKS: dict[str, type[Network]] = {"hred": HRED, "vhred": VHRED, "vhcr": VHCR, "csrr": CSRR}
