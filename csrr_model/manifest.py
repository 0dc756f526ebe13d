"""The JSON beside a checkpoint's weights, and the record of what it trained on. Neither needs torch."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec

from csrr_model.config import LABELS, MODELS, Settings
from csrr_model.errors import BadFile, Refusal
from csrr_model.text import TOKENIZER

FORMAT = 1
MANIFEST_FILE = "manifest.json"
VOCABULARY_FILE = "vocabulary.json"
WEIGHTS_FILE = "weights.safetensors"
RESUME_FILE = "resume.safetensors"
TRAINED_ON_FILE = "trained_on.safetensors"


@dataclass(frozen=True)
class Checkup:
    """How well a model predicts held-out last turns, and whether it is alive. Dictionaries are by latent level."""

    dialogues: int
    perplexity: float  # an upper bound for the latent models
    wrong_context_perplexity: float
    importance_samples: int  # 0 where the perplexity is exact
    bound: float  # the training loss at full KL weight, in nats a token
    kl: dict[str, float]  # nats a latent
    active_units: dict[str, int]
    information: dict[str, float]  # nats of reconstruction lost a latent when the level is drawn from its prior
    replies: int
    distinct_replies: int
    samples: list[dict[str, str]]  # each has "context" and "response"
    warnings: list[str]
    # Where in training this was measured.
    step: int = 0
    epoch: float = 0.0
    train_loss: float | None = None  # the bound on the training batches since the previous checkup


@dataclass
class Manifest:
    model: str
    preset: str
    settings: Settings
    seed: int
    corpus_digest: str
    train_dialogues: int
    steps: int  # planned; early stopping may finish sooner
    vocabulary_size: int = 0
    parameters: int = 0
    step: int = 0
    best_step: int | None = None  # the step that the saved weights are from
    finished: bool = False
    seconds: float = 0.0
    hardware: str = ""
    history: list[Checkup] = field(default_factory=list)
    tokenizer: str = TOKENIZER
    format: int = FORMAT

    @property
    def label(self) -> str:
        """The name in the paper's tables. A baseline trained without its drop does not claim it."""
        drop = {"vhred": self.settings.word_drop, "vhcr": self.settings.utterance_drop}.get(self.model)
        return self.model.upper() if drop == 0 else LABELS[self.model]

    @property
    def best(self) -> Checkup | None:
        """The validation figures of the saved weights."""
        return next((checkup for checkup in self.history if checkup.step == self.best_step), None)

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1)


def parse_manifest(text: str | bytes, source: Path) -> Manifest:
    try:
        values = json.loads(text)
        if values["format"] != FORMAT:
            raise BadFile(f"{source} has checkpoint format {values['format']}; this version reads format {FORMAT}.")
        if values["tokenizer"] != TOKENIZER:
            raise BadFile(f"{source} was trained with tokeniser {values['tokenizer']}; this version has {TOKENIZER}.")
        if values["model"] not in MODELS:
            raise BadFile(f"{source} names an unknown model, {values['model']!r}.")
        return msgspec.convert(values, Manifest)
    except (ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
        raise BadFile(f"{source} is not a checkpoint's manifest ({type(error).__name__}: {error}).") from None


def read_manifest(folder: Path | str) -> Manifest:
    path = Path(folder) / MANIFEST_FILE
    try:
        return parse_manifest(path.read_bytes(), path)
    except OSError as error:
        raise Refusal(f"{folder} is not a checkpoint folder: {MANIFEST_FILE}: {error.strerror}.") from None


def write_manifest(manifest: Manifest, folder: Path) -> None:
    write_atomically(folder / MANIFEST_FILE, manifest.to_json().encode())


def write_atomically(path: Path, content: bytes) -> None:
    """A kill at any moment leaves the old file or the new one."""
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise Refusal(f"{path} cannot be written: {error.strerror}. The last save is whole.") from None


def record_training(folder: Path, fingerprints: Iterable[int]) -> None:
    import numpy as np
    from safetensors.numpy import save

    write_atomically(folder / TRAINED_ON_FILE, save({"fingerprints": np.unique(np.fromiter(fingerprints, np.int64))}))


def seen_in_training(folder: Path | str, fingerprints: Iterable[int]) -> set[int]:
    """Those of the dialogue fingerprints that the checkpoint trained on."""
    import numpy as np
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    path = Path(folder) / TRAINED_ON_FILE
    try:
        trained_on = load_file(path)["fingerprints"]
    except (OSError, SafetensorError, KeyError) as error:
        raise BadFile(f"{path} cannot be read, so what the checkpoint trained on is unknown ({error}).") from None
    asked = np.fromiter(fingerprints, np.int64)
    return set(asked[np.isin(asked, trained_on)].tolist())
