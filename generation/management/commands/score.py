from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from csrr_model.activity import showing
from csrr_model.errors import Refusal
from generation.command import RejoinderCommand
from generation.metrics.catalog import LABELS, VARIANTS, VOCABULARY_SIZE, Row, Table, format_value, notes
from generation.responses_file import ResponseSet, read_responses
from generation.scoring import vector_store


class Command(RejoinderCommand):
    help = "Compute the automatic metrics of a responses file."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("responses", type=Path, help="columns context_id, context, system, response, reference")
        parser.add_argument("--vectors", type=Path, help="a word2vec or GloVe file (default: the imported vectors)")
        parser.add_argument("--variant", choices=VARIANTS, default="standard", help="of the embedding metrics")
        parser.add_argument("--vocabulary-size", type=int, default=VOCABULARY_SIZE, metavar="V", help="for EAD")
        parser.add_argument("--encoding", default="utf-8", help="of the responses file")
        parser.add_argument("--json", action="store_true", help="print one JSON document, with intervals")

    def handle(self, *args: Any, **options: Any) -> None:
        if not 0 < options["vocabulary_size"] <= 10**9:
            raise Refusal("--vocabulary-size must be between 1 and a billion.")
        with showing(lambda: "Reading the responses"):
            found = read_responses(options["responses"], encoding=options["encoding"])
        _refuse_disjoint_systems(found)

        from generation.metrics.table import Answers, score_systems
        from generation.metrics.vectors import read_store, read_vectors

        systems = {name: Answers(name) for name in found.systems}
        for (key, name), text in found.responses.items():
            systems[name].texts[key] = text
        table = score_systems(
            {key: reference for key, (_, reference) in found.contexts.items()},
            list(systems.values()),
            partial(read_vectors, options["vectors"]) if options["vectors"] else partial(read_store, vector_store()),
            options["variant"],
            options["vocabulary_size"],
        )
        if options["json"]:
            self.write_json(as_document(table))
        else:
            self.stdout.write(as_text(table))


def _refuse_disjoint_systems(found: ResponseSet) -> None:
    answering = {system for _, system in found.responses}
    missing = [(key, system) for key, system in found.missing() if system in answering]
    if len({key for key, _ in missing}) == len(found.contexts):
        key, system = missing[0]
        raise Refusal(
            f"No context is answered by every system, so they cannot be compared: {system!r} lacks {key!r}, for one. "
            f"Check the spelling of context_id and of the systems ({', '.join(map(repr, found.systems))})."
        )


def as_document(table: Table) -> dict[str, Any]:
    def flat(rows: list[Row]) -> list[dict[str, Any]]:
        return [
            {"system": row["system"], "metric": key, **value} for row in rows for key, value in row["values"].items()
        ]

    return {
        "metrics": flat([row for row in table["rows"] if row["role"] != "floor"]),
        "floors": flat([row for row in table["rows"] if row["role"] == "floor"]),
        "contexts": table["contexts"],
        "left_out": table["left_out"],
    }


def as_text(table: Table) -> str:
    rows = table["rows"]
    grid = [["System", *(LABELS[metric] for metric in rows[0]["values"])]]
    grid += [
        [row["system"], *(format_value(key, cell["value"]) for key, cell in row["values"].items())] for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = ["  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in grid]
    lines += ["", f"Over {table['contexts']:,} contexts."]
    if table["left_out"]:
        lines[-1] += f" Left out for all systems: {table['left_out']:,} that some system has not answered."
    lines += notes(rows)
    return "\n".join([*lines, "", "Signatures:", *_signatures(rows)])


def _signatures(rows: list[Row]) -> list[str]:
    values = (value for row in rows if row["role"] != "floor" for value in row["values"].values())
    return list(dict.fromkeys(f"  {value['signature']}" for value in values if value["value"] is not None))
