import errno
import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from csrr_model import checkpoint, training
from csrr_model.checkup import check_up
from csrr_model.config import MODELS, Decoding
from csrr_model.corpora import read_corpus, write_corpus
from csrr_model.devices import Peers
from csrr_model.errors import Refusal
from csrr_model.manifest import read_manifest
from csrr_model.networks import Loss
from csrr_model.responder import Responder
from csrr_model.trainer import Trainer, objective
from tests.csrr_model.tiny import QUICK, shop_corpus
from tests.sites import ROOT

CORPUS = shop_corpus()


def train(model, out, corpus=CORPUS, seed=0, **overrides):
    return training.train(model, corpus, out, "small", seed, QUICK | overrides, device="cpu", precision="fp32")


def weights(folder):
    return load_file(folder / "weights.safetensors")


def assert_same_run(first, second):
    torch.testing.assert_close(weights(first), weights(second), rtol=0, atol=0)
    assert read_manifest(first).history == read_manifest(second).history


def failing_at(monkeypatch, failing_step, error):
    real_step = Trainer.step

    def step(trainer, batch, number):
        if number == failing_step:
            raise error
        real_step(trainer, batch, number)

    monkeypatch.setattr(Trainer, "step", step)


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
def test_each_model_learns_a_reply_that_depends_on_the_first_turn(model, tmp_path):
    train(model, tmp_path, steps=160, learning_rate=0.02, kl_steps=1, free_nats=0, dropout=0, validation_dialogues=8)
    responder, test = Responder.load(tmp_path, precision="fp32"), CORPUS.splits["test"]
    replies = responder.respond([dialogue.context for dialogue in test], Decoding(), seed=0)
    assert sum(reply == dialogue.reference for reply, dialogue in zip(replies, test, strict=True)) >= 36
    checkup = responder.check_up(test, samples=2)
    assert checkup.wrong_context_perplexity > 1.3 * checkup.perplexity


@pytest.mark.parametrize(
    ("model", "options"), [("vhred", {"optimizer": "adam"}), ("csrr", {"optimizer": "muon", "pairs": "random"})]
)
def test_a_stopped_run_resumes_exactly(model, options, tmp_path, monkeypatch, capsys):
    train(model, tmp_path / "whole", steps=24, **options)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "SAVE_SECONDS", 0)
        failing_at(patch, 7, KeyboardInterrupt())  # inside an epoch, the KL ramp and a validation interval
        train(model, tmp_path / "stopped", steps=24, **options)
    assert not read_manifest(tmp_path / "stopped").finished
    train(model, tmp_path / "stopped", steps=24, **options)
    assert "resuming after step 7" in capsys.readouterr().err
    assert_same_run(tmp_path / "whole", tmp_path / "stopped")


def test_a_finished_run_is_returned_untouched_and_holds_no_pickle(tmp_path, monkeypatch):
    manifest = train("hred", tmp_path)
    failing_at(monkeypatch, 0, AssertionError("trained again"))
    assert train("hred", tmp_path) == manifest
    names = {path.name for path in tmp_path.glob("[!.]*")}
    assert names == {"manifest.json", "vocabulary.json", "weights.safetensors", "trained_on.safetensors"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed 0, not 1"),
        ({"hidden": 8}, "hidden 24, not 8"),
        ({"corpus": shop_corpus(seed=1)}, "other tr"),
    ],
)
def test_a_folder_that_holds_another_run_is_not_overwritten(change, message, tmp_path):
    manifest = train("hred", tmp_path, steps=1)
    with pytest.raises(Refusal, match=message):
        train("hred", tmp_path, steps=1, **change)
    assert read_manifest(tmp_path) == manifest


def test_two_trainings_cannot_share_a_folder(tmp_path):
    with checkpoint.sole_writer(tmp_path), pytest.raises(Refusal, match="Another process"):
        train("hred", tmp_path)


def test_the_best_weights_after_the_ramp_are_kept_and_patience_ends_the_run(tmp_path, monkeypatch):
    bounds, seen = iter([1.0, 5.0, 4.0, 4.5, 4.2]), []

    def scripted(network, *arguments):
        seen.append({name: tensor.clone() for name, tensor in network.state_dict().items()})
        return replace(check_up(network, *arguments), bound=next(bounds))

    monkeypatch.setattr("csrr_model.trainer.check_up", scripted)
    manifest = train("vhred", tmp_path, steps=100, kl_steps=3, validate_every=2, patience=2, validation_dialogues=4)
    assert (manifest.best_step, manifest.step, manifest.finished) == (6, 10, True)
    torch.testing.assert_close(weights(tmp_path), seen[2])


def test_nan_stops_the_run_and_spoils_nothing_that_was_saved(tmp_path, monkeypatch):
    real_step = Trainer.step

    def poisoned(trainer, batch, number):
        if number == 5:
            trainer.network.decoder.embedding.register_hook(lambda grad: grad * torch.nan)
        real_step(trainer, batch, number)

    monkeypatch.setattr(Trainer, "step", poisoned)
    with pytest.raises(Refusal, match=r"step 6: .* not finite"):
        train("hred", tmp_path, validate_every=2)
    assert read_manifest(tmp_path).step == 4
    for name in ("weights", "resume"):
        assert all(tensor.isfinite().all() for tensor in load_file(tmp_path / f"{name}.safetensors").values())


def test_running_out_of_memory_is_explained_and_the_folder_stays_usable(tmp_path, monkeypatch):
    with pytest.raises(Refusal, match="Out of memory"):
        train("hred", tmp_path, embedding=2**50)
    with monkeypatch.context() as patch, pytest.raises(Refusal, match="Out of memory"):
        failing_at(patch, 0, torch.OutOfMemoryError())
        train("hred", tmp_path)
    assert train("hred", tmp_path, batch_size=2).finished


def test_a_full_disk_is_named_and_the_run_goes_on_afterwards(tmp_path, monkeypatch):
    real_fsync, folder = os.fsync, tmp_path / "stopped"

    def fsync(descriptor):
        if (folder / "resume.safetensors").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        real_fsync(descriptor)

    with monkeypatch.context() as patch, pytest.raises(Refusal, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        train("hred", folder, validate_every=4)
    train("hred", folder, validate_every=4)
    train("hred", tmp_path / "whole", validate_every=4)
    assert_same_run(tmp_path / "whole", folder)


@pytest.mark.parametrize("model", ["hred", "csrr"])
def test_training_in_bf16_follows_training_in_fp32(model, tmp_path):
    exact = train(model, tmp_path / "fp32").best
    rounded = training.train(model, CORPUS, tmp_path / "bf16", "small", 0, QUICK, device="cpu", precision="bf16").best
    assert rounded.bound == pytest.approx(exact.bound, rel=0.02) and rounded.bound != exact.bound


def test_free_nats_spare_a_level_only_while_its_mean_kl_is_within_them():
    low, high = torch.tensor([0.1, 1.5], requires_grad=True), torch.tensor([0.1, 2.5], requires_grad=True)
    objective(Loss(torch.tensor(3.0), {"low": low, "high": high}, 9), 0.5, free_nats=1.0, peers=Peers()).backward()
    assert (low.grad.tolist(), high.grad.tolist()) == ([0, 0], [0.5, 0.5])


def command(model, tmp_path, out, **overrides):
    write_corpus(CORPUS, tmp_path / "corpus.jsonl")
    changes = [f"--set={name}={value}" for name, value in (QUICK | overrides).items()]
    where = [f"--corpus={tmp_path / 'corpus.jsonl'}", f"--out={tmp_path / out}", "--device=cpu", "--precision=fp32"]
    return ["-m", "csrr_model", "train", f"--model={model}", *where, *changes]


ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1"}


@pytest.mark.slow
def test_a_killed_process_resumes_exactly_and_needs_no_django(tmp_path):
    (tmp_path / "django.py").write_text("raise ImportError('Django is not installed')")
    environment = ONE_THREAD | {"PYTHONPATH": str(tmp_path)}
    options = {"steps": 50, "validate_every": 5, "validation_dialogues": 4, "optimizer": "adam"}
    whole, killed = ([sys.executable, *command("vhcr", tmp_path, out, **options)] for out in "ab")
    subprocess.run(whole, cwd=ROOT, env=environment, check=True)
    process = subprocess.Popen(killed, cwd=ROOT, env=environment)
    while process.poll() is None and not (tmp_path / "b" / "resume.safetensors").exists():
        time.sleep(0.005)
    process.kill()
    process.wait()
    assert not json.loads((tmp_path / "b" / "manifest.json").read_text())["finished"]
    subprocess.run(killed, cwd=ROOT, env=environment, check=True)
    assert_same_run(tmp_path / "a", tmp_path / "b")


def torchrun(arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    subprocess.run([sys.executable, *launcher, *arguments], cwd=ROOT, env=ONE_THREAD, check=True, timeout=600)


@pytest.mark.slow
def test_two_processes_train_the_same_weights_as_one(tmp_path):
    # An odd batch gives the two processes unequal shares.
    options = {"dropout": 0, "batch_size": 15, "optimizer": "adam", "validate_every": 4}
    torchrun(command("hred", tmp_path, "two", **options))
    alone = train("hred", tmp_path / "one", read_corpus(tmp_path / "corpus.jsonl"), **options)
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), rtol=0, atol=1e-4)
    assert read_manifest(tmp_path / "two").hardware.startswith("2 x cpu") and alone.best_step == 8


@pytest.mark.slow
def test_two_processes_train_a_latent_model_and_stop_early_together(tmp_path):
    torchrun(command("csrr", tmp_path, "two", steps=300, kl_steps=1, validate_every=1, patience=1, learning_rate=0.3))
    manifest = read_manifest(tmp_path / "two")
    assert manifest.finished and manifest.step < 300
