"""What a researcher should know before launch: what could unblind the study, and what it can detect."""

from dataclasses import dataclass

from csrr_model.errors import Refusal
from evaluation.models import Study
from evaluation.stats.planning import Plan, plan
from evaluation.studies.freezing import Frozen, freeze, texts_by_system
from evaluation.studies.leaks import Leak, find_leaks, named_in_wording, shares
from evaluation.studies.recruiting import annotators_needed
from evaluation.studies.screening import FEWEST_CONTROLS
from evaluation.studies.seats import check_seat_count
from evaluation.studies.surface import level

CONTEXTS_SEARCHED = 1000


@dataclass(frozen=True)
class Review:
    frozen: Frozen
    habits: list[Leak]  # of case and spacing; hidden from annotators if the study is levelled
    example: tuple[str, str] | None  # a response as written and as levelled
    leaks: list[Leak]
    warnings: list[str]
    annotators: int
    plan: Plan


def review(study: Study, annotators: int | None = None, pilot: Study | None = None) -> Review:
    frozen, criteria = freeze(study, limit=CONTEXTS_SEARCHED), list(study.criteria.all())
    check_seat_count(frozen.contexts, study.ratings_per_response)
    shown = texts_by_system(frozen.systems, frozen.sample)
    if frozen.levelled:
        shown = {system: [level(text) for text in texts] for system, texts in shown.items()}
    wording = {
        "guidelines": study.guidelines,
        "consent": study.consent,
        "criteria": " ".join(f"{c.name} {c.question} {' '.join(c.labels)}" for c in criteria),
        "practice": " ".join(item["feedback"] for item in study.practice),
    }
    annotators = max(annotators or 0, annotators_needed(frozen.contexts, study.ratings_per_response, study.quota))
    warnings, measured = _warnings(study, frozen), None
    if pilot:
        from evaluation.results.summary import pilot_from  # brings NumPy

        try:
            measured = pilot_from(pilot)
        except Refusal as refusal:
            warnings.append(f"{refusal} The estimates below use the stated defaults.")
    size = (frozen.contexts, len(frozen.systems), annotators, study.ratings_per_response, len(criteria))
    return Review(
        frozen=frozen,
        habits=[Leak(habit.name, dict.fromkeys(shown, "") | shares(habit.rates)) for habit in frozen.habits],
        example=_example(frozen),
        leaks=find_leaks(shown) + named_in_wording(shown, wording),
        warnings=warnings,
        annotators=annotators,
        plan=plan(*size, points=len(criteria[0].labels), pilot=measured),
    )


def _example(frozen: Frozen) -> tuple[str, str] | None:
    written = (text for context in frozen.sample for _, text in context.responses)
    return next(((text, level(text)) for text in written if level(text) != text), None) if frozen.levelled else None


def _warnings(study: Study, frozen: Frozen) -> list[str]:
    warnings = []
    if frozen.dropped:
        warnings.append(
            f"{frozen.dropped:,} of the job's contexts are left out, because a system did not answer them. "
            "If those are the hard ones, that system will look better than it is."
        )
    if len(frozen.checks) > frozen.spare:
        warnings.append(
            f"The job has {frozen.spare} spare contexts for {len(frozen.checks)} checks, so some checks repeat a rated "
            "dialogue, which an annotator may notice. A smaller sample leaves some spare."
        )
    if 0 < study.degraded_controls < FEWEST_CONTROLS:
        warnings.append(f"Fewer than {FEWEST_CONTROLS} degraded controls are too few to flag anyone.")
    if len(frozen.systems) == 1:
        warnings.append("With one system there is nothing to compare: the results will give its means alone.")
    return warnings
