"""A study's design: edited while it is a draft, checked, launched, and then only read."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from csrr_model.errors import Refusal
from evaluation.models import Item, Reply, Study
from evaluation.studies.drafts import revise
from evaluation.studies.launch import launch as launch_study
from evaluation.studies.pages.access import refusals_on, visible_study
from evaluation.studies.pages.design_forms import CriterionForms, DesignForm, PracticeForm, kept_criteria
from evaluation.studies.pages.forms import LaunchForm, PlanForm
from evaluation.studies.protocol import questions_of, with_criteria_renamed
from evaluation.studies.recruiting import MAX_INVITED
from evaluation.studies.review import review
from generation.access import signed_in


def design(request: HttpRequest, pk: int) -> HttpResponse:
    study = visible_study(request, pk)
    if study.state != Study.State.DRAFT and request.method != "POST":
        return _frozen_design(request, study)
    form = DesignForm(study, request.POST or None)
    initial: list[Any] = questions_of(study)
    criteria = CriterionForms(request.POST or None, initial=initial, prefix="criteria")
    if form.is_valid() and criteria.is_valid():
        questions, names = kept_criteria(criteria)
        with refusals_on(form):
            revise(
                study, **form.cleaned_data, criteria=questions, practice=with_criteria_renamed(study.practice, names)
            )
            return _after_saving(request, study)
    return render(request, "studies/design.html", {"study": study, "form": form, "criteria": criteria})


def _after_saving(request: HttpRequest, study: Study) -> HttpResponse:
    """Every way off the design page is a button that saves it first."""
    number = request.POST.get("practice", "")
    if number in map(str, range(1, len(study.practice) + 2)):
        return redirect("studies:practice", study.pk, number)
    if "stay" in request.POST:
        messages.success(request, "Saved.")
        return redirect("studies:design", study.pk)
    return redirect("studies:detail", study.pk)


def _frozen_design(request: HttpRequest, study: Study) -> HttpResponse:
    planted = Reply.objects.filter(item__study=study, item__kind__in=[Item.Kind.INSTRUCTED, Item.Kind.DEGRADED])
    context = {
        "study": study,
        "contexts": study.items.filter(kind=Item.Kind.RATED).count(),
        "planted": planted.filter(expected__isnull=False).select_related("item").order_by("pk"),
    }
    return render(request, "studies/frozen.html", context)


def practice(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    study = visible_study(request, pk)
    if not 1 <= number <= len(study.practice) + 1:
        raise Http404
    before, after = study.practice[: number - 1], study.practice[number:]
    existing = study.practice[number - 1] if number <= len(study.practice) else None
    form = PracticeForm(list(study.criteria.all()), existing, request.POST or None)
    if form.is_valid() or "remove" in request.POST:
        with refusals_on(form):
            revise(study, practice=before + ([] if "remove" in request.POST else [form.practice()]) + after)
            return redirect(f"/studies/{study.pk}/design/#practice")
    return render(request, "studies/practice.html", {"study": study, "form": form, "number": number, "old": existing})


def check(request: HttpRequest, study: Study) -> HttpResponse:
    plan_form = PlanForm(signed_in(request), request.GET)
    plan_form.is_valid()
    context: dict[str, Any] = {"study": study, "plan_form": plan_form}
    try:
        found = review(study, **plan_form.cleaned_data)
    except Refusal as refusal:
        return render(request, "studies/check.html", {**context, "obstacle": refusal})
    plan_form.data = {**request.GET.dict(), "annotators": found.annotators}
    context |= {"review": found, "launch_form": LaunchForm(initial={"links": min(found.annotators, MAX_INVITED)})}
    return render(request, "studies/check.html", context)


@require_POST
def surface(request: HttpRequest, pk: int) -> HttpResponse:
    revise(visible_study(request, pk), surface=request.POST.get("surface", ""))
    return redirect("studies:detail", pk)


@require_POST
def launch(request: HttpRequest, pk: int) -> HttpResponse:
    study, form = visible_study(request, pk), LaunchForm(request.POST)
    if not form.is_valid():
        raise Refusal(f"Personal links to make: {form.errors['links'][0]}")
    try:
        launch_study(study, signed_in(request), form.cleaned_data["links"])
    except Refusal:
        study.refresh_from_db()
        if study.state == Study.State.DRAFT:  # otherwise the button was pressed twice, and the other press won
            raise
    messages.success(request, "The study is open. Send each annotator a link of their own, or turn on the open link.")
    return redirect("studies:recruit", pk)
