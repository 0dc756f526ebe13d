"""Every download of a study. Browser, API and command line all call `export`."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.utils.text import slugify

from csrr_model.errors import Refusal
from evaluation.models import Study
from evaluation.results.rating_rows import RATING_COLUMNS, rating_rows
from generation import audit, sheets
from generation.attachments import Export
from generation.metrics.catalog import LABELS

FIGURES = ("means", "distributions", "pairs", "metrics")
FORMATS = {  # the first of each is its default
    "table": ("csv", "xlsx", "md", "tex", "json", "jsonl"),
    "ratings": ("csv", "xlsx", "jsonl"),
    "methods": ("md",),
    "archive": ("zip",),
    **dict.fromkeys(FIGURES, ("svg", "pdf")),
}
OTHER_NAMES = {"latex": "tex", "markdown": "md"}
SCOPES = ("job", "sample")
MEDIA_TYPES = sheets.MEDIA_TYPES | {
    "json": "application/json",
    "md": "text/markdown; charset=utf-8",
    "tex": "application/x-tex; charset=utf-8",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "zip": "application/zip",
}


def checked_format(what: str, format: str) -> str:
    if what not in FORMATS:
        raise Refusal(f"There is no export called {what!r}. Choose from: {', '.join(FORMATS)}.")
    format = OTHER_NAMES.get(format.lower(), format.lower()) or FORMATS[what][0]
    if format not in FORMATS[what]:
        raise Refusal(f"{what!r} does not come as {format!r}. Choose from: {', '.join(FORMATS[what])}.")
    return format


def export(study: Study, what: str, format: str, by: User | None, *, scope: str = "job", metric: str = "") -> Export:
    """`scope` says what the automatic metrics are over; `metric` is the one that the `metrics` figure shows."""
    format = checked_format(what, format)
    if scope not in SCOPES:
        raise Refusal(f"The scope of the metrics is {' or '.join(SCOPES)}, not {scope!r}.")
    if metric and metric not in LABELS:
        raise Refusal(f"There is no metric {metric!r}. Choose from: {', '.join(LABELS)}.")
    if what == "ratings":
        pieces: Iterable[bytes] = sheets.WRITERS[format](RATING_COLUMNS, rating_rows(study))
    else:
        pieces = _analysed(study, what, format, scope, metric)
    audit.record(by, "export", study, f"{what}.{format}")
    stem = "-".join([slugify(study.name)[:60] or "study", *["simulated"] * study.simulated, what])
    return Export(f"{stem}.{format}", MEDIA_TYPES[format], pieces)


def _analysed(study: Study, what: str, format: str, scope: str, metric: str) -> Iterable[bytes]:
    # These load NumPy and SciPy, which neither the ratings export nor any other page needs.
    from evaluation.results.archive import archive
    from evaluation.results.figures import figure_file
    from evaluation.results.methods import methods_document
    from evaluation.results.summary import Results
    from evaluation.stats.formats import write_table

    results = Results(study, over_sample=scope == "sample")
    if what == "archive":
        return archive(results)
    if what == "methods":
        return [methods_document(results).encode()]
    if what == "table":
        return [write_table(results.report, format)]
    return list(figure_file(results, what, format, metric))
