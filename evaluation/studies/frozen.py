"""Items and replies as plain values, before launch stores them."""

from dataclasses import dataclass


@dataclass(slots=True)
class FrozenReply:
    text: str
    response_ids: list[int]  # empty on checks and practice
    expected: dict[str, list[int]] | None = None
    feedback: str = ""


@dataclass(slots=True)
class FrozenItem:
    kind: str
    key: str
    turns: list[str]
    replies: list[FrozenReply]  # in the order of the first seat
