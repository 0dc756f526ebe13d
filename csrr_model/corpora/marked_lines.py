"""One tokenised dialogue a line: DailyDialog (Li et al., 2017) and Ubuntu as Serban et al. (2017) prepared it."""

import re
from collections.abc import Iterator
from itertools import count

from csrr_model.corpora.dialogues import Found
from csrr_model.sources import Source
from csrr_model.text import UNKNOWN_MARK

# Spaces that a tokeniser left: "Well , I 'll go ( it 's late ) ." would give a human reference away.
BEFORE_PUNCTUATION = re.compile(r" (?=[,.?!;:%)][.?!\"]*(?: |$)|(?:n['’]t|['’] ?(?:s|t|m|d|re|ve|ll))\b)")
AFTER_PUNCTUATION = re.compile(r" (?:(?<=\w’ )(?=(?:s|t|m|d|re|ve|ll)\b)|(?<= \( ))")


def read_marked_lines(source: Source, stem: str, turn_end: str) -> Iterator[Found]:
    numbers = count(1)
    for number, line in enumerate(source.text, 1):
        if line.isspace():
            continue
        source.check_text(line, number)
        if "__eou__" not in line:
            raise source.refusal(number, "expected a dialogue whose utterances end in __eou__.")
        spaced = " ".join(line.replace("**unknown**", UNKNOWN_MARK).split())
        text = AFTER_PUNCTUATION.sub("", BEFORE_PUNCTUATION.sub("", spaced))
        turns = text.replace(turn_end, "\n").replace(" __eou__", "").replace("__eou__", "").split("\n")
        yield Found(f"{stem}-{next(numbers)}", list(map(str.strip, turns)))
