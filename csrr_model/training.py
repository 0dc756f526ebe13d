"""Train a model on a corpus into a checkpoint folder, or go on from where that folder stopped."""

import hashlib
import sys
import time
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from csrr_model import checkpoint
from csrr_model.config import choose_settings, require_model
from csrr_model.conversations import Conversations, encode, encode_training
from csrr_model.corpora import Corpus, fingerprint, for_training
from csrr_model.devices import Hardware, Peers, choose_hardware, enough_memory, joined_peers
from csrr_model.errors import Refusal
from csrr_model.manifest import MANIFEST_FILE, RESUME_FILE, Manifest, read_manifest, record_training, write_manifest
from csrr_model.networks import NETWORKS
from csrr_model.reporting import TrainingLog, tracked
from csrr_model.schedule import Schedule
from csrr_model.trainer import Run, Trainer
from csrr_model.vocabulary import MARKS

SAVE_SECONDS = 120
LOOK_EVERY = 10  # steps between reads of the loss, each of which waits for a GPU


def train(
    model: str,
    corpus: Corpus,
    out: Path,
    preset: str = "small",
    seed: int = 0,
    overrides: Mapping[str, Any] | None = None,
    *,
    device: str = "auto",
    precision: str = "auto",
    quiet: bool = False,
) -> Manifest:
    """Progress goes to standard error unless `quiet`. A finished folder is returned as it is."""
    require_model(model)
    if not 0 <= seed < 2**63:
        raise Refusal(f"The seed must be from 0 to 2^63 - 1, not {seed}.")
    corpus = _trainable(corpus, quiet)
    settings, hardware = choose_settings(preset, overrides, corpus.format), choose_hardware(device, precision)
    fingerprints = np.fromiter((fingerprint(dialogue.turns) for dialogue in corpus.splits["train"]), "<i8")
    schedule = Schedule(settings, len(fingerprints), seed)
    digest = hashlib.sha256(fingerprints.tobytes()).hexdigest()
    manifest = Manifest(model, preset, settings, seed, digest, len(fingerprints), schedule.steps)

    with joined_peers(hardware.device) as peers, checkpoint.sole_writer(out) if peers.rank == 0 else nullcontext():
        if (out / MANIFEST_FILE).exists():
            _require_same_run(earlier := read_manifest(out), manifest, out)
            if earlier.finished:
                return earlier
        with enough_memory("Free some and run this again, or train with a lower batch_size."):
            quiet = quiet or peers.rank > 0
            run, data = _prepare(manifest, corpus, out, schedule, hardware, peers, quiet)
            if peers.rank == 0:
                record_training(out, fingerprints)
                checkpoint.save_vocabulary(run.vocabulary, out)
                write_manifest(run.manifest, out)
            with TrainingLog(run.manifest, quiet) as log:
                _run_to_the_end(run, data, log)
        return run.manifest


def _trainable(corpus: Corpus, quiet: bool) -> Corpus:
    usable = for_training(corpus)
    train, valid = (len(usable.splits[split]) for split in ("train", "valid"))
    if not (train and valid):
        raise Refusal("Training needs two different dialogues or more outside the test split of the corpus.")
    if usable is not corpus and not quiet:
        missing, other = ("valid", "train") if corpus.splits["train"] else ("train", "valid")
        print(
            f"The corpus has no {missing} split, so its {other} split was divided: {train:,} dialogues to train on "
            f"and {valid:,} to validate on.",
            file=sys.stderr,
        )
    return usable


def _require_same_run(earlier: Manifest, wanted: Manifest, out: Path) -> None:
    was, now = ({"model": m.model, "seed": m.seed, **asdict(m.settings)} for m in (earlier, wanted))
    changes = [f"{name} {was[name]}, not {now[name]}" for name in was if was[name] != now[name]]
    if earlier.corpus_digest != wanted.corpus_digest:
        changes.insert(0, "other training dialogues")
    # A run that saved nothing has nothing to lose, as after running out of memory in its first step.
    if changes and (earlier.step or (out / RESUME_FILE).exists()):
        raise Refusal(f"{out} holds another run ({'; '.join(changes[:4])}). Train into a new folder, or delete it.")


def _prepare(
    manifest: Manifest, corpus: Corpus, out: Path, schedule: Schedule, hardware: Hardware, peers: Peers, quiet: bool
) -> tuple[Run, Conversations]:
    settings = manifest.settings
    if schedule.batch_size < peers.count:
        raise Refusal(f"A batch of {schedule.batch_size} dialogues cannot be shared by {peers.count} processes.")
    dialogues = tracked(corpus.splits["train"], "Tokenising", not quiet)
    data, vocabulary = encode_training((dialogue.turns for dialogue in dialogues), settings)
    if len(vocabulary) == len(MARKS):
        raise Refusal(f"No word occurs {settings.min_count} times in the training dialogues. Lower min_count.")
    valid = encode((d.turns for d in corpus.splits["valid"][: settings.validation_dialogues]), vocabulary, settings)
    torch.manual_seed(manifest.seed)
    network = NETWORKS[manifest.model](settings, len(vocabulary))
    manifest.vocabulary_size, manifest.parameters = len(vocabulary), sum(p.numel() for p in network.parameters())
    run = Run(Trainer(network, schedule, hardware, peers), manifest, out, vocabulary, valid)
    run.manifest.hardware = f"{peers.count} x {hardware}" if peers.count > 1 else str(hardware)
    steps = peers.summed(torch.tensor(run.manifest.step, device=hardware.device))
    if steps != run.manifest.step * peers.count:
        raise Refusal(f"To resume, every host must see the same folder {out}.")
    return run, data


def _run_to_the_end(run: Run, data: Conversations, log: TrainingLog) -> None:
    trainer, manifest = run.trainer, run.manifest
    schedule, peers = trainer.schedule, trainer.peers
    random_cuts = manifest.model == "csrr" and manifest.settings.pairs == "random"
    while not manifest.finished:
        trainer.step(schedule.batch(data, manifest.step, random_cuts), manifest.step)
        manifest.step += 1
        checkup_due = manifest.step % schedule.validate_every == 0 or manifest.step == manifest.steps
        save_due = checkup_due or time.monotonic() - run.saved_at >= SAVE_SECONDS
        if save_due or manifest.step % LOOK_EVERY == 0:
            log.advance(manifest.step, run.require_finite(trainer.mean_loss()))
        if checkup_due and peers.rank == 0:
            log.checkup(run.validate())
        if save_due and peers.rank == 0:
            run.save()
        if checkup_due:
            manifest.finished = bool(peers.summed(torch.tensor(int(manifest.finished), device=trainer.hardware.device)))
