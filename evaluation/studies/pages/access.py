"""What every study page starts with."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.forms import BaseForm
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from csrr_model.errors import Refusal
from evaluation.models import Study
from generation.access import signed_in


def visible_study(request: HttpRequest, pk: int) -> Study:
    return get_object_or_404(Study.visible_to(signed_in(request)).select_related("job"), pk=pk)


def owned_study(request: HttpRequest, pk: int) -> Study:
    return get_object_or_404(Study.owned_by(signed_in(request)), pk=pk)


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Shows a refusal above the form, which keeps what was typed."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))
