"""The pages that belong to no app."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation_site.next_step import STAGES, next_step
from evaluation.models import Study
from generation.access import signed_in
from generation.models import Job

RECENT = 6


def home(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    studies = list(Study.visible_to(user).order_by("-pk")[:RECENT])
    jobs = list(Job.visible_to(user).defer("metrics").order_by("-pk")[:RECENT])
    context = {"studies": studies, "jobs": jobs, "stages": STAGES, "next": next_step(user, studies, jobs)}
    return render(request, "site/home.html", context)


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    Study.objects.exists()  # an outage makes this a 503
    return HttpResponse("ok\n", content_type="text/plain")
