"""One run in progress: its steps, its validation and its saves."""

import math
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from csrr_model import checkpoint
from csrr_model.checkup import check_up
from csrr_model.conversations import Conversations
from csrr_model.devices import Hardware, Peers
from csrr_model.errors import Refusal
from csrr_model.manifest import RESUME_FILE, Checkup, Manifest, write_manifest
from csrr_model.networks import Loss, Network
from csrr_model.optimizers import build_optimizers
from csrr_model.schedule import Schedule
from csrr_model.vocabulary import Vocabulary

VALIDATION_SAMPLES = 4


def objective(loss: Loss, kl_weight: float, free_nats: float, peers: Peers) -> Tensor:
    """The summed loss. A level whose mean KL over the whole batch is within `free_nats` is not pushed any lower."""
    total = loss.nll
    for kl in loss.kl.values():
        excess = peers.summed((kl.detach() - free_nats).sum())
        total = total + kl_weight * kl.sum() * (excess >= 0)
    return total


class Trainer:
    def __init__(self, network: Network, schedule: Schedule, hardware: Hardware, peers: Peers) -> None:
        self.network, self.schedule, self.hardware, self.peers = network.to(hardware.device), schedule, hardware, peers
        self.parallel: nn.Module = DistributedDataParallel(network) if peers.count > 1 else network
        self.optimizers = build_optimizers(network)
        # Nats and tokens since the last checkup. They stay on the device, so that a step need not wait for it.
        self.totals = torch.zeros(2, device=hardware.device)

    def step(self, batch: Conversations, number: int) -> None:
        settings, peers = self.network.settings, self.peers
        torch.manual_seed(self.schedule.torch_seed(number, peers.rank))
        with self.hardware.autocast():
            loss: Loss = self.parallel(batch.select(np.arange(peers.rank, len(batch), peers.count)))
        # DistributedDataParallel averages gradients, and the loss is a sum.
        (objective(loss, self.schedule.kl_weight(number), settings.free_nats, peers) * peers.count).backward()
        norm = nn.utils.clip_grad_norm_(self.network.parameters(), settings.clip)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self.schedule.learning_rate(number)
            with self.hardware.autocast():  # for Muon's products; weights and moments stay in fp32
                optimizer.step()
            optimizer.zero_grad()
        # Zero times the norm carries a NaN or infinite gradient into the totals, in every process.
        self.totals[0] += (loss.nll + sum(kl.sum() for kl in loss.kl.values())).detach() + 0 * norm
        self.totals[1] += loss.tokens

    def mean_loss(self) -> float:
        nats, tokens = self.totals.tolist()
        return nats / tokens


class Run:
    """Keeps the checkpoint folder in step with a trainer."""

    def __init__(
        self, trainer: Trainer, manifest: Manifest, folder: Path, vocabulary: Vocabulary, valid: Conversations
    ) -> None:
        self.trainer, self.folder, self.vocabulary, self.valid = trainer, folder, vocabulary, valid
        if (folder / RESUME_FILE).exists():
            manifest = checkpoint.load_resume_state(folder, trainer.network, trainer.optimizers, trainer.totals)
        self.manifest = manifest
        # The bound of a latent model is not what it optimises until the KL ramp has ended.
        self.first_candidate = trainer.schedule.kl_steps if trainer.network.levels else 0
        self.saved_at = time.monotonic()

    def require_finite(self, value: float) -> float:
        if not math.isfinite(value):
            raise Refusal(
                f"Training stopped at step {self.manifest.step}: the loss or its gradient is not finite (NaN). Nothing "
                "was saved since. Train into a new folder with a lower learning_rate, or in fp32."
            )
        return value

    def validate(self) -> Checkup:
        trainer, manifest, settings = self.trainer, self.manifest, self.manifest.settings
        with trainer.hardware.autocast():
            checkup = check_up(trainer.network.eval(), self.vocabulary, self.valid, VALIDATION_SAMPLES)
        trainer.network.train()
        self.require_finite(checkup.bound)
        epoch = manifest.step / trainer.schedule.steps_per_epoch
        checkup = replace(checkup, step=manifest.step, epoch=epoch, train_loss=trainer.mean_loss())
        trainer.totals.zero_()
        best = manifest.best
        manifest.history.append(checkup)
        if manifest.step >= self.first_candidate and not (best and settings.keep_best and best.bound <= checkup.bound):
            checkpoint.save_weights(trainer.network, self.folder)
            manifest.best_step = manifest.step
        stale = sum(past.step > (manifest.best_step or math.inf) for past in manifest.history)
        manifest.finished = manifest.step == manifest.steps or 0 < settings.patience <= stale
        return checkup

    def save(self) -> None:
        trainer, manifest, now = self.trainer, self.manifest, time.monotonic()
        manifest.seconds, self.saved_at = manifest.seconds + now - self.saved_at, now
        if not manifest.finished:
            checkpoint.save_resume_state(self.folder, manifest, trainer.network, trainer.optimizers, trainer.totals)
        write_manifest(manifest, self.folder)
        if manifest.finished:
            (self.folder / RESUME_FILE).unlink(missing_ok=True)
