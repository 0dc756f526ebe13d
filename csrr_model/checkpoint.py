"""The tensors of a checkpoint folder. They are safetensors, so loading a stranger's checkpoint runs no code."""

import fcntl
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor
from torch.optim import Optimizer

from csrr_model.errors import BadFile, Refusal
from csrr_model.manifest import (
    MANIFEST_FILE,
    RESUME_FILE,
    VOCABULARY_FILE,
    WEIGHTS_FILE,
    Manifest,
    parse_manifest,
    write_atomically,
)
from csrr_model.networks import NETWORKS, Network
from csrr_model.vocabulary import Vocabulary


def save_vocabulary(vocabulary: Vocabulary, folder: Path) -> None:
    write_atomically(folder / VOCABULARY_FILE, json.dumps(vocabulary.words, indent=0).encode())


def save_weights(network: Network, folder: Path) -> None:
    write_atomically(folder / WEIGHTS_FILE, save(network.state_dict()))


def load_network(folder: Path, manifest: Manifest) -> tuple[Network, Vocabulary]:
    if manifest.best_step is None:
        raise Refusal(f"{folder} has no weights yet: its training is at step {manifest.step} of {manifest.steps}.")
    with _readable(folder / VOCABULARY_FILE) as path:
        vocabulary = Vocabulary(json.loads(path.read_bytes()))
        if len(vocabulary) != manifest.vocabulary_size:
            raise ValueError(f"it has {len(vocabulary)} words, not {manifest.vocabulary_size}")
    with _readable(folder / WEIGHTS_FILE) as path:
        weights = load_file(path)
        network = NETWORKS[manifest.model](manifest.settings, len(vocabulary))
        network.load_state_dict(weights)
    return network.eval(), vocabulary


def save_resume_state(
    folder: Path, manifest: Manifest, network: Network, optimizers: Sequence[Optimizer], totals: Tensor
) -> None:
    """One file holds it all, the manifest included, so that no kill can leave parts of two different steps."""
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for number, optimizer in enumerate(optimizers):
        for parameter, state in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer{number}/{parameter}/{name}": tensor for name, tensor in state.items()}
    write_atomically(folder / RESUME_FILE, save(tensors | {"totals": totals}, {MANIFEST_FILE: manifest.to_json()}))


def load_resume_state(folder: Path, network: Network, optimizers: Sequence[Optimizer], totals: Tensor) -> Manifest:
    """Restores its arguments in place."""
    with _readable(folder / RESUME_FILE) as path, safe_open(path, "pt") as file:
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 (no mapping)
        network.load_state_dict(_under("network/", tensors))
        for number, optimizer in enumerate(optimizers):
            state: dict[int, dict[str, Tensor]] = {}
            for key, tensor in _under(f"optimizer{number}/", tensors).items():
                parameter, name = key.split("/")
                state.setdefault(int(parameter), {})[name] = tensor
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        totals.copy_(tensors["totals"])
        return parse_manifest(file.metadata()[MANIFEST_FILE], path)


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


@contextmanager
def _readable(path: Path) -> Iterator[Path]:
    try:
        yield path
    except torch.OutOfMemoryError:
        raise
    except (OSError, ValueError, TypeError, KeyError, RuntimeError, SafetensorError) as error:
        reason = " ".join(str(error).split())[:200]
        raise BadFile(f"{path} is missing, damaged or from another checkpoint ({reason}).") from None


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """The system releases this lock when its process dies, so a killed run never blocks the next."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / ".lock").open("w")
    except OSError as error:
        raise Refusal(f"A checkpoint cannot be written to {folder}: {error.strerror}.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refusal(f"Another process is training into {folder}.") from None
        yield
