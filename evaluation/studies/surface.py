"""Case and spacing: whether they tell systems apart, and how to level them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

Texts = Mapping[str, Sequence[str]]  # system name -> its responses

_CLITIC = r"(?:s|m|d|t|re|ve|ll)\b"
_PLAIN_MARKS = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "…": "...", "\t": " ", "\xa0": " "})
_SPACE_BEFORE = rf" (?=[.,!?;:%)\]]+(?:[\s\"']|$)|n't\b|'{_CLITIC})(?![:;]\))"
# In order: what a text must hold for the rule to matter, which is far quicker to look for; pattern; replacement.
_LEVELLING = [
    (sign, re.compile(pattern), replacement)
    for sign, pattern, replacement in [
        ("—", r"(?<!—)—(?!—)", " -- "),
        ("--", r"--(?<=[\w.,!?]--)(?![->])", " -- "),  # but not an option, such as --help
        ("...", r"\.\.\.(?=\w)", "... "),
        ("  ", r"  +", " "),
        ("\n", r" \n ?|\n ", "\n"),
        ("``", r"``", '"'),
        ("''", r"''", '"'),
        ("' ", rf"' (?={_CLITIC})", "'"),
        (" .", r"\.(?<=[a-z]{2} \.)(?=[a-z]{2,} )", ". "),
        (",", r",(?<=[a-z ],)(?=[a-z])", ", "),
        (" ", _SPACE_BEFORE, ""),
        *((f"{currency} ", rf"(?<=[{currency}]) (?=\d)", "") for currency in "$£€"),
        *((f"{bracket} ", rf"(?<![:;])(\{bracket}) ", r"\1") for bracket in "(["),
        ("n na", r"\b(gon|wan) na\b", r"\1na"),
        ("got ta", r"\bgot ta\b", "gotta"),
        ('"', r'" *([^"\n]*?) *"', r'"\1"'),
    ]
]
_LETTER = re.compile(r"[^\W\d_]")
_PUNCTUATED = re.compile(r"[.,!?;:'’]")
_LOOSE = re.compile(rf"\w(?:{_SPACE_BEFORE}| ?' {_CLITIC})")
_SPLIT_WORD = re.compile(r"(?<=\w) ([-/]) (?=\w)")
_INNER_WORD = re.compile(r"(?<=[a-z,] )[^\W\d_]+")


@dataclass(frozen=True)
class Habit:
    """A way of writing that some systems have far more often than others."""

    name: str
    rates: dict[str, float]


def level(text: str) -> str:
    """Lower case with ordinary spacing. Words, markup and line breaks stay."""
    text = text.lower().strip()
    if not text.isascii() or "\t" in text:
        text = text.translate(_PLAIN_MARKS)
    if (" - " in text or " / " in text) and _LOOSE.search(text):  # in text that was never tokenised, " - " is a dash
        text = _SPLIT_WORD.sub(r"\1", text)
    for sign, pattern, replacement in _LEVELLING:
        if sign in text:
            text = pattern.sub(replacement, text)
    return text.strip()


def in_style_of(text: str, others: Sequence[str]) -> str:
    """Lower case and spaces before punctuation, if most of the others have them: without, it would stand out."""
    if 2 * sum(other.islower() for other in others) > len(others):
        text = text.lower()
    if 2 * sum(bool(_LOOSE.search(other)) for other in others) > len(others):
        text = re.sub(rf"(?<=\w)(?=[.,!?](?: |$)|n't\b|(?<!n)'{_CLITIC})", " ", text)
    return text


def telling_habits(texts: Texts) -> list[Habit]:
    """The habits of case and spacing in which systems differ consistently."""
    names = set().union(*map(_names_in, texts.values()))
    seen: dict[str, dict[str, list[bool]]] = {}
    for system, responses in texts.items():
        for text in responses:
            for habit, has_it in _habits_of(text, names):
                seen.setdefault(habit, {}).setdefault(system, []).append(has_it)
    return [
        Habit(habit, {system: sum(marks) / len(marks) for system, marks in systems.items()})
        for habit, systems in seen.items()
        if differ(systems.values())
    ]


def differ(groups: Iterable[Sequence[bool]]) -> bool:
    """Whether one group nearly always has what another nearly never has, or leads it by more than chance would."""
    rates = sorted((sum(marks) / len(marks), len(marks)) for marks in groups)
    for index, (low, low_count) in enumerate(rates):
        for high, high_count in rates[index + 1 :]:
            pooled = (low * low_count + high * high_count) / (low_count + high_count)
            error = math.sqrt(pooled * (1 - pooled) * (1 / low_count + 1 / high_count))
            if high - low >= max(0.15, 3.5 * error) or (high - low >= 0.75 and _comparable(low_count, high_count)):
                return True
    return False


def _comparable(one: int, other: int) -> bool:
    """One odd response is no habit when the other system has many to judge by."""
    return min(one, other) * 2 >= max(one, other)


def _habits_of(text: str, names: set[str]) -> Iterable[tuple[str, bool]]:
    """Only the habits that this text has a chance to show."""
    if (letter := _LETTER.search(text)) and letter[0].lower() != letter[0].upper():
        yield "Starts in lower case", letter[0].islower()
        if " " in text:
            yield "Is all in capitals", text.isupper()
    if written := [word for word in _INNER_WORD.findall(text) if word.lower() in names]:
        yield "Writes names or “I” in lower case", written[0].islower()
    if _PUNCTUATED.search(text):
        yield "Has a space before punctuation", bool(_LOOSE.search(text.lower().replace("’", "'")))
    if "'" in text or "’" in text:
        yield "Has curly apostrophes", "’" in text
    if text.strip():
        yield "Has leading or doubled spaces", text[0].isspace() or bool(re.search(r"\S  +\S", text))


def _names_in(responses: Sequence[str]) -> set[str]:
    """The words that a system mostly capitalises inside a sentence."""
    counts = Counter(_INNER_WORD.findall("\n".join(responses)))
    return {word.lower() for word, count in counts.items() if word.istitle() and count > counts[word.lower()]}
