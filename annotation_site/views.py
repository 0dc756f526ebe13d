"""The pages that belong to no app."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evaluation.models import Study


def home(request: HttpRequest) -> HttpResponse:
    return render(request, "base.html")


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    Study.objects.exists()  # an outage makes this a 503
    return HttpResponse("ok\n", content_type="text/plain")
