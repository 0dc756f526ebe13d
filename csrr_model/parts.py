"""The encoders and the decoder that all four networks share."""

import numpy as np
import torch
from torch import Tensor, nn

from csrr_model.config import Settings
from csrr_model.conversations import Conversations
from csrr_model.latents import FeedForward
from csrr_model.packing import Index, Packing, on_device, take
from csrr_model.recurrent import BiGRU, Lookup, PackedGRU
from csrr_model.softmax import WordSoftmax
from csrr_model.vocabulary import END, UNKNOWN


def _tidy(size: int, settings: Settings) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(size) if settings.layer_norm else nn.Identity(), nn.Dropout(settings.dropout))


class UtteranceEncoder(nn.Module):
    """Equation 1."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.gru = BiGRU(settings.embedding, settings.encoder_hidden)
        self.tidy = _tidy(2 * settings.encoder_hidden, settings)

    def forward(self, batch: Conversations, embedded: Tensor, turns: Index) -> Tensor:
        """v for every turn of the batch; zeros for those not in `turns`, which are not read."""
        v = self.tidy(self.gru(embedded, batch.word_rows, batch.packed_tokens(turns)).to(embedded.dtype))
        return v.new_zeros(len(batch.turn_lengths), v.shape[1]).index_copy(0, on_device(turns, v.device), v)


class ContextEncoder(nn.Module):
    """Equation 2. Without a discourse latent it starts from zeros and reads v alone."""

    def __init__(self, settings: Settings, discourse: int = 0) -> None:
        super().__init__()
        self.gru = PackedGRU(2 * settings.encoder_hidden + discourse, settings.hidden)
        self.start = FeedForward(discourse, settings.hidden) if discourse else None
        self.tidy = _tidy(settings.hidden, settings)

    def forward(self, batch: Conversations, v: Tensor, z_c: Tensor | None = None) -> Tensor:
        """h for every turn of the batch: the state that has read the turns before it."""
        packing = batch.contexts
        inputs, start = take(v, packing.item), None
        if self.start is not None and z_c is not None:
            inputs, start = torch.cat([inputs, take(z_c, packing.sequence)], dim=1), self.start(z_c)
        states = self.gru([(inputs, np.arange(len(inputs)))], packing, start)
        first = states.new_zeros(len(batch), states.shape[1]) if start is None else start
        turn_of_row = np.concatenate([batch.first_turns, packing.item + 1])
        return self.tidy(take(torch.cat([first, states]), np.argsort(turn_of_row)).to(v.dtype))


class Decoder(nn.Module):
    """Equation 20, and the word embedding, which the encoder borrows.

    The condition (h and the latents) sets the first state. With `feed_condition` it is also added to every step's input
    and output.
    """

    def __init__(self, settings: Settings, words: int, condition: int, word_drop: float) -> None:
        super().__init__()
        tied = settings.tie_embeddings
        features = settings.embedding if tied else settings.hidden
        self.word_drop = word_drop
        # A tied table must be small to serve as output weights, so its rows are scaled up as inputs.
        self.scale = settings.embedding**0.5 if tied else 1.0
        self.embedding = nn.Parameter(torch.randn(words, settings.embedding) / self.scale)
        self.untied = None if tied else nn.Parameter(torch.empty(words, features).uniform_(-1, 1) / features**0.5)
        self.start = FeedForward(condition, settings.hidden)
        self.feed = nn.Linear(condition, settings.embedding + features) if settings.feed_condition else None
        self.gru = PackedGRU(settings.embedding, settings.hidden)
        self.dropout = nn.Dropout(settings.dropout)
        self.project = nn.Linear(settings.hidden, features) if tied else nn.Identity()
        self.softmax = WordSoftmax(features, words, settings.common_words)

    @property
    def output_weight(self) -> Tensor:
        return self.embedding if self.untied is None else self.untied

    def embed(self, words: Tensor) -> Tensor:
        return self.dropout(self.embedding.index_select(0, words) * self.scale)

    def summed_nll(self, batch: Conversations, embedded: Tensor, turns: Index, condition: Tensor) -> Tensor:
        packing = batch.packed_tokens(turns)
        features = self._teacher_forced(batch, embedded, packing, condition)
        return self.softmax.summed_nll(features, self.output_weight, batch.tokens[packing.item])

    def turn_nll(self, batch: Conversations, embedded: Tensor, turns: Index, condition: Tensor) -> Tensor:
        packing = batch.packed_tokens(turns)
        features = self._teacher_forced(batch, embedded, packing, condition)
        nll = self.softmax.token_nll(features, self.output_weight, batch.tokens[packing.item])
        return nll.new_zeros(len(turns)).index_add(0, on_device(packing.sequence, nll.device), nll)

    def input_rows(self, batch: Conversations, packing: Packing) -> Index:
        """The word before each target, as a row of `batch.words`. Word drop tosses a coin for each."""
        rows = batch.word_rows[packing.item - 1]
        if self.training and self.word_drop:
            rows[torch.rand(len(rows)).numpy() < self.word_drop] = UNKNOWN
        return np.where(packing.step == 0, END, rows)

    def _teacher_forced(self, batch: Conversations, embedded: Tensor, packing: Packing, condition: Tensor) -> Tensor:
        start, *fed = self.begin(condition)
        inputs: list[Lookup] = [(embedded, self.input_rows(batch, packing))]
        if fed:
            inputs.append((fed[0], packing.sequence))
        features = self.project(self.dropout(self.gru(inputs, packing, start)))
        return features + take(fed[1], packing.sequence) if fed else features

    def begin(self, condition: Tensor) -> list[Tensor]:
        """What decoding carries for each row: the GRU's state, then what is fed to its input and output, if any."""
        size = self.embedding.shape[1]
        return [self.start(condition), *(() if self.feed is None else self.feed(condition).tensor_split([size], dim=1))]

    def step(self, words: Tensor, carried: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """Reads a word in each row, and gives the next word's log probabilities."""
        state, *fed = carried
        state = self.gru.step(self.embed(words) + fed[0] if fed else self.embed(words), state)
        features = self.project(state) + fed[1] if fed else self.project(state)
        return self.softmax.log_probabilities(features, self.output_weight), [state, *fed]
