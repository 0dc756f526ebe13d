"""A study as annotators will see it, for its researcher. It keeps no state, so it can leave no rating."""

import re
from dataclasses import dataclass, replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from evaluation.models import Item, Study
from evaluation.rating.answers import read_answers
from evaluation.rating.design import question_of
from evaluation.rating.pages import private, show
from evaluation.rating.places import positions_from
from evaluation.rating.screens import Advice, Ending, Frame, Progress, Screen, Welcome
from evaluation.studies.freezing import freeze
from evaluation.studies.frozen import FrozenItem, FrozenReply
from generation.access import signed_in

DIALOGUES = 10


@dataclass(frozen=True)
class Shown:
    item: FrozenItem
    positions: range
    progress: Progress


@private
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study.visible_to(signed_in(request)), pk=pk)
    questions = tuple(map(question_of, study.criteria.all()))
    frame = Frame(request.path, study.guidelines, questions, preview_of=reverse("studies:detail", args=[pk]))
    course, form = _course(study), request.POST
    if request.method != "POST" and not request.GET:
        practice = sum(shown.progress.practice for shown in course)
        return show(request, frame, Welcome(study.consent, course[-1].progress, practice))

    index = _index(form.get("screen", ""), len(course)) if "screen" in form else 0
    if "before" in request.GET:
        index = max(_index(request.GET.get("before", ""), len(course)) - 1, 0)
    if "screen" in form and index < len(course):
        if "reason" not in form and (again := _answered(request, frame, course[index], index)):
            return show(request, frame, again, status=400 if again.problem else 200)
        item, index = course[index].item, index + 1
        while "reason" in form and index < len(course) and course[index].item is item:
            index += 1
    return show(request, frame, _screen(frame, course[index], index) if index < len(course) else Ending("previewed"))


def _index(key: str, screens: int) -> int:
    return min(int(key), screens) if re.fullmatch(r"[0-9]{1,6}", key) else screens


def _answered(request: HttpRequest, frame: Frame, shown: Shown, index: int) -> Screen | None:
    """The same screen, if it has a problem to point out or feedback to give."""
    answers, screen = read_answers(request.POST, shown.positions, frame.questions), _screen(frame, shown, index)
    if answers.problem:
        return replace(screen, entered=answers.choices, problem=answers.problem)
    if shown.progress.practice and not answers.replaces:
        replies = {position: shown.item.replies[position - 1] for position in shown.positions}
        advice = {position: Advice(reply.feedback, reply.expected or {}) for position, reply in replies.items()}
        return replace(screen, saved=answers.choices, advice=advice)
    return None


def _screen(frame: Frame, shown: Shown, index: int) -> Screen:
    replies = shown.item.replies
    responses = {position: replies[position - 1].text for position in shown.positions}
    return Screen(str(index), shown.item.turns, responses, len(replies), frame.questions, shown.progress, index > 0)


def _course(study: Study) -> list[Shown]:
    """The practice, then the first dialogues with the checks among them."""
    items = freeze(study, limit=DIALOGUES).items if study.state == Study.State.DRAFT else _stored(study)
    practice = [item for item in items if item.kind == Item.Kind.PRACTICE]
    run = [item for item in items if item.kind == Item.Kind.RATED][:DIALOGUES]
    checks = [item for item in items if item.kind in (Item.Kind.INSTRUCTED, Item.Kind.DEGRADED)]
    for number, check in enumerate(checks):
        run.insert(2 * number + 1, check)
    course = []
    for part in (practice, run):
        for number, item in enumerate(part, 1):
            count, progress = len(item.replies), Progress(number, len(part), practice=part is practice)
            screens = dict.fromkeys(positions_from(first, count, study) for first in range(1, count + 1))
            course += [Shown(item, positions, progress) for positions in screens]
    return course


def _stored(study: Study) -> list[FrozenItem]:
    items = study.items.exclude(kind=Item.Kind.RATED, position__gte=DIALOGUES).order_by("pk")
    return [
        FrozenItem(
            Item.Kind(item.kind),
            item.key,
            item.turns,
            [FrozenReply(r.text, [], r.expected, r.feedback) for r in sorted(item.replies.all(), key=lambda r: r.pk)],
        )
        for item in items.prefetch_related("replies")
    ]
