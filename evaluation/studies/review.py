"""What a researcher should know before launch: what could unblind the study, and what it can detect."""

from dataclasses import dataclass
from itertools import islice

from csrr_model.errors import Refusal
from evaluation.models import Study
from evaluation.stats.planning import Plan, plan
from evaluation.studies.freezing import Frozen, freeze
from evaluation.studies.leaks import Leak, find_leaks, named_in_wording, shares
from evaluation.studies.protocol import questions_of
from evaluation.studies.recruiting import annotators_needed
from evaluation.studies.screening import FEWEST_CONTROLS
from evaluation.studies.seats import MAX_SEATS, check_seat_count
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
    if study.state != Study.State.DRAFT:
        raise Refusal(f"{study.name!r} has been launched. Clone it to check the design again.")
    if annotators is not None and not 1 <= annotators <= MAX_SEATS:
        raise Refusal(f"Plan for 1 to {MAX_SEATS:,} annotators, not {annotators:,}.")
    frozen, criteria = freeze(study, limit=CONTEXTS_SEARCHED), questions_of(study)
    check_seat_count(frozen.contexts, study.ratings_per_response)
    annotators = max(annotators or 0, annotators_needed(frozen.contexts, study.ratings_per_response, study.quota))
    warnings, measured = warnings_about(study, frozen), None
    if pilot:
        from evaluation.results.summary import pilot_from  # brings NumPy

        try:
            measured = pilot_from(pilot)
        except Refusal as refusal:
            warnings.append(f"{refusal} The estimates use the stated defaults.")
    size = (frozen.contexts, len(frozen.systems), annotators, study.ratings_per_response, len(criteria))
    return Review(
        frozen=frozen,
        habits=[Leak(habit.name, shares(habit.rates)) for habit in frozen.habits],
        example=_example(frozen),
        leaks=leaks_in(study, frozen),
        warnings=warnings,
        annotators=annotators,
        plan=plan(*size, points=len(criteria[0]["labels"]), pilot=measured),
    )


def leaks_in(study: Study, frozen: Frozen) -> list[Leak]:
    """What annotators will see, levelled or not, that could tell them whose a response is."""
    shown: dict[str, list[str]] = {system.name: [] for system in frozen.systems}
    for context, item in islice(zip(frozen.sample, frozen.rated, strict=True), CONTEXTS_SEARCHED):
        texts = {response: reply.text for reply in item.replies for response in reply.response_ids}
        for responses, (response, _) in zip(shown.values(), context.responses, strict=True):
            responses.append(texts[response])
    wording = {
        "guidelines": study.guidelines,
        "consent": study.consent,
        "criteria": " ".join(" ".join([c["name"], c["question"], *c["labels"]]) for c in questions_of(study)),
        "practice": " ".join(item["feedback"] for item in study.practice),
    }
    return find_leaks(shown) + named_in_wording(shown, wording)


def _example(frozen: Frozen) -> tuple[str, str] | None:
    written = (text for context in frozen.sample for _, text in context.responses)
    return next(((text, level(text)) for text in written if level(text) != text), None) if frozen.levelled else None


def warnings_about(study: Study, frozen: Frozen) -> list[str]:
    warnings = []
    if frozen.dropped:
        warnings.append(
            f"{frozen.dropped:,} of the job's contexts are left out, because a system did not answer them. "
            "If those are the hard ones, that system will look better than it is."
        )
    if frozen.habits and not frozen.levelled:
        warnings.append("The systems differ in case or spacing, and annotators will see it.")
    if len(frozen.checks) > frozen.spare:
        warnings.append(
            "The job has too few spare contexts, so some checks repeat a rated dialogue, which an annotator may "
            f"notice. To avoid that, sample {len(frozen.checks) - frozen.spare} fewer."
        )
    if 0 < study.degraded_controls < FEWEST_CONTROLS:
        warnings.append(f"Fewer than {FEWEST_CONTROLS} degraded controls are too few to flag anyone.")
    if len(frozen.systems) == 1:
        warnings.append("With one system there is nothing to compare: the results will give its means alone.")
    return warnings
