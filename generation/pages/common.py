"""What the pages of corpora, systems and jobs share: access, paging, sharing and deletion."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from csrr_model.errors import Refusal
from generation import deletion, sharing
from generation.access import signed_in
from generation.models import Corpus, Job, System

Thing = TypeVar("Thing", Corpus, System, Job)
LISTS = {"corpus": "generation:corpora", "system": "generation:systems", "job": "generation:jobs"}


def visible(request: HttpRequest, model: type[Thing], pk: int) -> Thing:
    return get_object_or_404(model.visible_to(signed_in(request)), pk=pk)


def managed(request: HttpRequest, model: type[Thing], pk: int) -> Thing:
    thing = visible(request, model, pk)
    if not thing.is_managed_by(signed_in(request)):
        raise PermissionDenied
    return thing


def page_of(request: HttpRequest, rows: Any, size: int = 50) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


@contextmanager
def refusal_in(form: Form) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))


@contextmanager
def refusal_as_message(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        messages.error(request, str(refusal))


@require_POST
def share(request: HttpRequest, model: type[Thing], pk: int) -> HttpResponse:
    thing = managed(request, model, pk)
    with refusal_as_message(request):
        sharing.share(thing, request.POST.get("shared") == "yes", signed_in(request))
    return redirect(thing)


def delete(request: HttpRequest, model: type[Thing], pk: int) -> HttpResponse:
    thing, obstacle = managed(request, model, pk), ""
    try:
        deletion.refuse_if_used(thing)
        if request.POST.get("confirm") == "yes":
            deletion.delete(thing, signed_in(request))
            messages.success(request, f"The {thing.noun} “{thing.name}” has been deleted.")
            return redirect(LISTS[thing.noun])
    except Refusal as refusal:
        obstacle = str(refusal)
    return render(request, "generation/delete.html", {"thing": thing, "obstacle": obstacle})
