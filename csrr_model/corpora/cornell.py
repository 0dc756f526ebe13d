"""Cornell Movie-Dialogs (Danescu-Niculescu-Mizil and Lee, 2011), in its official layout."""

import re
from collections.abc import Iterator

from csrr_model.corpora.dialogues import Found
from csrr_model.errors import BadFile
from csrr_model.sources import Source, text_fault

LINES, CONVERSATIONS = "movie_lines.txt", "movie_conversations.txt"
ENCODING = "cp1252"  # as published
SEPARATOR = " +++$+++"
LINE_ID = re.compile(r"L\d+")
# The scripts were scraped from web pages. Other angle brackets hold spoken words.
MARKUP = re.compile(r"</?(?:u|i|b|pre|html)>|\xad", re.IGNORECASE)


def read_lines(source: Source) -> dict[str, str]:
    said = {}
    for number, line in enumerate(source.text, 1):
        fields = line.split(SEPARATOR, 4)
        if len(fields) < 5 and line.strip():
            raise source.refusal(number, f"expected five fields with{SEPARATOR} between them.")
        said[fields[0]] = fields[-1]
    return said


def read_conversations(source: Source) -> list[list[str]]:
    return [ids for line in source.text if (ids := LINE_ID.findall(line.rpartition(SEPARATOR)[2]))]


def join_conversations(said: dict[str, str], conversations: list[list[str]], name: str) -> Iterator[Found]:
    if not (said and conversations):
        raise BadFile(f"{name}: Cornell needs both {LINES} and {CONVERSATIONS}. Give its zip or its folder.")
    for ids in conversations:
        if missing := [line_id for line_id in ids if line_id not in said]:
            raise BadFile(f"{name}: {CONVERSATIONS} names {missing[0]}, which {LINES} lacks. Is that file cut short?")
        turns = [_readable(said[line_id]) for line_id in ids]
        if cause := text_fault("".join(turns)):
            raise BadFile(f"{name}, conversation {ids[0]}: {cause}")
        yield Found(ids[0], turns)


def _readable(text: str) -> str:
    return " ".join(MARKUP.sub("", text).replace("&quot;", '"').replace("&amp;", "&").split())
