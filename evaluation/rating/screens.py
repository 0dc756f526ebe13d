"""The plain values that annotators' pages are rendered from. They have no room for a system, a row id or a check."""

from dataclasses import dataclass, field
from typing import Literal

Choices = dict[tuple[int, int], int]  # (response's position, question's position), both from 1 -> score


@dataclass(frozen=True)
class Question:
    name: str
    wording: str
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Advice:
    """What practice says of one response once it has been rated."""

    text: str
    expected: dict[str, list[int]]  # question's name -> [lowest, highest]


@dataclass(frozen=True)
class Progress:
    number: int
    total: int
    hedge: str = ""  # "about" or "up to", where the total depends on the others
    practice: bool = False
    seconds_left: float | None = None


@dataclass(frozen=True)
class Screen:
    key: str  # names this screen in its form, and in no other annotator's
    turns: list[str]
    responses: dict[int, str]  # by position, from 1
    responses_in_all: int  # to this dialogue: more than are shown, in the single layout
    questions: tuple[Question, ...]
    progress: Progress
    has_previous: bool
    comment: str = ""
    saved: Choices = field(default_factory=dict)  # what the server holds for this screen
    entered: Choices = field(default_factory=dict)  # what was just sent and not saved
    advice: dict[int, Advice] = field(default_factory=dict)
    problem: str = ""


@dataclass(frozen=True)
class Ending:
    """Why there is nothing to rate."""

    kind: Literal["done", "waiting", "full", "paused", "closed", "unopened", "unknown", "revoked", "previewed"]
    rated: int = 0  # dialogues, checks among them
    completion_url: str = ""
    minutes_to_wait: int = 0
    can_revise: bool = False
    id_parameter: str = ""  # on the open link, where someone who has begun can still give their id


@dataclass(frozen=True)
class Welcome:
    consent: str
    progress: Progress  # at the first dialogue
    practice: int
    joining: bool = False  # by the open link, so that they have no link of their own yet
    identity: str = ""
    asks_identity: bool = False
    problem: str = ""


@dataclass(frozen=True)
class Frame:
    """What stays while screens change."""

    address: str
    guidelines: str = ""
    questions: tuple[Question, ...] = ()
    preview_of: str = ""  # the researcher's page to return to


def digest(choices: Choices) -> str:
    """A revision sends back the digest of the scores that it replaces, so that a stale tab replaces none."""
    return ".".join(str(choices[key]) for key in sorted(choices))
