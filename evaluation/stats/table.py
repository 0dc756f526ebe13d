"""The paper's table: systems down, automatic metrics and human criteria across."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from evaluation.stats.report import Report
from evaluation.stats.verdict import leads
from generation.metrics.catalog import HIGHER_IS_BETTER, LABELS, PAPER, Row, format_value, notes
from generation.wording import decimal, interval

ABOVE_ALL, BELOW_BEST = "*", "†"
COMMAND, QUOTED = re.compile("`(.+?)`"), r"“\1”"  # backticks read badly on a page and in a caption


@dataclass(frozen=True)
class Cell:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    digits: int = 2
    best: bool = False
    mark: str = ""
    human: bool = False
    for_these_annotators: str = ""  # a second interval, when annotators are few

    @property
    def text(self) -> str:
        return decimal(self.value, self.digits)

    @property
    def interval(self) -> str:
        return interval(self.low, self.high, self.digits)


@dataclass(frozen=True)
class Column:
    name: str
    cells: dict[str, Cell]  # by system


@dataclass(frozen=True)
class Table:
    systems: list[str]
    floors: list[str]  # what a constant sentence and a random reply score on the automatic metrics
    paper: list[Column]
    human: list[Column]
    further: list[Column]
    legend: str
    metric_notes: list[str]
    further_notes: list[str]

    @property
    def notes(self) -> list[str]:
        return self.metric_notes + self.further_notes

    @property
    def has_second_intervals(self) -> bool:
        return any(cell.for_these_annotators for column in self.human for cell in column.cells.values())

    def rows(self, columns: list[Column], *, floors: bool = True) -> list[tuple[str, list[Cell]]]:
        names = self.systems + (self.floors if floors else [])
        return [(name, [column.cells.get(name, Cell()) for column in columns]) for name in names]


def build_table(report: Report) -> Table:
    # A system that happens to have a floor's name keeps its own row.
    rows = [row for row in report.metrics or [] if (row["role"] == "floor") != (row["system"] in report.systems)]
    floors = [row["system"] for row in rows if row["role"] == "floor"]
    measured = [metric for metric in LABELS if any(metric in row["values"] for row in rows) and metric not in PAPER]
    return Table(
        systems=report.systems,
        floors=floors,
        paper=[] if report.metrics is None else [_metric_column(metric, rows) for metric in PAPER],
        human=_human_columns(report),
        further=[_metric_column(metric, rows) for metric in measured],
        legend=_legend(report),
        metric_notes=[report.metrics_note, *_metric_notes(rows, PAPER)] if report.metrics_note else [],
        further_notes=_metric_notes(rows, measured),
    )


def _legend(report: Report) -> str:
    sources = "contexts only" if report.analysis.counts.annotators == 1 else "both contexts and annotators"
    aside = ", the human reference aside" if report.references else ""
    return (
        f"Human scores are means over contexts, with 95% intervals that allow for {sources}. "
        f"Bold is the best value{aside}. {ABOVE_ALL}: better than every other system{aside}; "
        f"{BELOW_BEST}: worse than the best (p < 0.05 after Holm's correction over all pairs and criteria)."
    )


def _human_columns(report: Report) -> list[Column]:
    columns, digits = {criterion: Column(criterion, {}) for criterion in report.criteria}, report.analysis.digits
    for criterion, lead in leads(report.analysis, report.references).items():
        means = report.analysis.ranked(criterion)
        best = _best({mean.system: mean.mean for mean in means if mean.system not in report.references}, digits)
        marks = dict.fromkeys(lead.beaten, BELOW_BEST) | ({lead.best.system: ABOVE_ALL} if lead.clear else {})
        for mean in means:
            these, mark = mean.for_these_annotators, marks.get(mean.system, "")
            second = interval(these.low, these.high, digits) if these and not mean.note else ""
            cell = Cell(mean.mean, mean.low, mean.high, digits, mean.system in best, mark, True, second)
            columns[criterion].cells[mean.system] = cell
    return list(columns.values())


def _metric_column(metric: str, rows: list[Row]) -> Column:
    digits, higher = len(format_value(metric, 0).partition(".")[2]), HIGHER_IS_BETTER[metric]
    values = {row["system"]: row["values"][metric] for row in rows if metric in row["values"]}
    competing = {
        name: value if higher else -value
        for name in {row["system"] for row in rows if row["role"] == "system"} & values.keys()
        if (value := values[name]["value"]) is not None
    }
    best = set() if higher is None else _best(competing, digits)
    cells = {name: Cell(v["value"], v["low"], v["high"], digits, name in best) for name, v in values.items()}
    return Column(LABELS[metric], cells)


def _best(values: dict[str, float], digits: int) -> set[str]:
    """Values that print alike are best together; when all do, none is."""
    top = round(max(values.values(), default=0), digits)
    best = {name for name, value in values.items() if round(value, digits) == top}
    return best if len(best) < len(values) else set()


def _metric_notes(rows: list[Row], shown: Collection[str]) -> list[str]:
    return [COMMAND.sub(QUOTED, note) for note in notes(rows, shown)]
