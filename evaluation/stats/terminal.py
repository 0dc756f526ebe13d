"""A report as `rejoinder analyze` prints it."""

import re
import textwrap
from collections.abc import Iterator

from evaluation.stats.details import details
from evaluation.stats.report import Report
from evaluation.stats.table import ABOVE_ALL, BELOW_BEST, build_table
from evaluation.stats.verdict import explanation, leads
from generation.wording import counted

WIDTH = 110
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # a name must not be able to drive the terminal


def as_text(report: Report) -> str:
    return "\n".join(CONTROL.sub(" ", line).rstrip() for line in _lines(report)) + "\n"


def _lines(report: Report) -> Iterator[str]:
    counts, table = report.analysis.counts, build_table(report)
    yield (
        f"{report.title}: {counted(counts.scores, 'score')} on {counted(counts.contexts, 'context')} "
        f"from {counted(counts.annotators, 'annotator')}"
    )
    yield from _wrapped(*report.warnings, "", report.headline)
    if not counts.scores:
        return
    yield ""
    rows = [[name, *(f"{cell.text}{cell.mark:1}" for cell in cells)] for name, cells in table.rows(table.human)]
    yield from _aligned([["System", *(f"{name} " for name in report.criteria)], *rows], names=1)
    yield from _wrapped(f"{ABOVE_ALL} better than every other system; {BELOW_BEST} worse than the best", "")
    for criterion, lead in leads(report.analysis, report.references).items():
        yield from _wrapped(f"{criterion}: {explanation(lead)}")
    for detail in details(report).values():
        yield from _wrapped("", detail.title.upper(), detail.explanation, "")
        yield from _aligned([detail.columns, *detail.rows], detail.names)
        yield from _wrapped(*detail.notes)


def _wrapped(*paragraphs: str) -> Iterator[str]:
    for paragraph in paragraphs:
        yield from textwrap.wrap(paragraph, WIDTH) or [""]


def _aligned(rows: list[list[str]], names: int) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = enumerate(zip(row, widths, strict=True))
        yield "  ".join(cell.ljust(width) if place < names else cell.rjust(width) for place, (cell, width) in cells)
