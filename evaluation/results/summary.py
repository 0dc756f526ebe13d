"""A study's scores and metrics, handed to the statistics."""

from dataclasses import dataclass
from functools import cached_property

import msgspec
from django.db.models import Avg, Count, Q, TextField
from django.db.models.functions import Cast

from csrr_model.errors import Refusal
from evaluation.models import Item, Score, Study
from evaluation.results.loading import entries, study_ratings
from evaluation.results.records import pseudonyms, references
from evaluation.stats.agreement import with_the_rest
from evaluation.stats.analysis import Analysis, analyse
from evaluation.stats.components import variance_components
from evaluation.stats.correlation import Correlation, Points, correlate, response_points
from evaluation.stats.planning import Pilot
from evaluation.stats.ratings import Ratings
from evaluation.stats.report import Report
from evaluation.studies.screening import LONGEST_PLAUSIBLE
from generation.metrics.catalog import LABELS, Row, Table
from generation.models import Job, Response
from generation.scoring import sample_metrics
from generation.wording import counted


@dataclass
class Results:
    """What a study has found so far. Each part is worked out when it is first asked for."""

    study: Study
    over_sample: bool = False  # automatic metrics over the rated contexts, not the whole job

    @cached_property
    def ratings(self) -> Ratings:
        return study_ratings(self.study)

    @cached_property
    def analysis(self) -> Analysis:
        return analyse(self.ratings)

    @cached_property
    def points(self) -> dict[str, int]:
        """The top of each criterion's scale."""
        return {name: len(labels) for name, labels in self.study.criteria.values_list("name", "labels")}

    @cached_property
    def references(self) -> frozenset[str]:
        return references(self.study)

    @cached_property
    def seats(self) -> dict[str, int]:
        live = self.study.assignments.filter(retired="", seat__isnull=False)
        if self.study.state == Study.State.DRAFT:
            live = live.none()
        return live.aggregate(all=Count("pk"), done=Count("pk", filter=Q(finished_at__isnull=False)))

    @cached_property
    def contexts(self) -> int:
        """Those that launch froze, rated yet or not."""
        return 0 if self.study.state == Study.State.DRAFT else self.study.items.filter(kind=Item.Kind.RATED).count()

    @property
    def is_sample(self) -> bool:
        """Whether the job's metrics are over other contexts than the rated ones."""
        metrics = self.study.job.metrics
        return metrics is not None and self.contexts not in (0, metrics["contexts"])

    @cached_property
    def report(self) -> Report:
        rated, systems = self.analysis.names, dict(self.study.systems.order_by("name").values_list("pk", "name"))
        rows = [row for row in self._metrics["rows"] if row["system_id"] in (None, *systems)] if self._metrics else []
        return Report(
            title=self.study.name,
            analysis=self.analysis,
            systems=list(dict.fromkeys([*rated, *systems.values()])),
            criteria=list(self.points),
            references=self.references,
            simulated=self.study.simulated,
            partial=self.partial,
            metrics=rows,
            metrics_note=self._metrics_note(),
            correlations=self._correlations(rows),
        )

    @cached_property
    def metric_points(self) -> dict[tuple[str, str], Points]:
        if not self.study.job.metrics or not self.analysis.systems:
            return {}
        scored = entries(self.study).filter(response__metrics__isnull=False)
        stored = scored.values_list(
            "reply__item__key", "response__system__name", Cast("response__metrics", TextField())
        )
        values = {(key, name): _without_counts(found) for key, name, found in stored if name not in self.references}
        return response_points(self.ratings.counted(), values, LABELS)

    @cached_property
    def _metrics(self) -> Table | None:
        if not (self.over_sample and self.is_sample):
            return self.study.job.metrics
        return sample_metrics(Response.objects.filter(pk__in=entries(self.study).values("response")), self.study.job)

    def _metrics_note(self) -> str:
        if not self._metrics:
            state = (
                "is still to be scored by a worker" if self.study.job.state == Job.State.DONE else "has not finished"
            )
            return f"There are no automatic metrics yet: the job {state}."
        contexts = counted(self._metrics["contexts"], "context")
        if not self.is_sample:
            return f"Automatic metrics are over the whole job ({contexts})."
        if self.over_sample:
            return f"Automatic metrics are over the rated sample ({contexts})."
        return (
            f"Automatic metrics are over the whole job ({contexts}), human scores over a sample of {self.contexts:,}."
        )

    @property
    def partial(self) -> str:
        done, wanted = self.seats["done"], self.seats["all"]
        if done in (0, wanted):
            return ""
        share = f"{done * 100 // wanted}% of the planned ratings"
        if self.study.state == Study.State.CLOSED:
            return f"Partial results: the study closed with {share}."
        return f"Partial results, from {share}. Stopping once a difference looks significant makes false ones likely."

    def _correlations(self, rows: list[Row]) -> list[Correlation]:
        means = {(mean.system, mean.criterion): mean.mean for mean in self.analysis.systems}
        competing = [row for row in rows if row["role"] == "system" and row["system"] not in self.references]
        found = []
        for metric in LABELS:
            values = {row["system"]: row["values"][metric]["value"] for row in competing if metric in row["values"]}
            known = {system: value for system, value in values.items() if value is not None}
            for criterion in self.analysis.criteria if known else ():
                both = [(value, means[name, criterion]) for name, value in known.items() if (name, criterion) in means]
                found.append(correlate(metric, criterion, self.metric_points.get((metric, criterion)), both))
        return found


def _without_counts(item: str) -> dict[str, float | None]:
    """Nothing here reads the lists of counts, and kept for every response they would slow the garbage collector."""
    return {**msgspec.json.decode(item), "counts": None}


def annotator_agreement(study: Study) -> dict[int, float | None]:
    """By annotator id: how their scores correlate with the mean of the others who count."""
    correlations = with_the_rest(study_ratings(study))
    return {pk: correlations.get(pseudonym) for pk, pseudonym in pseudonyms(study).items()}


def pilot_from(study: Study) -> Pilot:
    """The noise of the pilot's noisiest criterion, and its pace."""
    results, found = Results(study), {}
    for criterion, ratings in results.ratings.counted().in_order().by_criterion().items():
        if parts := variance_components(ratings):
            found[criterion] = [part / (results.points[criterion] - 1) ** 2 for part in parts]
    if not found:
        raise Refusal(
            f"{study.name!r} cannot serve as a pilot yet. That takes two systems, scores that vary, contexts rated by "
            "two annotators, and annotators who rated two contexts."
        )
    noisiest = max(found, key=lambda criterion: sum(found[criterion]))
    timed = Score.objects.filter(assignment__study=study, assignment__retired="", seconds__lt=LONGEST_PLAUSIBLE)
    seconds = timed.aggregate(mean=Avg("seconds"))["mean"]
    whose = "the simulated ratings of" if study.simulated else "the pilot"
    basis = f"Estimated from {whose} {study.name!r}: its pace, and the noise of {noisiest}, its noisiest criterion."
    context, annotator, residual = found[noisiest]
    return Pilot(context, annotator, residual, basis, seconds and seconds / len(results.points))
