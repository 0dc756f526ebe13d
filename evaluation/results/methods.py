"""A methods paragraph, filled from what really happened. What only the researcher knows is left in brackets."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

import numpy as np
from django.db.models import Count, Exists, OuterRef, Sum

from evaluation.models import Item, Score, Study
from evaluation.results.loading import entries
from evaluation.results.records import EXCLUDED, STANDING, why_not_counted
from evaluation.results.summary import Results
from evaluation.stats.formats import markdown_text
from evaluation.stats.ratings import Ints
from evaluation.stats.report import SIMULATED
from generation.models import System
from generation.wording import counted, decimal, interval, listed


def methods_text(results: Results) -> str:
    if not results.analysis.systems:
        return "No rating counts yet, so there is nothing to describe."
    study = results.study
    parts = (_material(results), _task(results), _people(results), _screening(study), _statistics(results))
    sentences = [SIMULATED if study.simulated else "", *(sentence for part in parts for sentence in part)]
    return " ".join(filter(None, sentences))


def methods_document(results: Results) -> str:
    text = markdown_text(methods_text(results)).replace("\\[", "[").replace("\\]", "]").replace("](", "]\\(")
    return f"# Human evaluation\n\n{text}\n"


def _material(results: Results) -> Iterator[str]:
    study, systems, rated = results.study, results.report.systems, results.analysis.counts.contexts
    planned = f", of {results.contexts:,} planned" if rated < results.contexts else ""
    contexts = counted(rated, "dialogue context") + planned + _sampling(results)
    yield f"We compared {counted(len(systems), 'system')} ({listed(systems)}) on {contexts}."
    if study.drop_incomplete:
        yield "Only contexts that every system had answered were eligible."
    if results.references:
        yield f"The true next turn ({listed(sorted(results.references))}) was rated blind like any other system."


def _sampling(results: Results) -> str:
    study, job = results.study, results.study.job
    if not study.sample_size:
        return ""
    if study.systems.filter(kind=System.Kind.FILE).exists():
        if (available := job.contexts.count()) == results.contexts:
            return ""
        source = f"{available:,}"
    else:  # the job is itself a random sample, and may have grown since launch
        source = f"the {job.contexts.values_list('split', flat=True)[0]} split of {job.corpus.name}"
    return f", sampled at random from {source} (seed {study.seed})"


def _task(results: Results) -> Iterator[str]:
    study = results.study
    questions = (
        f"{criterion.name} (“{criterion.question}”, from 1, {criterion.labels[0]}, "
        f"to {len(criterion.labels)}, {criterion.labels[-1]})"
        for criterion in study.criteria.all()
    )
    yield f"Annotators read each context and rated every system's response to it on {listed(questions)}."
    screens = "together on one screen" if study.layout == Study.Layout.TOGETHER else "one to a screen"
    yield f"Responses were shown {screens}, without system names, in an order balanced by Latin squares."
    if study.levelled:
        yield "So that style would not give a system away, all were shown in lower case with ordinary spacing."
    else:
        yield "Their text was not altered."
    counts = entries(study).aggregate(responses=Count("pk"), shown=Count("reply", distinct=True))
    if merged := counts["responses"] - counts["shown"]:
        yield (
            f"Identical responses to a context were shown once and shared their rating ({merged:,} of "
            f"{counts['responses']:,} repeated another)."
        )


def _people(results: Results) -> Iterator[str]:
    study, ratings = results.study, results.ratings.counted()
    cells = np.unique(ratings.context * len(ratings.annotators) + ratings.annotator)
    by_context = np.unique(cells // len(ratings.annotators), return_counts=True)[1]
    by_annotator = np.unique(cells % len(ratings.annotators), return_counts=True)[1]
    each = _span(by_annotator, "context") + " each" * (len(by_annotator) > 1)
    planned = "" if (by_context == study.ratings_per_response).all() else f", of {study.ratings_per_response} planned"
    yield (
        f"{counted(len(by_annotator), 'annotator')} [who they were, how they were recruited, and their command of the "
        f"language] rated {each}. Each response has {_span(by_context, 'rating')}{planned} "
        f"({counted(len(ratings), 'score')} in all)."
    )
    if results.partial and study.state != Study.State.CLOSED:
        yield "Collection had not ended when this was written."
    timed = Score.objects.filter(assignment__study=study, assignment__item__kind=Item.Kind.RATED, seconds__isnull=False)
    timed = timed.filter(assignment__retired="", assignment__finished_at__isnull=False)
    if totals := list(timed.values("assignment").annotate(total=Sum("seconds")).values_list("total", flat=True)):
        yield f"The median time for a context was {counted(round(median(totals) / len(results.points)), 'second')}."
    consent = "Annotators accepted a consent text before starting. " if study.consent else ""
    yield f"{consent}[What annotators were paid.] [Ethics approval, or why none was needed.]"


def _span(numbers: Ints, noun: str) -> str:
    least, most = int(numbers.min()), int(numbers.max())
    return counted(most, noun) if least == most else f"{least:,} to {most:,} {noun}s"


def _screening(study: Study) -> Iterator[str]:
    kinds = dict(study.items.exclude(kind=Item.Kind.RATED).values_list("kind").annotate(Count("pk")))
    nouns = {"practice": "practice item", "instructed": "instructed check", "degraded": "degraded control"}
    if extras := [counted(kinds[kind], noun) for kind, noun in nouns.items() if kind in kinds]:
        yield f"The task also held {listed(extras)} for each annotator, which count towards no result."
    scored = study.assignments.filter(Exists(Score.objects.filter(assignment=OuterRef("pk"))))
    reasons = Counter(why_not_counted(*standing) for standing in scored.values_list(*STANDING))
    if excluded := study.annotators.exclude(excluded_because="").count():
        yield (
            f"We excluded {counted(excluded, 'further annotator')}, with their work on "
            f"{counted(reasons[EXCLUDED], 'context')} [on what grounds, and whether these were fixed in advance]."
        )
    else:
        yield "No annotator was excluded."
    if dropped := sum(reasons[reason] for reason in ("late", "unfinished", "skipped", "replaced")):
        yield f"Work that was unfinished, late or redone by someone else is not counted ({counted(dropped, 'case')})."


def _statistics(results: Results) -> Iterator[str]:
    analysis = results.analysis
    if analysis.counts.annotators > 1:
        how = "a two-way jackknife over contexts and annotators, with Satterthwaite degrees of freedom"
    else:
        how = "the variation between contexts alone, so they hold for this annotator only"
    yield f"We report the mean over contexts of each context's mean score. Its 95% intervals come from {how}."
    if tests := sum(pair.p is not None for pair in analysis.pairs):
        yield (
            "Differences between systems were tested with two-sided t tests on the same basis, with Holm's correction "
            f"over {counted(tests, 'comparison')}."
        )
    alphas = [
        f"{decimal(row.alpha)} for {row.criterion}" + ("" if row.low is None else f" ({interval(row.low, row.high)})")
        for row in analysis.agreement
        if row.alpha is not None
    ]
    if alphas:
        yield f"Ordinal Krippendorff's alpha, with 95% intervals from resampling contexts, was {listed(alphas)}."
    if results.report.metrics:
        yield results.report.metrics_note
