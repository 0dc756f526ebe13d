"""The records of a JSON or JSON Lines file, with the lines they start on."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from csrr_model.columns import Batch, check_texts, column_places, missing_columns, plain_name
from csrr_model.sources import MB, Source, check_size

MAX_DOCUMENT = 250 * MB  # a JSON document is held whole, unlike JSON Lines
BATCH = 2_000
# Numbers keep their spelling: a system named 1.10 is not the one named 1.1.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
SPACE = re.compile(r"[\s\ufeff]*")
OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{"])')

Records = tuple[list[int], list[Any]]


def is_json(source: Source) -> bool:
    return source.name.lower().endswith((".json", ".jsonl", ".ndjson")) or bool(OPENING.match(source.head))


def json_batches(source: Source, record_keys: set[str]) -> Iterator[Records]:
    """Records in batches. An object with none of `record_keys` that holds one list stands for that list."""
    if _is_json_lines(source):
        yield from _line_batches(source)
        return
    text = source.text.read(MAX_DOCUMENT + 1)
    check_size(f"{source.name} (as JSON; JSON Lines may be larger)", len(text), MAX_DOCUMENT)
    records = _document_records(source, text, record_keys)
    while batch := list(islice(records, BATCH)):
        yield [line for line, _ in batch], [record for _, record in batch]


def _is_json_lines(source: Source) -> bool:
    first, _, rest = source.head.strip().partition("\n")
    try:
        DECODER.decode(first)
    except (ValueError, RecursionError):
        return False
    return bool(rest)


def _line_batches(source: Source) -> Iterator[Records]:
    start = 1
    while lines := source.text.readlines(1 << 18):
        try:
            # One call for many lines is about twice as fast.
            records = DECODER.decode(f"[{','.join(lines)}]")
        except (ValueError, RecursionError):
            records = []
        if len(records) == len(lines):
            yield list(range(start, start + len(lines))), records
        else:
            filled = {number: text for number, line in enumerate(lines, start) if (text := line.strip("\ufeff \t\n"))}
            yield list(filled), [_one_line(source, text, number) for number, text in filled.items()]
        start += len(lines)


def _one_line(source: Source, text: str, line: int) -> Any:
    record, end = _value_at(source, text, 0, line)
    if end < len(text):
        raise source.refusal(line, "this is not valid JSON Lines: more text follows the record.")
    return record


def _value_at(source: Source, text: str, position: int, first_line: int = 1) -> tuple[Any, int]:
    try:
        return DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        cause = f"this is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})."
        raise source.refusal(first_line + error.lineno - 1, cause) from None
    except RecursionError:
        raise source.refusal(first_line + text.count("\n", 0, position), "the JSON is nested too deeply.") from None


def _document_records(source: Source, text: str, record_keys: set[str]) -> Iterator[tuple[int, Any]]:
    line, counted = 1, 0
    for position, record in _placed_records(source, text, record_keys):
        line += text.count("\n", counted, position)
        counted = position
        yield line, record


def _placed_records(source: Source, text: str, record_keys: set[str]) -> Iterator[tuple[int, Any]]:
    position = _after_space(text, 0)
    while position < len(text):
        value, end = _value_at(source, text, position)
        opening = _list_opening(value, text, position, record_keys)
        if opening is None:
            yield position, value
        else:
            del value
            yield from _list_items(text, opening)
        position = _after_space(text, end)


def _list_opening(value: Any, text: str, position: int, record_keys: set[str]) -> int | None:
    """Where the list of records starts, or None if the value is itself a record."""
    if isinstance(value, list):
        return None if value and isinstance(value[0], str) else position
    if not isinstance(value, dict) or record_keys & {plain_name(key) for key in value}:
        return None
    keys = [key for key, item in value.items() if item and isinstance(item, list) and isinstance(item[0], dict | list)]
    if len(keys) != 1:
        return None
    found = re.compile(re.escape(json.dumps(keys[0])) + r"\s*:\s*\[").search(text, position)
    return found.end() - 1 if found else None


def _list_items(text: str, opening: int) -> Iterator[tuple[int, Any]]:
    position = _after_space(text, opening + 1)
    while text[position] != "]":
        item, end = DECODER.raw_decode(text, position)
        yield position, item
        position = _after_space(text, end)
        if text[position] == ",":
            position = _after_space(text, position + 1)


def _after_space(text: str, position: int) -> int:
    found = SPACE.match(text, position)
    return found.end() if found else position


def record_batches(
    source: Source, required: Sequence[str], optional: Sequence[str], raw: Sequence[str]
) -> Iterator[Batch]:
    wanted = [*required, *optional]
    for lines, records in json_batches(source, set(map(plain_name, required))):
        if not records:
            continue
        if not _evenly_named(records, required, optional):
            records = [_renamed(source, *pair, required, optional) for pair in zip(lines, records, strict=True)]
        columns: dict[str, Sequence[Any]] = {}
        for column in wanted:
            values = [record.get(column) for record in records]
            columns[column] = values if column in raw else _as_texts(source, column, values, lines)
        yield Batch(lines, columns)


def _evenly_named(records: list[Any], required: Sequence[str], optional: Sequence[str]) -> bool:
    """Whether all records have the same keys, spelled as we spell them: then none needs a closer look."""
    if set(map(type, records)) != {dict}:
        return False
    keys, wanted = set().union(*records), {*required, *optional}
    respelled = set(map(plain_name, keys - wanted)) & set(map(plain_name, wanted))
    return set(map(len, records)) == {len(keys)} and keys >= set(required) and not respelled


def _renamed(
    source: Source, line: int, record: Any, required: Sequence[str], optional: Sequence[str]
) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise source.refusal(line, f"expected an object with the keys {', '.join(required)}.")
    places = column_places(source, line, record, [*required, *optional])
    if not places.keys() >= set(required):
        raise missing_columns(source, line, list(record), required)
    values = list(record.values())
    return {column: values[place] for column, place in places.items()}


def _as_texts(source: Source, column: str, values: list[Any], lines: Sequence[int]) -> list[str]:
    with suppress(TypeError):
        check_texts(source, values, lines)
        return values
    spelled = {None: "", True: "true", False: "false"}
    try:
        texts = [spelled.get(value, value) for value in values]
    except TypeError:
        line = next(line for line, value in zip(lines, values, strict=True) if isinstance(value, list | dict))
        raise source.refusal(line, f"{column} must be text or a number. Give each row a record of its own.") from None
    check_texts(source, texts, lines)
    return texts
