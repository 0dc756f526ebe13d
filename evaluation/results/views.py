"""The results page, the examples browser and downloads. NumPy and SciPy are imported late: commands load this too."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe

from evaluation.results.exports import FIGURES, export
from evaluation.results.serializers import SORTS
from evaluation.studies.pages.access import visible_study
from generation.access import signed_in
from generation.attachments import attachment
from generation.metrics.catalog import LABELS

EXAMPLES_A_PAGE = 10


@require_safe
def overview(request: HttpRequest, pk: int) -> HttpResponse:
    from evaluation.results.figures import panels, plottable_metrics
    from evaluation.results.methods import methods_text
    from evaluation.results.summary import Results
    from evaluation.stats.details import details
    from evaluation.stats.drawing import as_svg
    from evaluation.stats.report import SIMULATED
    from evaluation.stats.table import build_table
    from evaluation.stats.verdict import explanation, leads

    results = Results(visible_study(request, pk), over_sample=request.GET.get("scope") == "sample")
    report, table, metrics = results.report, build_table(results.report), plottable_metrics(results)
    metric = request.GET["metric"] if request.GET.get("metric") in metrics else next(iter(metrics), "")
    context: dict[str, Any] = {
        "study": results.study,
        "results": results,
        "report": report,
        "warnings": [warning for warning in report.warnings if warning != SIMULATED],  # the heading says that
        "races": {name: explanation(lead) for name, lead in leads(report.analysis, report.references).items()},
        "table": table,
        "human_rows": table.rows(table.human, floors=False),
        "paper": table.paper + table.human,
        "paper_rows": table.rows(table.paper + table.human),
        "further_rows": table.rows(table.further),
        "details": details(report),
        "figures": {name: [mark_safe(as_svg(panel)) for panel in panels(results, name, metric)] for name in FIGURES},
        "metric": metric,
        "metrics": {name: LABELS[name] for name in metrics},
        "signatures": sorted({value["signature"] for row in report.metrics or () for value in row["values"].values()}),
        "methods": methods_text(results),
        "scope": "sample" if results.over_sample else "job",
    }
    return render(request, "results/overview.html", context)


@require_safe
def browse_examples(request: HttpRequest, pk: int) -> HttpResponse:
    from evaluation.results.examples import examples, ordered_contexts
    from evaluation.results.summary import Results

    results = Results(visible_study(request, pk))
    choice = {name: request.GET.get(name, "") for name in ("criterion", "a", "b")}
    choice["sort"] = request.GET["sort"] if request.GET.get("sort") in SORTS else "gap"
    page = Paginator(ordered_contexts(results, **choice), EXAMPLES_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "study": results.study,
        "page": page,
        "examples": examples(results, list(page)),
        "choice": choice,
        "sorts": SORTS,
        "criteria": list(results.points),
        "systems": results.study.systems.order_by("name").values_list("name", flat=True),
    }
    return render(request, "results/examples.html", context)


@require_safe
def download(request: HttpRequest, pk: int, what: str, format: str) -> StreamingHttpResponse:
    options = {name: request.GET[name] for name in ("scope", "metric") if name in request.GET}
    return attachment(request, export(visible_study(request, pk), what, format, signed_in(request), **options))
