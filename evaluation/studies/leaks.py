"""The blinding check: what, in the text that annotators will see, could still give a system away."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from evaluation.studies.surface import Texts, differ

LENGTH_RATIO = 1.75
LENGTH_WORDS = 4
EXAMPLE_LENGTH = 90

# For lower-case text. Where each alternative starts with a plain character, a search is several times quicker.
_UNKNOWN = re.compile(r"unk(?<![^\W_]unk)_*\b|<\s*oov\s*>|\ufffd|⁇")
_SELF = re.compile(
    r"\b(?:as an ai|(?:language|ai) (?:model|assistant)"
    r"|i(?:'m|’m| am) (?:just )?an? (?:ai|chatbot|bot|virtual assistant)"
    r"|chatgpt|openai|anthropic|smollm\w*|hugging ?face|qwen\w*|deepseek|gpt-?\d\w*"
    r"|(?:i(?:'m|’m| am)|my name is) (?:claude|gemini|gemma|llama|mistral))\b"
)
_MARKUP = re.compile(
    r"\n(?:#+|[-*•]|\d\.|(?:assistant|user|bot|ai):) "  # at the start of a line
    r"|\*\*|```|</?(?!unk|oov)[a-z_]+>|<\|\w+\|>|__\w+__|@@"
)
_EMOJI = re.compile("[\U0001f300-\U0001faff\u2600-\u27bf]")
_STYLES: dict[str, Callable[[str], object]] = {
    "Line breaks": re.compile(r"\n(?<=.\n)\s*\S").search,
    "Emoji": _EMOJI.search,
    "No closing punctuation": lambda text: text.rstrip()[-1:].isalnum(),
    "Empty responses": lambda text: not text.strip(),
}


@dataclass(frozen=True)
class Leak:
    what: str
    systems: dict[str, str]  # system -> how much of it
    example: str = ""


def find_leaks(texts: Texts) -> list[Leak]:
    found = [
        _marked("Unknown-word marks", texts, lambda _, text: _UNKNOWN.search(text.lower())),
        _marked(
            "A model naming itself", texts, lambda system, text: _SELF.search(text.lower()) or _names(text, system)
        ),
        _marked("Markup or special tokens", texts, lambda _, text: _MARKUP.search("\n" + text.lower())),
        _length(texts),
        _repetition(texts),
        *(_style(what, texts, has_it) for what, has_it in _STYLES.items()),
    ]
    return [leak for leak in found if leak] if len(texts) > 1 else []


def named_in_wording(systems: Iterable[str], wording: Mapping[str, str]) -> list[Leak]:
    """Names of systems in what the researcher wrote for annotators."""
    named = {system: [part for part, text in wording.items() if _names(text, system)] for system in systems}
    places = {system: "in the " + " and ".join(parts) for system, parts in named.items() if parts}
    return [Leak("A system's name in your wording", places)] if places else []


def shares(rates: Mapping[str, float]) -> dict[str, str]:
    return {system: "<1%" if 0 < rate < 0.005 else f"{rate:.0%}" for system, rate in rates.items()}


def _names(text: str, system: str) -> re.Match[str] | None:
    # One or two letters are more likely a word than a name.
    if len(system) < 3 or system.lower() not in text.lower():
        return None
    return re.search(rf"(?<!\w){re.escape(system)}(?!\w)", text, re.I)


def _marked(what: str, texts: Texts, has_it: Callable[[str, str], object]) -> Leak | None:
    """Marks so plain that a single one tells."""
    marked = {system: [text for text in responses if has_it(system, text)] for system, responses in texts.items()}
    rates = {system: len(marked[system]) / len(responses) for system, responses in texts.items()}
    worst = max(rates, key=rates.__getitem__)
    if not marked[worst]:
        return None
    example = marked[worst][0]
    mark = has_it(worst, example)
    return Leak(what, shares(rates), _excerpt(example, mark.end() if isinstance(mark, re.Match) else len(example)))


def _excerpt(text: str, mark_end: int) -> str:
    """Of a long text, the part that holds the mark."""
    end = min(len(text), max(EXAMPLE_LENGTH, mark_end + EXAMPLE_LENGTH // 3))
    start = max(0, end - EXAMPLE_LENGTH)
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


def _style(what: str, texts: Texts, has_it: Callable[[str], object]) -> Leak | None:
    marks = ([bool(has_it(text)) for text in responses] for responses in texts.values())
    return _marked(what, texts, lambda _, text: has_it(text)) if differ(marks) else None


def _length(texts: Texts) -> Leak | None:
    words = {system: median(len(text.split()) for text in responses) for system, responses in texts.items()}
    shortest, longest = min(words.values()), max(words.values())
    if longest < max(LENGTH_RATIO * shortest, shortest + LENGTH_WORDS):
        return None
    return Leak("Length (median)", {system: f"{length:.0f} words" for system, length in words.items()})


def _repetition(texts: Texts) -> Leak | None:
    favourites = {system: Counter(responses).most_common(1)[0] for system, responses in texts.items()}
    marks: list[Sequence[bool]] = [[text == favourites[system][0] for text in texts[system]] for system in texts]
    if not differ(marks):
        return None
    rates = {system: times / len(texts[system]) for system, (_, times) in favourites.items()}
    commonest, _ = max(favourites.values(), key=lambda favourite: favourite[1])
    return Leak("The same response again and again", shares(rates), _excerpt(commonest, 0))
