"""Text to tokens and back. The models and the automatic metrics share this one tokeniser."""

import re
import unicodedata
from collections.abc import Iterable

# Checkpoints and metric signatures record this name: change it with any change to what `tokenize` returns.
TOKENIZER = "rejoinder-1"
UNKNOWN_MARK = "<unk>"

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han have no spaces, so each character is a token
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e"  # vowel signs that \w misses
_LETTERS = rf"(?:[^\W{_UNSPACED}]+|[{_MARKS}])++"
_CLITIC = r"(?:s|m|d|re|ve|ll)\b"
_PLAIN_FORMS = str.maketrans(
    {"’": "'", "‘": "'", "`": "'", "´": "'", "“": '"', "”": '"', "—": " -- ", "–": " - ", "\u200b": "", "\ufeff": ""}
)
# Other tokenisers leave "do n't", "don ' t", "gon na" and ". . ." behind; all go to one form before splitting.
_REWRITES = [
    (re.compile(r"n ?' ?t\b"), " n't"),
    (re.compile(rf"(?<=\w) ?' ?({_CLITIC})"), r" '\1"),
    (re.compile(r"\b(?:(gon|wan) (na)|(got) (ta))\b"), r"\1\2\3\4"),
    (re.compile(r"\bcannot\b"), "can not"),
    (re.compile(r"\.(?: ?\.)+"), "..."),
    (re.compile(r"--+"), "--"),
    (re.compile(r"''"), '"'),
]
_TOKEN = re.compile(
    rf"""
    https?://\S*[\w/] | {UNKNOWN_MARK} | '(?:{_CLITIC}|em\b)
    | (?<![\w/])~?(?:/[\w.-]*\w)+                                                    # a path
    | \d+(?:[.,:]\d+)+                                                               # 3.5, 1,000, 10:30
    | {_LETTERS}(?:[-']{_LETTERS})*+                                                 # well-known, o'clock, n't
      (?:(?<=in)'(?!\w) | (?:\.(?:com|org|net|conf|list|txt|log|sh|py|deb|iso|tar|gz|exe)\b)*)  # goin', xorg.conf
    | \.\.\. | -- | \S
    """,
    re.VERBOSE,
)
_TYPED_AS_ONE = re.compile(
    r"""
    (?<!\S) (?: [:;]\ (?:-\ )?(?:[)pd]|\((?![^()]*\)))    # :) and :(
    | \w+(?:\ [/+]\ \w+)+                                 # and/or, ctrl+t
    | '\ (?:cause|till?|bout) | ol\ '
    | (?!i)[a-z]\ \.(?:\ [a-z]\ \.)+                      # p.m.
    ) (?!\S)
    """,
    re.VERBOSE,
)
_JOINS_PREVIOUS = re.compile(rf"n't|'{_CLITIC}|\.\.\.|[.,!?;:%)\]}}]")
_JOINS_NEXT = frozenset("([{$£€#")
_UNSPACED_TOKEN = re.compile(f"[{_UNSPACED}、。]")


def tokenize(text: str) -> list[str]:
    """Lower-case words, clitics and punctuation: "I don't" and "i do n't" both give i, do, n't."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_PLAIN_FORMS))
    text = " ".join(text.lower().replace("`", "'").split())
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return _TOKEN.findall(text)


def detokenize(tokens: Iterable[str]) -> str:
    """Text as a person would type it: clitics and punctuation attached, sentences and "I" capitalised."""
    pieces: list[str] = []
    open_quotes: set[str] = set()
    joined = starts_sentence = True
    for token in _TYPED_AS_ONE.sub(lambda match: match[0].replace(" ", ""), " ".join(tokens)).split():
        possessive = token == "'" and not joined and pieces[-1].endswith("s")
        closes = token in open_quotes or possessive
        if token in ('"', "'"):
            open_quotes = open_quotes - {token} if closes else open_quotes | {token}
        unspaced = bool(_UNSPACED_TOKEN.fullmatch(token))
        if not (joined or closes or unspaced or _JOINS_PREVIOUS.fullmatch(token)):
            pieces.append(" ")
        capital = token == "i" or (starts_sentence and "." not in token) or token in ("mr", "mrs", "dr")
        pieces.append(token[0].upper() + token[1:] if capital else token)
        joined = unspaced or token in _JOINS_NEXT or token in open_quotes
        starts_sentence = token in (".", "!", "?") or (starts_sentence and not token[-1].isalnum())
    return "".join(pieces)
