"""The monitor: a launched study's progress, each annotator's record, and what they wrote."""

from collections import Counter

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from evaluation.models import Study
from evaluation.studies import monitor, recruiting
from evaluation.studies.actions import act
from evaluation.studies.pages.access import refusals_on, visible_study
from evaluation.studies.pages.design import check
from evaluation.studies.pages.forms import ExcludeForm
from generation.access import signed_in


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    study = visible_study(request, pk)
    if study.state == Study.State.DRAFT:
        return check(request, study)
    people, progress = monitor.standings(study, with_agreement=True), monitor.progress(study)
    begun = [person for person in people if person.has_begun]
    begun.sort(key=lambda person: not person.flags or bool(person.annotator.excluded_because))
    context = {
        "study": study,
        "progress": progress,
        "shortage": recruiting.shortage(study),
        "page": Paginator(begun, 100).get_page(request.GET.get("page")),
        "waiting": sum(not (person.has_begun or person.annotator.revoked) for person in people),
        "notes": Paginator(monitor.notes(study), 5).page(1),
    }
    return render(request, "studies/monitor.html", context)


def notes(request: HttpRequest, pk: int) -> HttpResponse:
    study = visible_study(request, pk)
    page = Paginator(monitor.notes(study), 50).get_page(request.GET.get("page"))
    return render(request, "studies/notes.html", {"study": study, "page": page})


def annotator(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    study = visible_study(request, pk)
    person = get_object_or_404(study.annotators, number=number)
    action = request.POST.get("action")
    form = ExcludeForm(request.POST if action == "exclude" else None)
    if form.is_valid():
        with refusals_on(form):
            messages.success(request, act(person, "exclude", signed_in(request), **form.cleaned_data))
            return redirect(request.path)
    elif action and action != "exclude":
        messages.success(request, act(person, action, signed_in(request)))
        return redirect("studies:recruit", pk) if "back" in request.POST else redirect(request.path)
    standing = monitor.standing(person)
    context = {
        "study": study,
        "person": standing,
        "link": recruiting.link(person),
        "form": form,
        "scales": [
            (c.name, [standing.conduct.scores.get(c.name, Counter())[n] for n in range(1, len(c.labels) + 1)])
            for c in study.criteria.all()
        ],
        "page": Paginator(monitor.notes(study).filter(annotator=person), 20).get_page(request.GET.get("page")),
    }
    return render(request, "studies/annotator.html", context)
