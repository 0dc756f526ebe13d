"""A job's stored metrics, laid out as a table with notes."""

from typing import Any

from generation.metrics.catalog import LABELS, Table, Value, format_value, in_order, notes


def laid_out(table: Table) -> dict[str, Any]:
    known = [(name, v) for row in table["rows"] for name, v in in_order(row) if v["value"] is not None]
    shown = [name for name in LABELS if name in dict(known)]
    return {
        "contexts": table["contexts"],
        "columns": [LABELS[name] for name in shown],
        "rows": [(row, [_cell(name, row["values"].get(name)) for name in shown]) for row in table["rows"]],
        "notes": [note.replace("`", "") for note in notes([row for row in table["rows"] if row["role"] == "system"])],
        "signatures": dict.fromkeys(value["signature"] for _, value in known),
    }


def _cell(metric: str, value: Value | None) -> tuple[str, str]:
    if value is None:
        return format_value(metric, None), ""
    interval = f"{format_value(metric, value['low'])}–{format_value(metric, value['high'])}"
    return format_value(metric, value["value"]), "" if value["low"] is None else interval
