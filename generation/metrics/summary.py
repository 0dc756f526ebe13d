"""One system's metrics from those of its responses, each with a signature of how it was made."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np

from csrr_model.text import TOKENIZER
from generation.metrics import overlap
from generation.metrics.catalog import EMBEDDING, LABELS, NO_REFERENCE, NO_VECTORS, VOCABULARY_SIZE, Value, no_value
from generation.metrics.diversity import Tokens, distinct, expectation_adjusted_distinct
from generation.metrics.intervals import MIN_ITEMS, Interval, bootstrap_interval, mean_interval
from generation.metrics.items import Item


@dataclass(frozen=True)
class Settings:
    vectors: str | None = None
    variant: str = "standard"
    vocabulary_size: int = VOCABULARY_SIZE

    def signature(self, metric: str, n: int) -> str:
        parts = [metric, f"n:{n}", f"tok:{TOKENIZER}", "case:lower"]
        if metric in EMBEDDING:
            parts += [f"vectors:{self.vectors or 'none'}", f"variant:{self.variant}"]
        elif metric in overlap.SCORERS:
            parts.append(overlap.signature(metric))
        elif metric == "ead":
            parts.append(f"V:{self.vocabulary_size}")
        return "|".join(parts)


def summarise(
    responses: Sequence[Tokens], items: Sequence[Item], settings: Settings, is_reference: bool = False
) -> dict[str, Value]:
    values = {
        "dist-1": _diversity(distinct(responses, 1), len(responses)),
        "dist-2": _diversity(distinct(responses, 2), len(responses)),
        "ead": _diversity(expectation_adjusted_distinct(responses, settings.vocabulary_size), len(responses)),
        "length": _mean([len(tokens) for tokens in responses]),
    }
    compared = [item for item in items if "counts" in item]
    for metric in (*EMBEDDING, *overlap.SCORERS):
        if is_reference:
            values[metric] = no_value("This system is the reference.")
        elif not compared:
            values[metric] = no_value(NO_REFERENCE)
        elif metric in EMBEDDING:
            values[metric] = _embedding(metric, compared, settings)
        else:
            values[metric] = _overlap(metric, compared)
    if not responses:
        values = {metric: no_value("No context was answered by every system.") for metric in values}
    for metric, value in values.items():
        value["signature"] = settings.signature(metric, value["n"])
    return {metric: values[metric] for metric in LABELS if metric in values}


def _value(value: float, n: int, interval: Interval = (None, None), note: str = "") -> Value:
    return Value(value=value, low=interval[0], high=interval[1], n=n, signature="", note=note)


def _diversity(value: float | None, n: int) -> Value:
    # No interval: a resample repeats responses, which by itself lowers these scores.
    return no_value("The responses are too short.") if value is None else _value(value, n)


def _mean(values: list[float], note: str = "") -> Value:
    return _value(fmean(values), len(values), mean_interval(values), note) if values else no_value(note)


def _embedding(metric: str, items: list[Item], settings: Settings) -> Value:
    if not settings.vectors:
        return no_value(NO_VECTORS)
    values = [item[metric] for item in items if metric in item]
    dropped = len(items) - len(values)
    side = "reference or response" if settings.variant == "vhcr" else "reference"
    return _mean(
        values, f"Left out {dropped:,} of {len(items):,} pairs whose {side} has no known word." if dropped else ""
    )


def _overlap(metric: str, items: list[Item]) -> Value:
    counts = np.array([item["counts"][metric] for item in items])
    score = partial(overlap.corpus_score, metric)
    value = score(counts.sum(axis=0).tolist())
    if metric == "bleu" and np.count_nonzero(counts[:, overlap.MATCHED_4_GRAMS]) < MIN_ITEMS:
        note = f"Unstable, so no interval: fewer than {MIN_ITEMS} responses share a 4-gram with their reference."
        return _value(value, len(items), note=note)
    return _value(value, len(items), bootstrap_interval(counts, score))
