"""The built-in systems that any model should beat, and the human that none should."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from csrr_model.config import Decoding
from csrr_model.errors import Refusal
from generation.corpora import read_whole
from generation.models import Context, Corpus, System
from generation.sampling import draw
from generation.speakers.answers import Answer, Speaker
from generation.systems import NO_REFERENCE, STOCK_PHRASE

MAX_PAIRS = 200_000
WORD = re.compile(r"\w+|[?!]")


class Pair(NamedTuple):
    turn: str
    reply: str


def load_floor(kind: str, corpus: Corpus) -> Speaker:
    if kind == System.Kind.STOCK:
        return lambda contexts, decoding, seed: [Answer(STOCK_PHRASE) for _ in contexts]
    if kind == System.Kind.REFERENCE:
        return lambda contexts, decoding, seed: [_reference(context) for context in contexts]
    pool = Pool(corpus)
    return pool.draw_replies if kind == System.Kind.RANDOM else Retrieval(pool)


def _reference(context: Context) -> Answer:
    return Answer(error=NO_REFERENCE) if context.reference is None else Answer(context.reference)


class Pool:
    """Turns and their replies from the training split, or from the other contexts where there is none."""

    def __init__(self, corpus: Corpus) -> None:
        self.own_pair: dict[str, int] = {}
        if corpus.dialogues.get("train"):
            pairs = (Pair(*pair) for each in read_whole(corpus).splits["train"] for pair in pairwise(each.turns))
            self.pairs = list(islice(pairs, MAX_PAIRS))
        else:
            contexts = list(corpus.contexts.exclude(reference=None).order_by("pk")[:MAX_PAIRS])
            self.pairs = [Pair(context.turns[-1], context.reference or "") for context in contexts]
            self.own_pair = {context.key: place for place, context in enumerate(contexts)}
        if len(self.pairs) < 2:
            raise Refusal(f"{corpus.name!r} has too few replies to choose from.")

    def draw_replies(self, contexts: Sequence[Context], decoding: Decoding, seed: int) -> list[Answer]:
        return [self.draw_reply(context, seed) for context in contexts]

    def draw_reply(self, context: Context, seed: int) -> Answer:
        own = self.own_pair.get(context.key, len(self.pairs))
        place = draw(seed, f"reply to {context.key}") % (len(self.pairs) - (context.key in self.own_pair))
        return Answer(self.pairs[place + (place >= own)].reply)


class Retrieval:
    """Cosine of TF-IDF vectors with smoothed idf. A turn that shares no word with the pool gets a random reply."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        turns = [pair.turn for pair in pool.pairs]
        frequencies = Counter(word for turn in turns for word in dict.fromkeys(_words(turn)))
        self.columns = {word: column for column, word in enumerate(frequencies)}
        self.idf = np.log((1 + len(turns)) / (1 + np.array(list(frequencies.values())))) + 1
        vectors = self._vectors(turns)
        lengths = np.sqrt(vectors.power(2).sum(axis=1)).clip(min=1)
        self.index = vectors.multiply(1 / lengths[:, None]).T.tocsr()  # (words, pairs)

    def __call__(self, contexts: Sequence[Context], decoding: Decoding, seed: int) -> list[Answer]:
        queries = self._vectors(context.turns[-1] for context in contexts)
        answers = []
        for row, context in enumerate(contexts):
            span = slice(queries.indptr[row], queries.indptr[row + 1])
            likeness = queries.data[span] @ self.index[queries.indices[span]]  # (pairs,)
            if context.key in self.pool.own_pair:
                likeness[self.pool.own_pair[context.key]] = 0
            best = likeness.argmax()
            answers.append(
                Answer(self.pool.pairs[best].reply) if likeness[best] else self.pool.draw_reply(context, seed)
            )
        return answers

    def _vectors(self, turns: Iterable[str]) -> sparse.csr_array:
        rows = [[self.columns[word] for word in _words(turn) if word in self.columns] for turn in turns]
        columns = np.array([column for row in rows for column in row], dtype=int)
        starts = np.cumsum([0, *map(len, rows)])
        vectors = sparse.csr_array((self.idf[columns], columns, starts), shape=(len(rows), len(self.columns)))
        vectors.sum_duplicates()
        return vectors


def _words(turn: str) -> list[str]:
    return WORD.findall(turn.casefold())
