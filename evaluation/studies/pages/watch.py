"""The monitor: a launched study's progress, each annotator's record, and what they wrote."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from csrr_model.errors import Refusal
from evaluation.models import Annotator, Study
from evaluation.studies import exclusion, monitor, recruiting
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
        "shortage": recruiting.shortage(study, progress.contexts),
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
            exclusion.exclude(person, form.cleaned_data["reason"], signed_in(request))
            messages.success(request, f"{person.pseudonym}'s ratings no longer count, and their contexts go to others.")
            return redirect(request.path)
    elif action and action != "exclude":
        messages.success(request, _act(request, person, action))
        return redirect("studies:recruit", pk) if "back" in request.POST else redirect(request.path)
    standing = next(each for each in monitor.standings(study, with_agreement=True) if each.annotator == person)
    context = {
        "study": study,
        "person": standing,
        "link": recruiting.link(person),
        "form": form,
        "scales": [
            (c.name, [standing.conduct.scores.get(c.name, {}).get(n, 0) for n in range(1, len(c.labels) + 1)])
            for c in study.criteria.all()
        ],
        "page": Paginator(monitor.notes(study).filter(annotator=person), 20).get_page(request.GET.get("page")),
    }
    return render(request, "studies/annotator.html", context)


def _act(request: HttpRequest, person: Annotator, action: str) -> str:
    match action:
        case "include":
            replaced = exclusion.include(person, signed_in(request))
            but = f", except on {replaced:,} of their contexts, where others have taken their place" if replaced else ""
            return f"{person.pseudonym}'s ratings count again{but}."
        case "revoke":
            recruiting.set_revoked(person, True)
            return f"{person.pseudonym}'s link no longer works. Any ratings given through it still count."
        case "restore":
            recruiting.set_revoked(person, False)
            return f"{person.pseudonym}'s link works again."
        case "replace":
            recruiting.replace_link(person)
            return f"{person.pseudonym} has a new link, and the old one no longer works."
        case "erase":
            recruiting.erase_identity(person, signed_in(request))
            return f"{person.pseudonym}'s identity is erased. Their ratings stay."
    raise Refusal("There is no such action.")
