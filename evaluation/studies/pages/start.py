"""The list of studies, and the ways to begin one."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from evaluation.models import Study
from evaluation.studies.description import MAX_FILE_BYTES, draft_from, read_toml
from evaluation.studies.drafts import clone, draft_study, unused_name
from evaluation.studies.monitor import with_progress
from evaluation.studies.pages.access import refusals_on, visible_study
from evaluation.studies.pages.forms import NewStudyForm, StudyFileForm
from generation.access import signed_in

PAPER_SAMPLE = 100


def listing(request: HttpRequest) -> HttpResponse:
    studies = Study.visible_to(signed_in(request)).select_related("job", "owner").order_by("-pk")
    page = Paginator(with_progress(studies), 30).get_page(request.GET.get("page"))
    return render(request, "studies/list.html", {"page": page})


def new(request: HttpRequest) -> HttpResponse:
    user, from_file = signed_in(request), "from_file" in request.POST
    form = NewStudyForm(user, None if from_file else request.POST or None, initial={"job": request.GET.get("job")})
    file_form = StudyFileForm(user, *((request.POST, request.FILES) if from_file else ()))
    if form.is_valid():
        job = form.cleaned_data["job"]
        name = form.cleaned_data["name"] or unused_name(job.name, user)
        with refusals_on(form):
            study = draft_study(
                name, job, user, sample_size=PAPER_SAMPLE if job.contexts.count() > PAPER_SAMPLE else None
            )
            return redirect("studies:design", study.pk)
    if file_form.is_valid():
        file = file_form.cleaned_data["file"]
        with refusals_on(file_form):
            design = read_toml(file.read(MAX_FILE_BYTES + 1), file.name)
            study = draft_from(design, user, file_form.jobs, file_form.cleaned_data["job"])
            return redirect("studies:detail", study.pk)
    return render(request, "studies/new.html", {"form": form, "file_form": file_form, "has_jobs": form.jobs.exists()})


@require_POST
def copy(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect("studies:design", clone(visible_study(request, pk), signed_in(request)).pk)
