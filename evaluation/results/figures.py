"""A study's figures: as panels for the page, and put together as files."""

from collections.abc import Iterator

from csrr_model.errors import Refusal
from evaluation.results.summary import Results
from evaluation.stats import charts
from evaluation.stats.drawing import Drawing, as_pdf, as_svg
from generation.metrics.catalog import LABELS


def plottable_metrics(results: Results) -> list[str]:
    """Those that have a value for each response."""
    return list(dict.fromkeys(metric for metric in LABELS for found, _ in results.metric_points if found == metric))


def panels(results: Results, figure: str, metric: str = "", width: float = charts.ON_SCREEN) -> list[Drawing]:
    """One for each criterion that has something to show."""
    analysis = results.analysis
    scales = [(criterion, results.points[criterion]) for criterion in analysis.criteria]
    if figure == "means":
        return [charts.means_panel(analysis, *scale, width) for scale in scales]
    if figure == "distributions":
        return [charts.distribution_panel(analysis, *scale, width) for scale in scales]
    if figure == "pairs":
        return [charts.pairs_panel(analysis, criterion, width) for criterion in analysis.criteria if analysis.pairs]
    metric = metric or next(iter(plottable_metrics(results)), "")
    return [
        charts.metric_panel(found, LABELS[metric], criterion, points, width)
        for criterion, points in scales
        if (found := results.metric_points.get((metric, criterion)))
    ]


def figure_file(results: Results, figure: str, format: str, metric: str = "") -> Iterator[bytes]:
    """Refuses at once; the slow part, writing a PDF, waits until the file is read."""
    if not (found := panels(results, figure, metric, _width_on_paper(results, figure))):
        needs = {
            "pairs": "ratings of two systems",
            "metrics": f"ratings, and {LABELS.get(metric, 'a metric')} by response",
        }
        raise Refusal(f"There is no {figure} figure yet: it needs {needs.get(figure, 'ratings')}.")
    caveats = ["Simulated ratings"] * results.study.simulated + ["Partial results"] * bool(results.partial)
    drawing = charts.side_by_side(found, f"{results.study.name}: {figure}", ". ".join(caveats))
    return map(as_pdf, [drawing]) if format == "pdf" else iter([as_svg(drawing).encode()])


def _width_on_paper(results: Results, figure: str) -> float:
    names = results.analysis.names
    if figure == "pairs":
        return charts.width_on_paper(names, charts.NUMBERING + charts.CELL * len(names))
    return charts.width_on_paper([] if figure == "metrics" else names)
