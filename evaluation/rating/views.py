"""The personal link: one address for the welcome, every screen and the end."""

from dataclasses import replace

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone

from evaluation.models import Annotator, Study
from evaluation.rating import leases, places, saving, sql
from evaluation.rating.answers import LONGEST_NOTE, Answers, read_answers, read_note
from evaluation.rating.design import design_of
from evaluation.rating.endings import ending_for, turned_away
from evaluation.rating.pages import from_htmx, private, show
from evaluation.rating.places import Place, Work
from evaluation.rating.screens import Ending, Frame
from evaluation.rating.welcome import consent_problem, welcome_to

UNKNOWN_SCREEN = "Nothing was saved: that form is not one of your screens. Here is where you are."


@login_not_required
@private
def home(request: HttpRequest, token: str) -> HttpResponse:
    annotator = sql.first(Annotator, "token = %s", token)
    study = annotator and sql.first(Study, "id = %s", annotator.study_id)
    if not annotator or not study:
        return show(request, Frame(request.path), Ending("unknown"), status=404)
    annotator.study = study
    if annotator.revoked:
        return show(request, Frame(request.path), Ending("revoked"), status=403)
    if study.state == Study.State.DRAFT:
        return show(request, Frame(request.path), Ending("unopened"))
    if not annotator.started_at:
        return _welcome(request, annotator)
    if request.method == "POST":
        return _submit(request, annotator) if "start" not in request.POST else see_other(request.path)
    if place := _asked_for(request, annotator):
        return show(request, _frame(request, annotator), places.screen_at(place))
    if assignment := leases.claim_next(annotator):
        leases.renew(annotator, assignment)
    return _current(
        request, annotator, Work.on(annotator, assignment) if assignment else None, saved="saved" in request.GET
    )


def see_other(address: str) -> HttpResponse:
    return HttpResponseRedirect(address, status=303)


def _frame(request: HttpRequest, annotator: Annotator) -> Frame:
    return Frame(request.path, annotator.study.guidelines, design_of(annotator.study).questions)


def _welcome(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    """No seat is taken before they press Start, so a mail scanner or a link preview takes none."""
    study, frame = annotator.study, _frame(request, annotator)
    if ending := turned_away(study, annotator):
        return show(request, frame, ending)
    if request.method != "POST":
        return show(request, frame, welcome_to(annotator))
    if problem := consent_problem(study, request.POST):
        return show(request, frame, replace(welcome_to(annotator), problem=problem), status=400)
    Annotator.objects.filter(pk=annotator.pk, started_at=None).update(started_at=timezone.now())
    return see_other(request.path)


def _asked_for(request: HttpRequest, annotator: Annotator) -> Place | None:
    if not request.GET or annotator.study.state != Study.State.OPEN:
        return None
    if "before" in request.GET:
        return places.before(annotator, places.find(annotator, request.GET.get("before", "")))
    place = places.find(annotator, request.GET.get("at", ""))
    return place if place and place.saved else None


def _submit(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    """The reply is made after the commit, so "Saved" is never shown for what could still be lost."""
    form, answers, problem = request.POST, None, ""
    with sql.queued_transaction():
        may_go_on = leases.lock(annotator)
        place = places.find(annotator, form.get("screen", ""))
        if place is None:
            problem = UNKNOWN_SCREEN
        elif "reason" in form:
            problem = saving.skip(place, read_note(form.get("reason", ""))[:LONGEST_NOTE])
        else:
            answers = read_answers(form, place.positions, design_of(annotator.study).questions)
            problem = saving.save(place, answers)
        feedback_due = bool(place and answers and place.work.is_practice and not answers.replaces)
        stays = place and (problem or feedback_due)
        work = _next_work(annotator, place) if may_go_on and not stays else None

    if place and problem:
        return _again(request, place, answers, problem)
    if problem:
        return _current(request, annotator, work, problem=problem)
    if not from_htmx(request):
        return see_other(request.path + (f"?at={place.key}" if place and feedback_due else "?saved" * bool(answers)))
    if place and feedback_due:
        rated = Place(place.work, place.first)
        return show(request, _frame(request, annotator), places.screen_at(rated), saved=True)
    return _current(request, annotator, work, saved=bool(answers))


def _next_work(annotator: Annotator, left: Place | None) -> Work | None:
    if left and leases.in_hand(left.work.assignment) and annotator.study.state == Study.State.OPEN:
        return left.work
    assignment = leases.next_assignment(annotator)
    return Work.on(annotator, assignment) if assignment else None


def _again(request: HttpRequest, place: Place, answers: Answers | None, problem: str) -> HttpResponse:
    """The same screen with what was entered, and why it was not saved."""
    screen = replace(places.screen_at(place), problem=problem)
    if answers:
        screen = replace(screen, entered=answers.choices, comment=answers.comment)
    conflict = answers and not answers.problem
    return show(request, _frame(request, place.work.annotator), screen, status=409 if conflict else 400)


def _current(
    request: HttpRequest, annotator: Annotator, work: Work | None, *, saved: bool = False, problem: str = ""
) -> HttpResponse:
    frame, status = _frame(request, annotator), 400 if problem else 200
    if work is None:
        return show(request, frame, ending_for(annotator), saved=saved, status=status)
    screen = places.screen_at(places.first_unrated(work))
    return show(request, frame, replace(screen, problem=problem) if problem else screen, saved=saved, status=status)
