"""An analysis with what is needed to present it. Pages, the terminal and every table format start from one."""

from dataclasses import asdict, dataclass, field
from typing import Any

from evaluation.stats.analysis import Analysis, analyse
from evaluation.stats.correlation import Correlation
from evaluation.stats.jackknife import FEW_ANNOTATORS, ONE_ANNOTATOR
from evaluation.stats.ratings_file import RatingsFile
from evaluation.stats.verdict import headline
from generation.metrics.catalog import Row, in_order

SIMULATED = "Simulated ratings: a program drew these scores, and no person gave them."


@dataclass(frozen=True)
class Report:
    title: str
    analysis: Analysis
    systems: list[str]  # best first, then those that have no ratings yet
    criteria: list[str]
    references: frozenset[str]  # the human reference is a yardstick, and does not compete for "best"
    simulated: bool
    partial: str = ""  # says how far an unfinished study is
    file_notes: tuple[str, ...] = ()
    metrics: list[Row] | None = None  # None for a ratings file
    metrics_note: str = ""  # what they are over, or why there are none
    correlations: list[Correlation] = field(default_factory=list)

    @property
    def headline(self) -> str:
        return headline(self.analysis, self.references)

    @property
    def warnings(self) -> list[str]:
        """What nobody should read the numbers without."""
        warnings = [SIMULATED if self.simulated else "", self.partial, *self.file_notes]
        annotators = self.analysis.counts.annotators
        if annotators == 1:
            warnings.append("One annotator gave every score: intervals and tests hold for that person only.")
        elif any(pair.note == ONE_ANNOTATOR for pair in self.analysis.pairs):
            warnings.append(
                "Some comparisons rest on one annotator's scores, so their tests cannot tell a better system from a "
                "milder annotator. The notes under the pairs say which."
            )
        if any(mean.for_these_annotators and not mean.note for mean in self.analysis.systems):
            few = (
                f"With {annotators} annotators"
                if annotators <= FEW_ANNOTATORS
                else "As a few people did most of the work"
            )
            warnings.append(f"{few}, intervals that allow for other people's tastes can be very wide.")
        return list(filter(None, warnings))

    def document(self) -> dict[str, Any]:
        document: dict[str, Any] = {"name": self.title, "simulated": self.simulated, "verdict": self.headline}
        document |= {"warnings": self.warnings, **asdict(self.analysis)}
        if self.metrics is not None:
            document["metrics_note"] = self.metrics_note
            document["metrics"] = [
                {"system": row["system"], "role": row["role"], "metric": metric, **value}
                for row in self.metrics
                for metric, value in in_order(row)
            ]
            document["correlations"] = [asdict(correlation) for correlation in self.correlations]
        return document


def report_on_file(name: str, file: RatingsFile) -> Report:
    analysis = analyse(file.ratings)
    return Report(
        name, analysis, analysis.names, analysis.criteria, file.references, file.simulated, file_notes=file.notes
    )
