"""The open link, by which people come from Prolific or another panel and get a personal link."""

import re
from dataclasses import replace

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone

from evaluation.models import Annotator, Study
from evaluation.rating.design import design_of
from evaluation.rating.endings import turned_away
from evaluation.rating.pages import private, show
from evaluation.rating.screens import Ending, Frame
from evaluation.rating.views import see_other
from evaluation.rating.welcome import consent_problem, welcome_to
from evaluation.studies.lookup import hold
from evaluation.studies.recruiting import add_annotators

# Leaves out a placeholder that the panel did not fill in, such as {{%PROLIFIC_PID%}}: everybody would be one person.
PARTICIPANT_ID = re.compile(r"[\w.@+=:|-]{1,200}")
NO_ID = "Enter your participant ID as your panel shows it, without spaces or brackets."


@login_not_required
@private
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Nothing is stored, not even the id, until the person has agreed and pressed Start."""
    study = Study.objects.filter(open_token=token).first()
    if study is None:
        return show(request, Frame(request.path), Ending("unknown"), status=404)
    if study.state == Study.State.DRAFT:
        return show(request, Frame(request.get_full_path()), Ending("unopened"))
    given = request.POST.get("participant", request.GET.get(study.id_parameter, "")).strip()
    identity = given if study.id_parameter and PARTICIPANT_ID.fullmatch(given) else ""
    if annotator := _known(study, identity):
        return _to_own_link(annotator)

    frame = Frame(request.get_full_path(), study.guidelines, design_of(study).questions)
    if ending := turned_away(study):
        return show(request, frame, replace(ending, id_parameter=study.id_parameter))
    asks_identity, problem = bool(study.id_parameter) and not identity, ""
    if request.method == "POST":
        problem = NO_ID if asks_identity else consent_problem(study, request.POST)
        if not problem:
            return _to_own_link(admit(study, identity))
    welcome = welcome_to(Annotator(study=study))
    welcome = replace(welcome, joining=True, identity=identity, asks_identity=asks_identity, problem=problem)
    return show(request, frame, welcome, status=400 if problem else 200)


@transaction.atomic
def admit(study: Study, identity: str) -> Annotator:
    hold(study)
    if annotator := _known(study, identity):
        return annotator
    (annotator,) = add_annotators(study, [identity], from_open_link=True)
    annotator.started_at = timezone.now()
    annotator.save(update_fields=["started_at"])
    return annotator


def _known(study: Study, identity: str) -> Annotator | None:
    return study.annotators.filter(from_open_link=True, identity=identity).first() if identity else None


def _to_own_link(annotator: Annotator) -> HttpResponse:
    return see_other(reverse("rating:home", args=[annotator.token]))
