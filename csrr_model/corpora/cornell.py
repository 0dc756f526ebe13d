"""Cornell Movie-Dialogs (Danescu-Niculescu-Mizil and Lee, 2011), in its official layout."""

import re
from collections.abc import Iterator
from typing import IO

from csrr_model.corpora.dialogues import Found

SEPARATOR = " +++$+++"
LINE_ID = re.compile(r"L\d+")
# The scripts were scraped from web pages. Other angle brackets hold spoken words.
MARKUP = re.compile(r"</?(?:u|i|b|pre|html)>|\xad", re.IGNORECASE)


def read_cornell(lines: IO[str], conversations: IO[str]) -> Iterator[Found]:
    said = {fields[0]: fields[-1] for fields in (line.split(SEPARATOR, 4) for line in lines)}
    for line in conversations:
        ids = LINE_ID.findall(line.rpartition(SEPARATOR)[2])
        if ids:
            yield Found(ids[0], [readable(said[line_id]) for line_id in ids])


def readable(text: str) -> str:
    return " ".join(MARKUP.sub("", text).replace("&quot;", '"').replace("&amp;", "&").split())
