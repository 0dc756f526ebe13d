"""One zip file with all that a reviewer or a later reader needs. It holds no link, identity or server address."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from tempfile import TemporaryFile
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from evaluation.models import Entry, Item, Study
from evaluation.results.figures import figure_file, panels, plottable_metrics
from evaluation.results.methods import methods_document
from evaluation.results.rating_rows import RATING_COLUMNS, rating_rows
from evaluation.results.records import item_batches, pseudonyms
from evaluation.results.summary import Results
from evaluation.stats.formats import write_table
from evaluation.studies.drafts import FROZEN_FIELDS
from generation.metrics.catalog import in_order
from generation.sheets import as_csv, as_jsonl
from generation.snapshot import snapshot

CONTENTS = """\
methods.md       a methods paragraph; fill in what stands in [brackets]
table.*          the results; table.json and table.xlsx hold every test
signatures.csv   how each automatic metric was computed
figures/         every figure as SVG and PDF
ratings.jsonl    every score, with its text unchanged; `rejoinder analyze ratings.jsonl` gives the table again
ratings.csv      the same for spreadsheets
responses.jsonl  the contexts and responses that were rated; `rejoinder create_study` reads it
comments.csv     annotators' comments and reasons for skipping; read them before you publish them
design.json      the design as launch froze it
"""


class _Outbox:
    """What ZipFile writes to. As it cannot seek, the archive can leave piece by piece."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, piece: bytes) -> int:
        self.pieces.append(piece)
        return len(piece)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass

    def take(self) -> bytes:
        pieces, self.pieces = self.pieces, []
        return b"".join(pieces)


def archive(results: Results) -> Iterator[bytes]:
    # Whatever can be refused is refused here, before a download has begun.
    with snapshot():  # the tables are of just these ratings, even while people rate
        return _zipped(dict(_files(results)))


def _spooled(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Made at once and kept on disk, so that a slow download holds nothing in the database."""

    def through_a_file() -> Iterator[bytes]:
        with TemporaryFile() as file:
            file.writelines(pieces)
            file.seek(0)
            yield b""
            yield from iter(partial(file.read, 2**16), b"")

    next(spool := through_a_file())
    return spool


def _zipped(files: dict[str, Iterable[bytes]]) -> Iterator[bytes]:
    outbox = _Outbox()
    with ZipFile(outbox, "w", ZIP_DEFLATED) as zipped:
        for name, pieces in files.items():
            with zipped.open(name, "w", force_zip64=name.startswith("ratings")) as member:
                for piece in pieces:
                    member.write(piece)
                    if ready := outbox.take():
                        yield ready
    yield outbox.take()


def _files(results: Results) -> Iterator[tuple[str, Iterable[bytes]]]:
    study, report = results.study, results.report
    yield "README.txt", ["\n\n".join([study.name, *report.warnings, CONTENTS]).encode()]
    yield "methods.md", [methods_document(results).encode()]
    for format in ("csv", "xlsx", "md", "tex", "json"):
        yield f"table.{format}", [write_table(report, format)]
    values = [(row["system"], *pair) for row in report.metrics or () for pair in in_order(row)]
    signatures = [(system, metric, value["value"], value["signature"]) for system, metric, value in values]
    yield "signatures.csv", as_csv(("system", "metric", "value", "signature"), signatures)
    figures = {name: (name, "") for name in ("means", "distributions", "pairs") if panels(results, name)}
    figures |= {f"metrics-{metric}": ("metrics", metric) for metric in plottable_metrics(results)}
    for name, (figure, metric) in figures.items():
        for format in ("svg", "pdf"):
            yield f"figures/{name}.{format}", figure_file(results, figure, format, metric)
    yield "ratings.jsonl", _spooled(as_jsonl(RATING_COLUMNS, rating_rows(study)))
    yield "ratings.csv", _spooled(as_csv(RATING_COLUMNS, rating_rows(study)))
    yield "responses.jsonl", as_jsonl(("context_id", "context", "system", "response", "reference"), _responses(study))
    yield "comments.csv", list(as_csv(("context_id", "annotator", "comment", "skipped_because"), _comments(study)))
    yield "design.json", [json.dumps(_design(study), ensure_ascii=False, indent=2).encode()]


def _responses(study: Study) -> Iterator[tuple[Any, ...]]:
    columns = ("response__system__name", "response__text", "response__context__reference")
    for items in item_batches(study, Item.Kind.RATED):
        entries = Entry.objects.filter(reply__item__in=items).order_by("reply__item__position", "response__system_id")
        yield from entries.values_list("reply__item__key", "reply__item__turns", *columns)


def _comments(study: Study) -> Iterator[tuple[str, ...]]:
    remarked = study.assignments.exclude(comment="", skip_reason="").order_by("pk")
    rows, names = list(remarked.values_list("item__key", "annotator", "comment", "skip_reason")), pseudonyms(study)
    for key, annotator, comment, skip_reason in rows:
        yield key, names[annotator], comment, skip_reason


def _design(study: Study) -> dict[str, Any]:
    job = study.job
    return {
        "name": study.name,
        "simulated": study.simulated,
        "rejoinder": _version(),
        "launched_at": study.launched_at and study.launched_at.isoformat(timespec="seconds"),
        "job": {"name": job.name, "corpus": job.corpus.name, "seed": job.seed, "decoding": job.decoding},
        "systems": list(study.systems.order_by("name").values("name", "kind")),
        "criteria": list(study.criteria.values("name", "question", "labels", "control")),
        **{field: getattr(study, field) for field in (*FROZEN_FIELDS, "levelled", "quota")},
        "lease_seconds": study.lease.total_seconds(),
    }


def _version() -> str | None:
    try:
        return version("rejoinder")
    except PackageNotFoundError:  # run from a checkout that was never installed
        return None
