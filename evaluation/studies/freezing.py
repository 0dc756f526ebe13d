"""What launching a draft would freeze. Nothing here writes, so a preview shows exactly what annotators will get."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

from django.db.models import QuerySet

from csrr_model.errors import Refusal
from evaluation.models import Item, Study
from evaluation.studies.checks import make_checks
from evaluation.studies.frozen import FrozenItem, FrozenReply
from evaluation.studies.ordering import first_orders
from evaluation.studies.protocol import Practice, questions_of
from evaluation.studies.surface import Habit, level, telling_habits
from generation.models import Context, Job, Response, System

CONTEXTS_JUDGED = 300  # enough to see a habit of case or spacing, however large the study
LONGEST_ID_LIST = 1000  # beyond this, reading the whole job is quicker


@dataclass
class Answered:
    """A context with each system's response: its id and text."""

    key: str
    turns: list[str]
    responses: list[tuple[int, str]]


@dataclass
class Frozen:
    systems: list[System]
    contexts: int
    sample: list[Answered]  # the responses as written, in the order of `rated`
    spare: int  # complete contexts that were not sampled
    dropped: int  # contexts that some system did not answer
    habits: list[Habit]
    levelled: bool
    rated: list[FrozenItem] = field(default_factory=list)
    practice: list[FrozenItem] = field(default_factory=list)
    checks: list[FrozenItem] = field(default_factory=list)

    @property
    def items(self) -> list[FrozenItem]:
        return [*self.practice, *self.rated, *self.checks]


def freeze(study: Study, limit: int | None = None) -> Frozen:
    """With `limit`, `rated` and `sample` may end after that many contexts. All else is the same."""
    if study.job.state == Job.State.RUNNING:
        raise Refusal(f"The job {study.job.name!r} is still generating. A study can use it when it has ended.")
    systems = list(study.systems.order_by("pk"))
    complete, dropped = _complete_contexts(study, systems)
    Random(study.seed).shuffle(complete)  # so that the first part to be rated is a fair sample too
    size = study.sample_size or len(complete)
    if size > len(complete):
        raise Refusal(f"The sample is of {size:,} contexts, but every system answered only {len(complete):,}.")
    sample = _read(study.job, systems, complete[: size if limit is None else min(size, max(limit, CONTEXTS_JUDGED))])

    habits = telling_habits(_texts_by_system(systems, sample[:CONTEXTS_JUDGED]))
    levelled = study.surface == Study.Surface.LEVEL or (study.surface == Study.Surface.AUTO and bool(habits))
    frozen = Frozen(systems, size, sample, len(complete) - size, dropped, habits, levelled)
    frozen.rated = _items(sample, levelled, study.seed)
    frozen.practice = [_practice_item(number, item, levelled) for number, item in enumerate(study.practice, 1)]
    if wanted := study.instructed_checks + study.degraded_controls:
        judged = frozen.rated[:CONTEXTS_JUDGED]
        hosts = _items(_read(study.job, systems, complete[size : size + wanted]), levelled, study.seed) + judged[::-1]
        frozen.checks = make_checks(study, questions_of(study), hosts, judged, levelled)
    return frozen


def _texts_by_system(systems: Sequence[System], contexts: Sequence[Answered]) -> dict[str, list[str]]:
    return {system.name: [c.responses[index][1] for c in contexts] for index, system in enumerate(systems)}


def describe_gaps(first_key: str, first_system: str, contexts: int) -> str:
    others = f", and {contexts - 1:,} more contexts lack a response" if contexts > 1 else ""
    return f"{first_system!r} has no response to context {first_key!r}{others}."


def _responses(job: Job, systems: Sequence[System]) -> QuerySet[Response]:
    return job.responses.filter(system__in=systems, error="")


def _complete_contexts(study: Study, systems: Sequence[System]) -> tuple[list[int], int]:
    """The contexts that every system answered without failing, and the number of others."""
    responses, contexts = _responses(study.job, systems), study.job.context_ids()
    if contexts and responses.count() == len(contexts) * len(systems):
        return contexts, 0
    answers = Counter(responses.values_list("context", flat=True))
    gaps = [context for context in contexts if answers[context] < len(systems)]
    if gaps and not study.drop_incomplete:
        answered = set(responses.filter(context=gaps[0]).values_list("system", flat=True))
        silent = next(system for system in systems if system.pk not in answered)
        gap = describe_gaps(Context.objects.get(pk=gaps[0]).key, silent.name, len(gaps))
        raise Refusal(f"{gap} Choose to leave such contexts out, or supply what is missing.")
    if len(gaps) == len(contexts):
        raise Refusal("No context was answered by every system of this study.")
    return [context for context in contexts if answers[context] == len(systems)], len(gaps)


def _read(job: Job, systems: Sequence[System], context_ids: Sequence[int]) -> list[Answered]:
    responses, contexts = _responses(job, systems), job.contexts.all()
    if len(context_ids) <= LONGEST_ID_LIST:
        responses, contexts = responses.filter(context__in=context_ids), Context.objects.filter(pk__in=context_ids)
    rows = responses.values_list("context", "system", "pk", "text")
    said = {(context, system): (pk, text) for context, system, pk, text in rows}
    asked = {pk: (key, turns) for pk, key, turns in contexts.values_list("pk", "key", "turns")}
    system_ids = [system.pk for system in systems]
    return [Answered(*asked[context], [said[context, system] for system in system_ids]) for context in context_ids]


def _items(contexts: Sequence[Answered], levelled: bool, seed: int) -> list[FrozenItem]:
    random = Random(f"order {seed}")
    # Items in which the same systems agree share a square, so that sharing a reply favours no position.
    squares: dict[tuple[int, ...], Iterator[list[int]]] = {}
    items = []
    for context in contexts:
        places: dict[str, int] = {}
        replies: list[FrozenReply] = []
        pattern = []
        for response_id, original in context.responses:
            text = level(original) if levelled else original
            place = places.setdefault(text.strip(), len(places))
            if place == len(replies):
                replies.append(FrozenReply(text, []))
            replies[place].response_ids.append(response_id)
            pattern.append(place)
        order = next(squares.setdefault(tuple(pattern), first_orders(len(replies), random)))
        items.append(FrozenItem(Item.Kind.RATED, context.key, context.turns, [replies[place] for place in order]))
    return items


def _practice_item(number: int, practice: Practice, levelled: bool) -> FrozenItem:
    text = level(practice["response"]) if levelled else practice["response"]
    reply = FrozenReply(text, [], practice["expected"], practice["feedback"])
    return FrozenItem(Item.Kind.PRACTICE, f"practice-{number}", practice["turns"], [reply])
