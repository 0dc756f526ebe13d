"""The names of the automatic metrics and the shape of their results. Light enough for any page to import."""

from collections.abc import Collection
from typing import Literal, TypedDict

from generation.wording import listed

LABELS = {
    "average": "Average",
    "extrema": "Extrema",
    "greedy": "Greedy",
    "dist-1": "Dist-1",
    "dist-2": "Dist-2",
    "ead": "EAD",
    "length": "Length",
    "bleu": "BLEU",
    "chrf": "chrF",
    "perplexity": "Perplexity",
}
EMBEDDING = ("average", "extrema", "greedy")
PAPER = (*EMBEDDING, "dist-1", "dist-2")
HIGHER_IS_BETTER: dict[str, bool | None] = {**dict.fromkeys(LABELS, True), "length": None, "perplexity": False}
VARIANTS = ("standard", "vhcr")
VOCABULARY_SIZE = 20_000
NO_REFERENCE = "Needs a reference: the true next turn of each context."
NO_VECTORS = "Needs word vectors: run `rejoinder import_vectors google-news`, or give it a word2vec or GloVe file."

Role = Literal["system", "reference", "floor"]


class Value(TypedDict):
    value: float | None
    low: float | None
    high: float | None
    n: int
    signature: str
    note: str  # why there is no value, or a caveat


class Row(TypedDict):
    system: str
    system_id: int | None
    role: Role
    responses: int
    values: dict[str, Value]


class Table(TypedDict):
    contexts: int
    left_out: int  # contexts that some system has not answered
    vectors: str | None
    rows: list[Row]


def no_value(note: str, signature: str = "") -> Value:
    return Value(value=None, low=None, high=None, n=0, signature=signature, note=note)


def in_order(row: Row) -> list[tuple[str, Value]]:
    """A stored row's values by metric. PostgreSQL does not keep the order of keys."""
    values, blank = row["values"], no_value("")
    return [(metric, blank | values[metric]) for metric in LABELS if metric in values]


def format_value(metric: str, value: float | None) -> str:
    digits = {"length": 1, "bleu": 2, "chrf": 2, "perplexity": 1}.get(metric, 3)
    return "–" if value is None else f"{value:.{digits}f}"


def notes(rows: list[Row], shown: Collection[str] = LABELS) -> list[str]:
    """Each note once, with the metrics and, unless it is all that are compared, the systems that it is about."""
    compared = {row["system"] for row in rows if row["role"] == "system"}
    noted: dict[str, list[tuple[str, str]]] = {}
    for row in rows:
        for metric, value in in_order(row):
            if value["note"] and metric in shown and row["role"] != "floor":
                noted.setdefault(value["note"], []).append((LABELS[metric], row["system"]))
    lines = []
    for note, places in noted.items():
        metrics, names = (dict.fromkeys(column) for column in zip(*places, strict=True))
        whose = "" if names.keys() >= compared else f" of {listed(names)}"
        lines.append(f"{listed(metrics)}{whose}: {note}")
    return lines
