"""What each step of a run sees. All of it follows from the seed and the step's number, so resuming needs no more."""

import numpy as np

from csrr_model.config import Settings
from csrr_model.conversations import Conversations
from csrr_model.packing import Index

DECAY_SHARE = 0.7


class Schedule:
    def __init__(self, settings: Settings, dialogues: int, seed: int) -> None:
        self.settings, self.dialogues, self.seed = settings, dialogues, seed
        self.batch_size = min(settings.batch_size, dialogues)
        self.steps_per_epoch = dialogues // self.batch_size
        self.steps = min(settings.steps, settings.epochs * self.steps_per_epoch)
        # A short run shortens both ramps, or it would never train at full weight.
        self.kl_steps = min(settings.kl_steps, self.steps // 2)
        self.warmup_steps = min(settings.warmup_steps, self.steps // 10)
        self.validate_every = min(settings.validate_every, max(self.steps // 4, self.steps_per_epoch))
        self._order: tuple[int, Index] | None = None

    def kl_weight(self, step: int) -> float:
        return min(1.0, (step + 1) / max(1, self.kl_steps))

    def learning_rate(self, step: int) -> float:
        rising = (step + 1) / max(1, self.warmup_steps)
        falling = (self.steps - step) / (DECAY_SHARE * self.steps) if self.settings.decay else 1.0
        return self.settings.learning_rate * min(1.0, rising, falling)

    def batch(self, data: Conversations, step: int, random_cuts: bool) -> Conversations:
        epoch, place = divmod(step, self.steps_per_epoch)
        if self._order is None or self._order[0] != epoch:
            self._order = epoch, np.random.default_rng([self.seed, 0, epoch]).permutation(self.dialogues)
        rows = self._order[1][place * self.batch_size : (place + 1) * self.batch_size]
        if not random_cuts:
            return data.select(rows)
        return data.select(rows, np.random.default_rng([self.seed, 1, step]).integers(2, data.turn_counts[rows] + 1))

    def torch_seed(self, step: int, rank: int) -> int:
        return int(np.random.default_rng([self.seed, 2, step, rank]).integers(2**63))
