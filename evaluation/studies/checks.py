"""Screens that test attention: ordinary items in which one reply is planted."""

import re
from collections.abc import Sequence
from itertools import cycle, pairwise
from random import Random

from csrr_model.errors import Refusal
from evaluation.models import Criterion, Item, Study
from evaluation.studies.frozen import FrozenItem, FrozenReply
from evaluation.studies.protocol import Question
from evaluation.studies.surface import in_style_of, level

STOCK_PHRASES = ("I don't know.", "Okay.", "I see.", "Maybe.", "Well, yes.", "All right.", "Hmm.")
CANDIDATES = 60  # replies from which the most plainly bad one is made
SHORTEST_SHUFFLED = 4  # fewer words often make sense in any order
WORD = re.compile(r"""[^\s.,!?;:"()]+""")


def make_checks(
    study: Study, criteria: Sequence[Question], hosts: Sequence[FrozenItem], rated: Sequence[FrozenItem], levelled: bool
) -> list[FrozenItem]:
    """Each check takes the dialogue and replies of one of `hosts`, the first of them first."""
    random = Random(study.seed)
    next_host, controlled = cycle(hosts), cycle([criterion for criterion in criteria if criterion["control"]])
    checks, usual = [], [reply.text for item in rated[:CANDIDATES] for reply in item.replies]
    for number in range(study.instructed_checks + study.degraded_controls):
        host = next(next_host)
        if number < study.instructed_checks:
            kind, planted = Item.Kind.INSTRUCTED, _instruction(number, criteria)
        else:
            kind, planted = Item.Kind.DEGRADED, _degraded(next(controlled), host, rated, random)
        planted.text = level(planted.text) if levelled else in_style_of(planted.text, usual)
        replies = [FrozenReply(reply.text, []) for reply in host.replies]
        replies[random.randrange(len(replies))] = planted
        checks.append(FrozenItem(kind, host.key, host.turns, replies))
    return checks


def _instruction(number: int, criteria: Sequence[Question]) -> FrozenReply:
    # The score changes from check to check, and starts at one that neither nonsense nor a good reply gets by habit.
    points = min(len(criterion["labels"]) for criterion in criteria)
    scores = list(dict.fromkeys(score for score in (2, points - 1, 1, points) if score >= 1))
    score = scores[number % len(scores)]
    text = f"To show that you are reading, give this response a {score} on every question."
    return FrozenReply(text, [], {criterion["name"]: [score, score] for criterion in criteria})


def _degraded(criterion: Question, host: FrozenItem, rated: Sequence[FrozenItem], random: Random) -> FrozenReply:
    shown = {level(reply.text) for reply in host.replies}
    others = [item for item in random.sample(rated, min(len(rated), CANDIDATES)) if item.turns != host.turns]
    foreign = [reply.text for item in others for reply in item.replies if level(reply.text) not in shown]
    match criterion["control"]:
        case Criterion.Control.SHUFFLED:
            text = _shuffled([reply.text for reply in host.replies] + host.turns, foreign, random)
        case Criterion.Control.SWAPPED:
            text = _unrelated(foreign, host)
        case _:
            text = random.choice([phrase for phrase in STOCK_PHRASES if level(phrase) not in shown] or STOCK_PHRASES)
    return FrozenReply(text, [], {criterion["name"]: [1, len(criterion["labels"]) // 2]})


def _shuffled(own: Sequence[str], foreign: Sequence[str], random: Random) -> str:
    """One sentence, of words in an order that leaves as few as possible after their old neighbour."""
    candidates = (WORD.findall(level(text)) for text in (*own, *foreign))
    words = max(candidates, key=lambda words: min(len(set(words)), 8))[:40]
    if len(set(words)) < SHORTEST_SHUFFLED:
        raise Refusal("These texts have too few words to shuffle. Choose another control, or no degraded controls.")
    neighbours = set(pairwise(words))
    tries = (random.sample(words, len(words)) for _ in range(50))
    mixed = min(tries, key=lambda order: len(neighbours.intersection(pairwise(order))))
    return re.sub(r"\bi\b", "I", " ".join(mixed).capitalize()) + "."


def _unrelated(foreign: Sequence[str], host: FrozenItem) -> str:
    """A reply with much to say and no topic word of this dialogue: a vague one would fit here too."""
    if not any(text.strip() for text in foreign):
        raise Refusal("No other dialogue has a reply to borrow. Choose another control, or no degraded controls.")
    topic = _long_words(" ".join(host.turns))
    return max(foreign, key=lambda text: min(len(_long_words(text) - topic), 5) - 2 * len(_long_words(text) & topic))


def _long_words(text: str) -> set[str]:
    return {word for word in (word.strip(".,!?\"'") for word in text.lower().split()) if len(word) > 4}
