"""The table in each format that it can be exported in."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from evaluation.stats.latex import as_latex
from evaluation.stats.report import Report
from evaluation.stats.table import Cell, Table, build_table
from generation.sheets import as_csv, as_jsonl, as_workbook

Sheet = tuple[Sequence[str], list[list[Any]]]
MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$]|^[#+=-]")


def write_table(report: Report, format: str) -> bytes:
    writers: dict[str, Callable[[Table], bytes]] = {
        "csv": lambda table: b"".join(as_csv(*_flat(report, table))),
        "jsonl": lambda table: b"".join(as_jsonl(*_flat(report, table))),
        "xlsx": lambda table: b"".join(as_workbook(_sheets(report, table))),
        "json": lambda table: (json.dumps(report.document(), ensure_ascii=False, allow_nan=False) + "\n").encode(),
        "md": lambda table: _markdown(report, table).encode(),
        "tex": lambda table: as_latex(report, table).encode(),
    }
    return writers[format](build_table(report))


def _flat(report: Report, table: Table) -> Sheet:
    """One row a system: the paper's columns first, then the rest."""
    values = [*table.paper, *table.human, *table.further]
    bounded = [*table.human, *(c for c in values if any(v.low is not None and not v.human for v in c.cells.values()))]
    means = {(mean.system, mean.criterion): mean for mean in report.analysis.systems}
    columns = ["system", *(column.name for column in values)]
    columns += [f"{column.name} {end}" for column in bounded for end in ("low", "high")]
    columns += [f"{criterion} {part}" for criterion in report.criteria for part in ("cluster", "ratings")]
    note = " ".join([*report.warnings, *table.notes])
    rows = []
    for (system, cells), (_, ends) in zip(table.rows(values, floors=False), table.rows(bounded), strict=False):
        row: list[Any] = [system, *(cell.value for cell in cells), *(end for c in ends for end in (c.low, c.high))]
        for mean in (means.get((system, criterion)) for criterion in report.criteria):
            row += [mean.cluster, mean.ratings] if mean else [None, 0]
        rows.append([*row, note])
    return _distinct([*columns, "note"]), rows


def _distinct(columns: list[str]) -> list[str]:
    """A criterion may be called Length, as a metric is."""
    seen: dict[str, None] = {}
    for name in columns:
        while name in seen:
            name += " (2)"
        seen[name] = None
    return list(seen)


def _sheets(report: Report, table: Table) -> dict[str, Sheet]:
    document = report.document()
    sheets = {"Table": _flat(report, table)}
    parts = {"Means": "systems", "Pairs": "pairs", "Agreement": "agreement", "Z-scores": "z_scores"}
    parts |= {"Positions": "position_effects", "Metrics": "metrics", "Correlations": "correlations"}
    for title, key in parts.items():
        if records := [_unnested(record) for record in document.get(key, [])]:
            columns = list(dict.fromkeys(column for record in records for column in record))
            sheets[title] = (columns, [[record.get(column) for column in columns] for record in records])
    sheets["Notes"] = (["note"], [[note] for note in (*report.warnings, report.headline, *table.notes)])
    return sheets


def _unnested(record: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= {f"{key} {part}": inner for part, inner in value.items()} if isinstance(value, dict) else {key: value}
    return flat


def _markdown(report: Report, table: Table) -> str:
    columns = [*table.paper, *table.human, *table.further]
    lines = [["System", *(markdown_text(column.name) for column in columns)], [":--", *["--:"] * len(columns)]]
    lines += [[markdown_text(name), *map(_markdown_cell, cells)] for name, cells in table.rows(columns)]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join([grid, *map(markdown_text, [*report.warnings, table.legend, *table.notes])]) + "\n"


def _markdown_cell(cell: Cell) -> str:
    text = (f"**{cell.text}**" if cell.best else cell.text) + (f" {markdown_text(cell.mark)}" if cell.mark else "")
    return f"{text} ({cell.interval})" if cell.human and cell.interval else text


def markdown_text(text: str) -> str:
    return MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))
