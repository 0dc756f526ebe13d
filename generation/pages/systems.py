from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from csrr_model.errors import Refusal
from generation import renaming, systems, trials
from generation.access import signed_in
from generation.curves import training_charts
from generation.models import FLOORS, Job, System, Trial
from generation.pages import forms
from generation.pages.common import managed, page_of, posted, refusal_as_message, refusal_in, visible
from generation.waking import unserved

REGISTRATIONS: dict[str, Any] = {
    "checkpoint": (forms.CheckpointForm, systems.register_checkpoint),
    "hub": (forms.HubForm, systems.register_hub_model),
    "endpoint": (forms.EndpointForm, systems.register_endpoint),
}


def index(request: HttpRequest) -> HttpResponse:
    everything = systems.systems_for(signed_in(request))
    context = {
        "page": page_of(request, everything.filter(kind__in=REGISTRATIONS).select_related("owner").order_by("-pk")),
        "floors": [(each, systems.ABOUT[each.kind]) for each in everything.filter(kind__in=FLOORS).order_by("pk")],
    }
    return render(request, "generation/systems.html", context)


def new(request: HttpRequest, kind: str = "checkpoint") -> HttpResponse:
    if not (user := signed_in(request)).is_superuser:
        raise PermissionDenied
    if kind not in REGISTRATIONS:
        raise Http404
    form_class, register = REGISTRATIONS[kind]
    form = form_class(posted(request))
    if form.is_valid():
        with refusal_in(form):
            system = register(owner=user, **form.cleaned_data)
            messages.success(request, "Added. Try it below before you queue a job.")
            return redirect(system)
    context = {
        "form": form,
        "kind": kind,
        "kinds": {"checkpoint": "Checkpoint", "hub": "Hugging Face", "endpoint": "Endpoint"},
        "lacks_transformers": kind == "hub" and not systems.hub_is_installed(),
    }
    return render(request, "generation/system_new.html", context)


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    user, system = signed_in(request), visible(request, System, pk)
    context = {
        "system": system,
        "about": systems.ABOUT[system.kind],
        "settings": systems.settings_for(system, user),
        "manages": system.is_managed_by(user) and not system.is_floor,
        "jobs": Job.visible_to(user).filter(systems=system).defer("metrics").order_by("-pk")[:10],
    }
    if system.kind in trials.TRIABLE:
        context |= _trying(request, system)
        if request.method == "POST" and request.htmx:  # type: ignore[attr-defined]
            return render(request, "generation/trial.html", context)
    if system.kind == System.Kind.CHECKPOINT:
        context |= _training(system)
    return render(request, "generation/system.html", context)


@require_POST
def rename(request: HttpRequest, pk: int) -> HttpResponse:
    system = managed(request, System, pk)
    with refusal_as_message(request):
        renaming.rename(system, request.POST.get("name", ""), signed_in(request))
        messages.success(request, f"It is now called “{system.name}” in every job, study and table.")
    return redirect(system)


def trial(request: HttpRequest, pk: int) -> HttpResponse:
    """The reply's box asks here until the reply is there. Without JavaScript this is a page to reload."""
    context = _waiting_for(get_object_or_404(Trial, pk=pk, owner=signed_in(request)))
    template = "trial" if request.htmx else "trial_page"  # type: ignore[attr-defined]
    return render(request, f"generation/{template}.html", context)


def _trying(request: HttpRequest, system: System) -> dict[str, Any]:
    form = forms.TrialForm(posted(request))
    if form.is_valid():
        with refusal_in(form):
            turns = form.cleaned_data["dialogue"].splitlines()
            return {"form": form} | _waiting_for(trials.start_trial(system, turns, signed_in(request), form.decoding()))
    return {"form": form}


def _waiting_for(trial: Trial) -> dict[str, Any]:
    return {"trial": trial, "unserved": unserved([trial.queue]) if trial.pending else []}


def _training(system: System) -> dict[str, Any]:
    try:
        manifest = systems.manifest_of(system)
    except Refusal as refusal:
        return {"unreadable": str(refusal)}
    return {"manifest": manifest, "charts": training_charts(manifest.history)}
