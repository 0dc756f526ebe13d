"""The automatic metrics of several systems, over the contexts that they all answered."""

import random
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from sys import intern

from csrr_model.activity import showing
from csrr_model.text import tokenize
from generation.metrics.catalog import VOCABULARY_SIZE, Role, Row, Table
from generation.metrics.items import Item, score_context
from generation.metrics.summary import Settings, summarise
from generation.metrics.vectors import Vectors

CONSTANT_SENTENCE = "I don't know what you are talking about, but I think that it is a good thing."


@dataclass
class Answers:
    """One system's responses by context, and their items once they are scored."""

    name: str
    texts: dict[Hashable, str] = field(default_factory=dict)
    system_id: int | None = None
    role: Role = "system"
    items: dict[Hashable, Item] = field(default_factory=dict)


def score_systems(
    references: Mapping[Hashable, str | None],
    systems: Sequence[Answers],
    load_vectors: Callable[[Iterable[str]], Vectors | None],
    variant: str = "standard",
    vocabulary_size: int = VOCABULARY_SIZE,
) -> Table:
    """Score every response, filling each system's `items`, and sum them up beside the floor rows."""
    tokens = cache(lambda text: tuple(map(intern, tokenize(text))))
    known = {key: text for key, text in references.items() if text and tokens(text)}
    everyone = [*systems, *_floors(references, known)]
    texts = {*known.values(), *(text for system in everyone for text in system.texts.values())}
    with showing(lambda: f"Tokenised {tokens.cache_info().currsize:,} of {len(texts):,} texts"):
        words = {word for text in texts for word in tokens(text)}
    vectors = load_vectors(words)

    for system in systems:
        copies = [tokens(text) == tokens(known[key]) for key, text in system.texts.items() if key in known]
        if copies and all(copies):
            system.role = "reference"
    with showing(lambda: f"Scored {max(len(one.items) for one in everyone):,} of {len(references):,} contexts"):
        for key in references:
            answering = [system for system in everyone if key in system.texts]
            said = dict.fromkeys(system.texts[key] for system in answering)
            scored = score_context(tokens(known.get(key, "")), map(tokens, said), vectors, variant)
            items = dict(zip(said, scored, strict=True))
            for system in answering:
                item = items[system.texts[key]]
                system.items[key] = {"length": item["length"]} if system.role == "reference" else item
        settings = Settings(vectors.name if vectors else None, variant, vocabulary_size)
        return summarise_systems(everyone, settings, tokens)


def summarise_systems(
    systems: Sequence[Answers], settings: Settings, tokens: Callable[[str], Sequence[str]] = tokenize
) -> Table:
    """Dist-n falls as a sample grows, so a context that one system has not answered is left out for all."""
    answering = [system.texts for system in systems if system.texts and system.role != "floor"]
    contexts = dict.fromkeys(key for texts in answering for key in texts)
    common = [key for key in contexts if all(key in texts for texts in answering)]
    rows = []
    for system in systems:
        keys = [key for key in common if key in system.texts]
        responses, items = [tokens(system.texts[key]) for key in keys], [system.items[key] for key in keys]
        values = summarise(responses, items, settings, system.role == "reference")
        rows.append(
            Row(system=system.name, system_id=system.system_id, role=system.role, responses=len(keys), values=values)
        )
    return Table(contexts=len(common), left_out=len(contexts) - len(common), vectors=settings.vectors, rows=rows)


def _floors(contexts: Iterable[Hashable], references: dict[Hashable, str]) -> list[Answers]:
    """What replies that ignore the context score: the embedding metrics rate them surprisingly well."""
    if len(references) < 2:
        return []
    keys = random.Random(0).sample(list(references), len(references))
    another = {key: references[other] for key, other in zip(keys, keys[1:] + keys[:1], strict=True)}
    return [
        Answers("Floor: one constant sentence", dict.fromkeys(contexts, CONSTANT_SENTENCE), role="floor"),
        Answers("Floor: a random human reply", another, role="floor"),
    ]
