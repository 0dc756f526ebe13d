"""Grading checks and raising flags. A flag asks the researcher to look; it never excludes anyone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

FEWEST_CONTROLS = 3  # an honest person misjudges one now and then
FEWEST_RESPONSES = 10  # before pace or sameness means anything
CONSTANT_SHARE = 0.95
FASTEST_SECONDS_TO_READ = 0.5
FASTEST_SECONDS_A_SCORE = 0.5
FASTEST_SHARE_OF_USUAL = 0.25
LONGEST_PLAUSIBLE = 180  # seconds a response; a screen that took longer was left open, not read


@dataclass
class Tally:
    passed: int = 0
    met: int = 0

    def add(self, passed: bool) -> None:
        self.passed += passed
        self.met += 1

    def __str__(self) -> str:
        return f"{self.passed} of {self.met}"


@dataclass
class Conduct:
    """How one person has rated."""

    scores: dict[str, Counter[int]] = field(default_factory=dict)  # criterion -> how often each score was given
    seconds: list[float] = field(default_factory=list)  # a response, for each context
    practice: Tally = field(default_factory=Tally)
    instructed: Tally = field(default_factory=Tally)
    degraded: Tally = field(default_factory=Tally)

    @property
    def responses(self) -> int:
        return max((counts.total() for counts in self.scores.values()), default=0)

    @property
    def pace(self) -> float | None:
        return median(self.seconds) if self.seconds else None

    @property
    def spread(self) -> float | None:
        """The standard deviation of their scores, averaged over criteria."""
        if self.responses < 2:
            return None
        return sum(_deviation(counts) for counts in self.scores.values()) / len(self.scores)

    @property
    def too_few_controls(self) -> bool:
        return self.degraded.met < FEWEST_CONTROLS

    def mean(self, criterion: str) -> float | None:
        return _mean(self.scores[criterion]) if criterion in self.scores else None


def _mean(counts: Counter[int]) -> float:
    return sum(score * times for score, times in counts.items()) / counts.total()


def _deviation(counts: Counter[int]) -> float:
    mean = _mean(counts)
    return (sum((score - mean) ** 2 * times for score, times in counts.items()) / max(counts.total() - 1, 1)) ** 0.5


def as_expected(expected: Mapping[str, Sequence[int]], given: Mapping[str, int]) -> bool:
    return all(low <= given.get(name, 0) <= high for name, (low, high) in expected.items())


def scored_lower(expected: Mapping[str, Sequence[int]], given: Mapping[str, int], conduct: Conduct) -> bool:
    """A degraded reply is low on the scale, or, for a lenient annotator, below what they give real responses."""
    return as_expected(expected, given) or all(given[name] < (conduct.mean(name) or 0) for name in expected)


def usual_pace(everyone: Sequence[Conduct]) -> float | None:
    paces = [conduct.pace for conduct in everyone if conduct.pace and conduct.responses >= FEWEST_RESPONSES]
    return median(paces) if len(paces) >= 3 else None


def flags(conduct: Conduct, usual: float | None) -> list[str]:
    found = []
    if conduct.instructed.passed < conduct.instructed.met:
        found.append("Failed an instructed check")
    if not conduct.too_few_controls and 2 * conduct.degraded.passed <= conduct.degraded.met:
        found.append("Degraded responses not scored lower")
    if conduct.responses >= FEWEST_RESPONSES:
        fastest = FASTEST_SECONDS_TO_READ + FASTEST_SECONDS_A_SCORE * len(conduct.scores)
        if conduct.pace is not None and conduct.pace < max(fastest, FASTEST_SHARE_OF_USUAL * (usual or 0)):
            found.append("Implausibly fast")
        if all(max(counts.values()) >= CONSTANT_SHARE * counts.total() for counts in conduct.scores.values()):
            found.append("Constant answers")
    return found
