"""Trying a system on a typed dialogue. A worker answers, so that no web process loads a model."""

from dataclasses import asdict

from django.contrib.auth.models import User

from csrr_model.config import Decoding
from csrr_model.errors import Refusal
from generation.jobs import DEFAULT_DECODING
from generation.models import System, Trial
from generation.systems import queue_of
from generation.waking import wake

TRIABLE = (System.Kind.CHECKPOINT, System.Kind.HUB, System.Kind.ENDPOINT)
MAX_CHARACTERS = 10_000


def start_trial(system: System, turns: list[str], owner: User, decoding: Decoding = DEFAULT_DECODING) -> Trial:
    turns = [turn.strip() for turn in turns if turn.strip()]
    if system.kind not in TRIABLE:
        raise Refusal(f"{system.name!r} is no model, so there is nothing to try.")
    if not 0 < sum(map(len, turns)) <= MAX_CHARACTERS:
        raise Refusal(f"Type at least one turn, and {MAX_CHARACTERS:,} characters at most.")
    queue = queue_of(system)
    trial = Trial.objects.create(system=system, turns=turns, decoding=asdict(decoding), owner=owner, queue=queue)
    wake([queue])
    return trial
