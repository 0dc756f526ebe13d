"""Which contexts a job answers, and whether a system may be tested on them."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

from csrr_model.corpora import fingerprint
from csrr_model.corpora.dialogues import MAX_TURNS
from csrr_model.errors import Refusal
from csrr_model.manifest import seen_in_training
from generation.models import Corpus, System
from generation.systems import without_paths


def draw(seed: int, key: str) -> int:
    """A random number that depends on the seed and one context alone."""
    return int.from_bytes(blake2b(f"{seed}:{key}".encode(), digest_size=8).digest())


def sample_contexts(corpus: Corpus, split: str, count: int | None, seed: int) -> list[int]:
    """Ids, in an order that the seed fixes, so that a longer sample holds every shorter one."""
    keys = dict(corpus.contexts.filter(split=split).values_list("pk", "key"))
    if not keys:
        raise Refusal(f"{corpus.name!r} has no {split} contexts.")
    if count is not None and not 1 <= count <= len(keys):
        raise Refusal(f"{corpus.name!r} has {len(keys):,} {split} contexts: choose from 1 to that, not {count:,}.")
    if count in (None, len(keys)):
        return sorted(keys)  # the corpus's own order, which is that of outputs made for the whole split elsewhere
    return sorted(keys, key=lambda pk: draw(seed, keys[pk]))[:count]


def refuse_training_data(corpus: Corpus, systems: Iterable[System], context_ids: Sequence[int]) -> None:
    checkpoints = [system for system in systems if system.kind == System.Kind.CHECKPOINT]
    if not checkpoints:
        return
    wanted = set(context_ids)
    keys = {
        fingerprint([*turns, *([reference] if reference else [])][:MAX_TURNS]): key
        for pk, key, turns, reference in corpus.contexts.values_list("pk", "key", "turns", "reference")
        if pk in wanted
    }
    for system in checkpoints:
        try:
            seen = seen_in_training(system.folder, keys)
        except Refusal as refusal:
            raise Refusal(without_paths(system, str(refusal))) from None
        if seen:
            raise Refusal(
                f"{system.name!r} was trained on {len(seen):,} of these {len(wanted):,} dialogues "
                f"({min(keys[each] for each in seen)!r} is one), so its results on them would mean nothing. "
                "Use the corpus that it was trained with, whose test split it has not seen."
            )
