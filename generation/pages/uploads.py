from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from csrr_model.sources import MB
from generation import uploads
from generation.access import signed_in
from generation.models import Job, Upload
from generation.pages.common import managed, posted, refusal_as_message, refusal_in
from generation.pages.forms import OutputsForm, UploadForm
from generation.waking import unserved


def new_corpus(request: HttpRequest) -> HttpResponse:
    return _receive(request, UploadForm, "corpus_new", Upload.Holds.CORPUS)


def new_responses(request: HttpRequest) -> HttpResponse:
    return _receive(request, UploadForm, "job_upload", Upload.Holds.RESPONSES)


def new_outputs(request: HttpRequest, pk: int) -> HttpResponse:
    return _receive(request, OutputsForm, "job_outputs", Upload.Holds.RESPONSES, managed(request, Job, pk))


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    upload = _own(request, pk)
    context = {"upload": upload, "preview": upload.preview, "unserved": unserved([upload.queue])}
    if request.htmx:  # type: ignore[attr-defined]
        waiting = upload.pending
        return render(request, "generation/upload_waiting.html", context) if waiting else HttpResponseClientRefresh()
    if upload.stored and (result := upload.corpus or upload.job):
        messages.success(request, f"{upload.file_name} has been imported.")
        return redirect(result)
    return render(request, "generation/upload.html", context)


@require_POST
def confirm(request: HttpRequest, pk: int) -> HttpResponse:
    upload = _own(request, pk)
    with refusal_as_message(request):
        uploads.confirm(upload)
    return redirect(upload)


@require_POST
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    upload = _own(request, pk)
    with refusal_as_message(request):
        uploads.withdraw(upload)
        if upload.job:
            return redirect("generation:outputs", upload.job.pk)
        return redirect("generation:new-corpus" if upload.holds == Upload.Holds.CORPUS else "generation:upload-job")
    return redirect(upload)


def _own(request: HttpRequest, pk: int) -> Upload:
    return get_object_or_404(Upload, pk=pk, owner=signed_in(request))


def _receive(
    request: HttpRequest, form_class: type[UploadForm], template: str, holds: str, job: Job | None = None
) -> HttpResponse:
    form = form_class(posted(request), request.FILES or None)
    if form.is_valid():
        form.cleaned_data.setdefault("holds", holds)
        with refusal_in(form):
            return redirect(uploads.receive(owner=signed_in(request), job=job, **form.cleaned_data))
    context = {"form": form, "job": job, "limit": uploads.LIMITS[holds] // MB}
    return render(request, f"generation/{template}.html", context)
