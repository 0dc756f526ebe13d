"""What speakers return, and what the chat models among them have in common."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from csrr_model.config import Decoding
from csrr_model.sources import text_fault
from generation.models import Context


class Answer(NamedTuple):
    text: str = ""
    error: str = ""


class Unavailable(Exception):
    """The system may answer later."""


Speaker = Callable[[Sequence[Context], Decoding, int], list[Answer]]


def chat_messages(prompt: str, turns: Sequence[str]) -> list[dict[str, str]]:
    """The last turn is the user's. So must the first be, for many chat templates."""
    opened = turns if len(turns) % 2 else ["(You speak first.)", *turns]
    messages = [{"role": ("user", "assistant")[number % 2], "content": turn} for number, turn in enumerate(opened)]
    return [{"role": "system", "content": prompt}, *messages] if prompt else messages


def without_reasoning(text: str) -> Answer:
    """Reasoning would tell annotators which system this is. Some templates open the tag in the prompt."""
    reply = text.rpartition("</think>")[2].strip()
    if "<think>" in reply or ("</think>" in text and not reply):
        return Answer(error="The model reasoned and gave no reply. Raise the job's length limit.")
    if fault := text_fault(reply):
        return Answer(error=f"The reply cannot be stored: {fault.partition('. ')[0]}")
    return Answer(reply)
