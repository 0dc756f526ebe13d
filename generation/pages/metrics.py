"""A job's stored metrics, laid out as a table with notes."""

from collections import defaultdict
from typing import Any

from generation.metrics.catalog import LABELS, Table, Value, format_value


def laid_out(table: Table) -> dict[str, Any]:
    known = [(name, v) for row in table["rows"] for name, v in row["values"].items() if v["value"] is not None]
    shown = [name for name in LABELS if name in dict(known)]
    return {
        "contexts": table["contexts"],
        "columns": [LABELS[name] for name in shown],
        "rows": [(row, [_cell(name, row["values"].get(name)) for name in shown]) for row in table["rows"]],
        "notes": _notes(table),
        "signatures": dict.fromkeys(value["signature"] for _, value in known),
    }


def _cell(metric: str, value: Value | None) -> tuple[str, str]:
    if value is None:
        return format_value(metric, None), ""
    interval = f"{format_value(metric, value['low'])}–{format_value(metric, value['high'])}"
    return format_value(metric, value["value"]), "" if value["low"] is None else interval


def _notes(table: Table) -> list[str]:
    """Each note once, with the metrics and, unless it is all of them, the systems that it is about."""
    rows = [row for row in table["rows"] if row["role"] == "system"]
    cells = defaultdict(list)
    for row in rows:
        for name, value in row["values"].items():
            if value["note"]:
                cells[value["note"]].append((LABELS[name], row["system"]))
    notes = []
    for note, places in cells.items():
        metrics, systems = (dict.fromkeys(names) for names in zip(*places, strict=True))
        whose = f" of {', '.join(systems)}" if len(systems) < len(rows) else ""
        notes.append(f"{', '.join(metrics)}{whose}: {note.replace('`', '')}")
    return notes
