"""The tables behind the main one, as text. The results page and the terminal show the same."""

from collections.abc import Iterable
from dataclasses import dataclass

from evaluation.stats.analysis import Analysis
from evaluation.stats.comparison import Comparison, Mean, Pair
from evaluation.stats.jackknife import Test
from evaluation.stats.report import Report
from evaluation.stats.second_views import ZScore
from generation.metrics.catalog import LABELS
from generation.wording import counted, decimal, interval, listed, p_value


@dataclass(frozen=True)
class Detail:
    title: str
    explanation: str
    columns: list[str]
    rows: list[list[str]]
    names: int = 1  # how many columns hold names; the rest hold numbers
    notes: tuple[str, ...] = ()


def details(report: Report) -> dict[str, Detail]:
    """Those that have something to show."""
    analysis = report.analysis
    found = {
        "counts": _counts(analysis),
        "pairs": _pairs(analysis),
        "agreement": _agreement(analysis),
        "correlations": _correlations(report),
        "z_scores": _z_scores(analysis),
        "exclusions": _exclusions(analysis),
        "positions": _positions(analysis),
    }
    return {name: detail for name, detail in found.items() if detail and detail.rows}


def _with_interval(value: float | None, low: float | None, high: float | None, digits: int = 2) -> str:
    return decimal(value, digits) + ("" if low is None else f" ({interval(low, high, digits)})")


def _these(test: Test | None, digits: int) -> str:
    return interval(test.low, test.high, digits) if test else "–"


def _counts(analysis: Analysis) -> Detail:
    few, digits = any(mean.for_these_annotators for mean in analysis.systems), analysis.digits
    columns = ["Criterion", "System", "Rank group", "Mean (95% interval)", "Scores", "Contexts", "Annotators"]
    rows = [
        [criterion, mean.system, str(mean.cluster), _with_interval(mean.mean, mean.low, mean.high, digits)]
        + [f"{number:,}" for number in (mean.ratings, mean.contexts, mean.annotators)]
        + ([_these(mean.for_these_annotators, digits)] if few else [])
        for criterion in analysis.criteria
        for mean in analysis.ranked(criterion)
    ]
    notes = tuple(f"{mean.criterion}, {mean.system}: {mean.note}" for mean in analysis.systems if mean.note)
    explanation = "A new rank group starts only where every system above beats every system below."
    return Detail("Means and counts", explanation, columns + ["For these annotators"] * few, rows, 2, _brief(notes))


def _pairs(analysis: Analysis) -> Detail:
    few, digits = any(pair.for_these_annotators for pair in analysis.pairs), analysis.digits
    columns = ["Criterion", "A", "B", "A − B (95% interval)", "p", "Adjusted p", "Wins-ties-losses"]
    columns += ["For these annotators", "Their p", "Their adjusted p"] * few
    notes = tuple(f"{pair.criterion}, {pair.a} and {pair.b}: {pair.note}" for pair in analysis.pairs if pair.note)
    explanation = (
        "Differences are over the contexts that both systems have, and wins count contexts. Adjusted p is after "
        "Holm's correction over all these rows. A difference that is not significant may still be real."
    )
    rows = [_pair(pair, digits)[: len(columns)] for pair in analysis.pairs]
    return Detail("Pairs of systems", explanation, columns, rows, 3, _brief(notes))


def _pair(pair: Pair, digits: int) -> list[str]:
    these = pair.for_these_annotators
    return [
        *(pair.criterion, pair.a, pair.b, _with_interval(pair.difference, pair.low, pair.high, digits)),
        *(p_value(pair.p), p_value(pair.p_holm) + "*" * bool(pair.outcome), f"{pair.wins}-{pair.ties}-{pair.losses}"),
        *(_these(these, digits), p_value(these.p if these else None), p_value(pair.p_holm_for_these_annotators)),
    ]


def _brief(notes: tuple[str, ...]) -> tuple[str, ...]:
    """A reason that holds for many rows is given once."""
    if len(notes) <= 4:
        return notes
    reasons = [note.rpartition(": ")[2] for note in notes]
    return tuple(f"In {counted(reasons.count(reason), 'row')}: {reason}" for reason in dict.fromkeys(reasons))


def _agreement(analysis: Analysis) -> Detail:
    rows = [
        [row.criterion, _with_interval(row.alpha, row.low, row.high)]
        + ["–" if share is None else f"{share:.0%}" for share in (row.exact, row.within_one)]
        + [f"{row.responses:,}"]
        for row in analysis.agreement
    ]
    explanation = (
        "Ordinal Krippendorff's alpha is 1 for perfect agreement and 0 for chance. It collapses when nearly all "
        "scores are the same, so read it with the share of pairs of scores that match."
    )
    columns = ["Criterion", "Alpha (95% interval)", "Exact", "Within one point", "Responses"]
    reasons = dict.fromkeys(row.note for row in analysis.agreement if row.note)
    notes = tuple(f"{listed(row.criterion for row in analysis.agreement if row.note == why)}: {why}" for why in reasons)
    return Detail("Agreement between annotators", explanation, columns, rows, 1, notes)


def _correlations(report: Report) -> Detail:
    found = {(row.metric, row.criterion): row for row in report.correlations}
    rows = []
    for metric in dict.fromkeys(metric for metric, _ in found):
        own = [found[metric, criterion] for criterion in report.analysis.criteria]
        by_response = [_with_interval(row.spearman, row.low, row.high) for row in own]
        rows.append([LABELS[metric], *by_response, *(decimal(row.pearson_over_systems) for row in own)])
    explanation = (
        "Spearman's correlation between a response's metric and its mean score, with a 95% interval; then Pearson's "
        "between systems' values and means, which says little when systems are few. A human reference is left out."
    )
    columns = ["Metric", *report.analysis.criteria, *(f"{name}, systems" for name in report.analysis.criteria)]
    return Detail("Metrics against human scores", explanation, columns, rows)


def _by_system(comparison: Comparison, means: Iterable[Mean | ZScore], digits: int) -> list[list[str]]:
    cells = {(mean.system, mean.criterion): _with_interval(mean.mean, mean.low, mean.high, digits) for mean in means}
    return [[name, *(cells.get((name, column), "–") for column in comparison.criteria)] for name in comparison.names]


def _z_scores(analysis: Analysis) -> Detail:
    rows = _by_system(analysis, analysis.z_scores, 2)
    explanation = "Means after giving each annotator's scores a mean of 0 and a standard deviation of 1."
    return Detail("Per-annotator z-scores", explanation, ["System", *analysis.criteria], rows)


def _exclusions(analysis: Analysis) -> Detail | None:
    if not (everyone := analysis.with_excluded):
        return None
    rows, changes = _by_system(everyone, everyone.systems, everyone.digits), []
    for criterion in everyone.criteria:
        without, within = analysis.beats(criterion), everyone.beats(criterion)
        changes += [f"{criterion}: {a} beats {b} only after the exclusions." for a, b in sorted(without - within)]
        changes += [f"{criterion}: {a} beats {b} only with the excluded scores." for a, b in sorted(within - without)]
    explanation = f"The table with {counted(analysis.counts.excluded_scores, 'excluded score')} put back."
    notes = tuple(changes) or ("The same differences are significant with and without them.",)
    columns = ["System", *everyone.criteria]
    return Detail("With excluded annotators", explanation, columns, rows, 1, notes)


def _positions(analysis: Analysis) -> Detail:
    rows = [
        [row.criterion, _with_interval(row.difference, row.low, row.high, analysis.digits), p_value(row.p_holm)]
        for row in analysis.position_effects
    ]
    explanation = (
        "How much higher the first response to a context is scored than the later ones. Where the order is "
        "balanced, such an effect adds noise and favours no system."
    )
    return Detail("Position effects", explanation, ["Criterion", "First − later (95% interval)", "Adjusted p"], rows)
