"""Making each kind of system speak. Heavy libraries are imported when a system first needs them."""

import gc
from collections.abc import Sequence

from csrr_model.config import Decoding
from csrr_model.errors import Refusal
from generation.models import Context, Corpus, System
from generation.speakers.answers import Answer, Speaker
from generation.systems import hub_is_installed, weights_of

__all__ = ["Answer", "speaker_for"]

_loaded: dict[object, Speaker] = {}


def speaker_for(system: System, corpus: Corpus | None) -> Speaker:
    """The latest one stays loaded. Only one, since two models may not fit in a GPU."""
    weights = weights_of(system) if system.kind == System.Kind.CHECKPOINT else None
    key = (system.pk, system.created_at, weights, corpus.created_at if corpus and system.is_floor else None)
    if key not in _loaded:
        if _loaded:
            _loaded.clear()
            gc.collect()
        _loaded[key] = _load(system, corpus)
    return _loaded[key]


def _load(system: System, corpus: Corpus | None) -> Speaker:
    if system.kind == System.Kind.CHECKPOINT:
        return _checkpoint(system)
    if system.kind == System.Kind.HUB:
        if not hub_is_installed():
            raise Refusal("The worker lacks the transformers package. Install it there, then retry.")
        from generation.speakers.hub import HubModel

        return HubModel(**system.settings)
    if system.kind == System.Kind.ENDPOINT:
        from generation.speakers.endpoint import Endpoint

        return Endpoint(**system.settings)
    from generation.speakers.floors import load_floor

    assert corpus is not None
    return load_floor(system.kind, corpus)


def _checkpoint(system: System) -> Speaker:
    from csrr_model.responder import Responder

    responder = Responder.load(system.folder)

    def speak(contexts: Sequence[Context], decoding: Decoding, seed: int) -> list[Answer]:
        return [Answer(text) for text in responder.respond([context.turns for context in contexts], decoding, seed)]

    return speak
