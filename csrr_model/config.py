"""What can be chosen about a model, its training and its decoding."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from csrr_model.errors import Refusal

MODELS = ("hred", "vhred", "vhcr", "csrr")
LABELS = {"hred": "HRED", "vhred": "VHRED+w.d", "vhcr": "VHCR+u.d", "csrr": "CSRR"}
IMPORTANCE_SAMPLES = 20
MAX_BEAM = 100
MAX_REPLY_TOKENS = 1000

_CHOICES = {"pairs": ("last", "random", "all"), "optimizer": ("adam", "muon")}
_SHARES = ("dropout", "word_drop", "utterance_drop")
_MAY_BE_ZERO = (*_SHARES, "common_words", "free_nats", "weight_decay", "warmup_steps", "kl_steps", "patience")


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's. docs/models.md explains each field."""

    vocabulary: int = 20_000
    min_count: int = 5
    turn_tokens: int = 14
    max_turns: int = 10

    embedding: int = 500
    encoder_hidden: int = 1000  # in each direction
    hidden: int = 1000
    latent: int = 100
    word_drop: float = 0.25  # VHRED only
    utterance_drop: float = 0.25  # VHCR only
    pairs: str = "last"  # CSRR only: the query-response pairs of a conversation that it trains on

    # Aids for short runs. The paper uses none.
    tie_embeddings: bool = False
    common_words: int = 0  # above 0, rarer words are predicted through two frequency classes
    layer_norm: bool = False
    feed_condition: bool = False
    dropout: float = 0.0
    free_nats: float = 0.0

    optimizer: str = "adam"
    learning_rate: float = 1e-4
    weight_decay: float = 0.0
    warmup_steps: int = 0
    decay: bool = False
    clip: float = 1.0
    batch_size: int = 80
    steps: int = 30_000
    epochs: int = 100  # ends the run before `steps` on a small corpus
    kl_steps: int = 15_000

    validate_every: int = 500
    validation_dialogues: int = 5000
    keep_best: bool = True
    patience: int = 10  # validations without a better bound before stopping; 0 never stops early

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name in _CHOICES and value not in _CHOICES[name]:
                raise Refusal(f"{name} must be one of {', '.join(_CHOICES[name])}, not {value!r}.")
            if isinstance(value, bool | str):
                continue
            if not math.isfinite(value) or value < 0 or (value == 0 and name not in _MAY_BE_ZERO):
                raise Refusal(f"{name} must be {'0 or more' if name in _MAY_BE_ZERO else 'above 0'}, not {value}.")
            if name in _SHARES and value >= 1:
                raise Refusal(f"{name} is a share and must be below 1, not {value}.")
        if self.max_turns < 2:
            raise Refusal("max_turns must be 2 or more: a context and its response.")


_SMALL = Settings(
    vocabulary=8000,
    embedding=128,
    encoder_hidden=128,
    hidden=256,
    latent=32,
    pairs="all",
    tie_embeddings=True,
    common_words=400,
    layer_norm=True,
    feed_condition=True,
    dropout=0.15,
    free_nats=2.0,
    optimizer="muon",
    learning_rate=5e-3,
    weight_decay=0.1,
    warmup_steps=50,
    decay=True,
    batch_size=64,
    steps=3000,
    epochs=30,
    kl_steps=500,
    validate_every=500,
    validation_dialogues=1000,
    patience=0,
)
# A few hundred dialogues are too few to generalise from. The demo learns them by heart, so that its replies are
# at least sentences, and therefore keeps the last weights.
_DEMO = replace(
    _SMALL,
    min_count=1,
    turn_tokens=24,
    embedding=64,
    encoder_hidden=48,
    hidden=128,
    latent=16,
    common_words=0,
    dropout=0.0,
    learning_rate=1e-2,
    warmup_steps=10,
    batch_size=24,
    steps=250,
    kl_steps=100,
    validate_every=50,
    validation_dialogues=100,
    keep_best=False,
)
PRESETS = {"paper": Settings(), "small": _SMALL, "demo": _DEMO}


def require_model(model: str) -> None:
    if model not in MODELS:
        raise Refusal(f"There is no model {model!r}. Choose from {', '.join(MODELS)}.")


def choose_settings(preset: str, overrides: Mapping[str, Any] | None = None, corpus_format: str = "") -> Settings:
    """A preset with overrides, whose values may be text from a command line."""
    if preset not in PRESETS:
        raise Refusal(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    settings = PRESETS[preset]
    if preset == "paper" and corpus_format.lower().startswith("ubuntu"):
        settings = replace(settings, kl_steps=250_000, steps=500_000, validate_every=5000)
    return replace(settings, **{name: _typed(name, value) for name, value in (overrides or {}).items()})


def _typed(name: str, value: Any) -> Any:
    kinds: dict[str, Any] = {field.name: field.type for field in fields(Settings)}
    if name not in kinds:
        raise Refusal(f"There is no setting {name!r}. Choose from {', '.join(kinds)}.")
    kind, text = kinds[name], str(value).strip().lower()
    try:
        return {"true": True, "false": False}[text] if kind is bool else kind(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise Refusal(f"{name} must be {wanted}, not {value!r}.") from None


@dataclass(frozen=True)
class Decoding:
    """Temperature 0 is greedy decoding, or beam search with `beam` above 1. Any other temperature samples."""

    beam: int = 1
    temperature: float = 0.0
    top_p: float = 1.0
    max_tokens: int = 30

    def __post_init__(self) -> None:
        if not 1 <= self.beam <= MAX_BEAM:
            raise Refusal(f"The beam must be from 1 to {MAX_BEAM}, not {self.beam}.")
        if not 0 <= self.temperature < math.inf:
            raise Refusal(f"The temperature must be 0 or more, not {self.temperature}.")
        if not 0 < self.top_p <= 1:
            raise Refusal(f"Top-p must be above 0 and at most 1, not {self.top_p}.")
        if not 1 <= self.max_tokens <= MAX_REPLY_TOKENS:
            raise Refusal(f"The length limit must be from 1 to {MAX_REPLY_TOKENS} tokens, not {self.max_tokens}.")
        if self.beam > 1 and self.temperature > 0:
            raise Refusal("Beam search does not sample. Set the temperature to 0, or the beam to 1.")
        if self.top_p < 1 and self.temperature == 0:
            raise Refusal("Top-p applies to sampling only. Set a temperature above 0, or top-p to 1.")

    def __str__(self) -> str:
        if self.temperature > 0:
            return f"sampling (temperature {self.temperature:g}, top-p {self.top_p:g})"
        return "greedy" if self.beam == 1 else f"beam {self.beam}"
