"""Which system is better, and how sure are we: in sentences that claim no more than the tests show."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from evaluation.stats.comparison import Comparison, Mean, Pair
from generation.wording import counted, decimal, interval, listed, p_value


@dataclass(frozen=True)
class Lead:
    """The system with the highest mean on a criterion, and how it fares against the others."""

    best: Mean
    rivals: dict[str, Pair]  # best first
    digits: int

    @property
    def beaten(self) -> list[str]:
        return [name for name, pair in self.rivals.items() if pair.outcome == (self.best.system, name)]

    @property
    def clear(self) -> bool:
        return bool(self.rivals) and len(self.beaten) == len(self.rivals)

    @property
    def clear_for_these_annotators(self) -> bool:
        return bool(self.rivals) and all(
            pair.outcome_for_these_annotators == (self.best.system, name) for name, pair in self.rivals.items()
        )


def leads(comparison: Comparison, references: Collection[str]) -> dict[str, Lead]:
    """The human reference stays out, unless there would be nothing left to compare."""
    found = {}
    for criterion in comparison.criteria:
        means = comparison.ranked(criterion)
        competing = [mean for mean in means if mean.system not in references]
        best, *others = competing if len(competing) > 1 else means
        pairs = {frozenset((pair.a, pair.b)): pair for pair in comparison.pairs if pair.criterion == criterion}
        rivals = {other.system: pairs[frozenset((best.system, other.system))] for other in others}
        found[criterion] = Lead(best, rivals, comparison.digits)
    return found


def headline(comparison: Comparison, references: Collection[str]) -> str:
    found = leads(comparison, references)
    if not found:
        return "There are no ratings yet."
    pairs = [pair for lead in found.values() for pair in lead.rivals.values()]
    if not pairs:
        return "No criterion has scores for two systems, so there is nothing to compare."
    if all(pair.p is None for pair in pairs):
        sentence = f"{_highest(found)} No difference between systems can be tested. {pairs[0].note}".lstrip()
    elif won := {criterion: lead for criterion, lead in found.items() if lead.clear}:
        sentence = _winners(won)
        if undecided := [criterion for criterion in found if criterion not in won]:
            sentence += f" On {listed(undecided)}, no system is shown to be ahead of all the others."
    else:
        sentence = f"No system is shown to be ahead of all the others. {_highest(found)}".rstrip()
    if narrowly := {name: lead for name, lead in found.items() if lead.clear_for_these_annotators and not lead.clear}:
        sentence += f" For these annotators alone, {_by_leader(narrowly, 'is ahead')}."
    compared = {name for pair in pairs for name in (pair.a, pair.b)}
    if aside := [name for name in comparison.names if name in references and name not in compared]:
        sentence += f" This leaves aside the human reference ({listed(aside)})."
    return sentence


def _by_leader(found: dict[str, Lead], claim: str) -> str:
    criteria = defaultdict(list)
    for criterion, lead in found.items():
        criteria[lead.best.system].append(criterion)
    return "; ".join(f"{system} {claim} on {listed(names)}" for system, names in criteria.items())


def _winners(won: dict[str, Lead]) -> str:
    decisive = [pair for lead in won.values() for pair in lead.rivals.values()]
    closest = p_value(max(pair.p_holm or 0 for pair in decisive), "adjusted p")
    narrow = ", on the word of one annotator" if any(pair.note for pair in decisive) else ""
    where = " in the closest comparison" if len(decisive) > 1 else ""
    return f"{_by_leader(won, 'is rated best')}{narrow} ({closest}{where})."


def _highest(found: dict[str, Lead]) -> str:
    alone = {
        criterion: lead
        for criterion, lead in found.items()
        if lead.rivals and next(iter(lead.rivals.values())).difference != 0
    }
    return f"{_by_leader(alone, 'has the highest mean')}." if alone else ""


def explanation(lead: Lead) -> str:
    """One criterion's closest race, in numbers."""
    name = lead.best.system
    if not lead.rivals:
        return f"Only {name} has scores."
    rival, pair = next(iter(lead.rivals.items()))
    if pair.difference is None:
        return f"{name} has the highest mean, but shares no rated context with {rival}."
    sign = 1 if pair.a == name else -1
    text = f"{name} minus {rival} is {decimal(sign * pair.difference, lead.digits)} points"
    if pair.low is None or pair.high is None:
        return f"{text} over {counted(pair.wins + pair.ties + pair.losses, 'context')}. {pair.note}"
    low, high = sorted((sign * pair.low, sign * pair.high))
    text += f" (95% interval {interval(low, high, lead.digits)}, {p_value(pair.p_holm, 'adjusted p')})."
    if pair.for_these_annotators and not pair.note:
        these = p_value(pair.p_holm_for_these_annotators, "adjusted p")
        text += f" For these {pair.annotators} annotators alone, {these}."
    if lead.clear:
        return f"{text} It is ahead of every other system."
    if lead.beaten:
        return f"{text} It is shown to be ahead of {listed(lead.beaten)} only."
    return f"{text} No lead is shown, which does not make the systems equal."
