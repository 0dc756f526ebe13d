"""A trained checkpoint at work: text in, text and figures out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from csrr_model import checkup
from csrr_model.checkpoint import load_network
from csrr_model.config import IMPORTANCE_SAMPLES, Decoding
from csrr_model.conversations import Conversations, encode
from csrr_model.corpora import Dialogue, fingerprint
from csrr_model.devices import Hardware, choose_hardware, enough_memory
from csrr_model.errors import Refusal
from csrr_model.manifest import Checkup, Manifest, read_manifest, seen_in_training
from csrr_model.networks import Network
from csrr_model.reporting import tracked
from csrr_model.search import generate
from csrr_model.vocabulary import Vocabulary

ROWS_AT_ONCE = 512  # contexts times beam width


@dataclass
class Responder:
    folder: Path
    manifest: Manifest
    network: Network
    vocabulary: Vocabulary
    hardware: Hardware
    progress: bool = False  # bars in a terminal

    @classmethod
    def load(
        cls, folder: Path | str, device: str = "auto", precision: str = "auto", progress: bool = False
    ) -> "Responder":
        folder, hardware = Path(folder), choose_hardware(device, precision)
        manifest = read_manifest(folder)
        with enough_memory(f"The model in {folder} does not fit on this device."):
            network, vocabulary = load_network(folder, manifest)
            return cls(folder, manifest, network.to(hardware.device), vocabulary, hardware, progress)

    def respond(
        self, contexts: Sequence[Sequence[str]], decoding: Decoding, seed: int, batch_size: int | None = None
    ) -> list[str]:
        """Up to rounding, each reply depends on the seed and its own context alone."""
        data = self._encode([(*(context or [""]), "") for context in contexts])
        with self._running():
            batches = tracked(data.batches(batch_size or ROWS_AT_ONCE // decoding.beam), "Generating", self.progress)
            return [self.vocabulary.text(ids) for b in batches for ids in generate(self.network, b, decoding, seed)]

    def perplexity(self, dialogues: Sequence[Dialogue], samples: int = IMPORTANCE_SAMPLES, seed: int = 0) -> float:
        """Of the last turns. For a latent model it is an upper bound, which more samples tighten."""
        with self._running():
            return checkup.perplexity(self.network, self._held_out(dialogues), samples, seed, self.progress)

    def check_up(self, dialogues: Sequence[Dialogue], samples: int = IMPORTANCE_SAMPLES, seed: int = 0) -> Checkup:
        with self._running():
            return checkup.check_up(
                self.network, self.vocabulary, self._held_out(dialogues), samples, seed, self.progress
            )

    def _held_out(self, dialogues: Sequence[Dialogue]) -> Conversations:
        if not dialogues:
            raise Refusal("There are no dialogues to evaluate on.")
        if seen := seen_in_training(self.folder, (fingerprint(dialogue.turns) for dialogue in dialogues)):
            raise Refusal(
                f"{self.folder} was trained on {len(seen):,} of these {len(dialogues):,} dialogues, so they cannot "
                "test it. Evaluate on the corpus that it was trained with, or on other dialogues."
            )
        return self._encode([dialogue.turns for dialogue in dialogues])

    def _encode(self, dialogues: Sequence[Sequence[str]]) -> Conversations:
        return encode(dialogues, self.vocabulary, self.manifest.settings)

    @contextmanager
    def _running(self) -> Iterator[None]:
        with enough_memory("Use a smaller batch or beam."), self.hardware.autocast():
            yield
