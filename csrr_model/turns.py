"""The turns of a dialogue from one cell or JSON value, in the shapes that people write them."""

import ast
import json
import re
from typing import Any

from csrr_model.columns import plain_name
from csrr_model.errors import BadFile
from csrr_model.sources import text_fault

TEXT_KEYS = ("content", "text", "value", "utterance", "message")
ROLE_KEYS = ("role", "from")
NOT_SPOKEN = ("system", "developer", "tool", "function")
PRINTED_LIST = re.compile(r"""\s*\[\s*["'{].*["'}]\s*\]\s*""", re.DOTALL)
# A quoted text or the end of a message, and the gap to a next one that follows without a comma.
ITEM_END = re.compile(r"""('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|})(\s+(?=["'{]))?""")


def read_turns(value: Any, where: str) -> list[str]:
    """Turns from a list of texts or chat messages, or from text with one turn a line. Blank turns are left out."""
    if isinstance(value, str):
        check_text(value, where)
        value = _printed_list(value) or _text_turns(value)
    if not isinstance(value, list):
        raise BadFile(f"{where}: expected a list of turns, or text with one turn a line.")
    turns = [check_text(_spoken(turn, where), where) for turn in value]
    return [turn for turn in turns if turn.strip()]


def check_text(text: str, where: str) -> str:
    if cause := text_fault(text):
        raise BadFile(f"{where}: {cause}")
    return text


def marked_turns(text: str) -> list[str]:
    """Ubuntu ends a message with __eou__ and a turn with __eot__; DailyDialog ends a turn with __eou__."""
    return [unmarked(turn) for turn in text.split("__eot__" if "__eot__" in text else "__eou__")]


def unmarked(text: str) -> str:
    return " ".join(text.replace("__eou__", " ").replace("__eot__", " ").split())


def _text_turns(text: str) -> list[str]:
    return marked_turns(text) if "__eou__" in text else [line.strip() for line in text.split("\n")]


def _printed_list(text: str) -> list[Any] | None:
    """pandas and `datasets` save a list in a table cell as JSON, or as Python or NumPy print it."""
    if not PRINTED_LIST.fullmatch(text):
        return None
    try:
        return list(json.loads(text, parse_int=str, parse_float=str))
    except (ValueError, RecursionError):
        pass
    try:
        # NumPy prints no commas, and Python would join such neighbours into one turn.
        return list(ast.literal_eval(ITEM_END.sub(lambda end: end[1] + ("," if end[2] else ""), text.strip())))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _spoken(turn: Any, where: str) -> str:
    if isinstance(turn, dict):
        fields = {plain_name(str(key)): value for key, value in turn.items()}
        if any(str(fields.get(key)).lower() in NOT_SPOKEN for key in ROLE_KEYS):
            return ""
        key = next((key for key in TEXT_KEYS if key in fields), None)
        if key is None and "toolcalls" not in fields:
            raise BadFile(f"{where}: a message has no text. Expected one of the keys {', '.join(TEXT_KEYS)}.")
        turn = fields.get(key or "")
        if isinstance(turn, list):
            turn = "\n".join(str(part.get("text", "") if isinstance(part, dict) else part) for part in turn).strip()
    if turn is not None and not isinstance(turn, str):
        raise BadFile(f"{where}: a turn must be text or a chat message.")
    return turn or ""
