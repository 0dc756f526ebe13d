"""A study's state, its settings, whom it is shared with, and its deletion."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from evaluation.models import Study
from evaluation.studies import downloads
from evaluation.studies.drafts import revise
from evaluation.studies.lifecycle import set_state, share
from evaluation.studies.pages.access import owned_study, refusals_on, visible_study
from evaluation.studies.pages.forms import DeleteForm, ShareForm, WorkloadForm
from evaluation.studies.removal import count_ratings, delete_study
from generation.access import signed_in
from generation.attachments import attachment


@require_POST
def state(request: HttpRequest, pk: int) -> HttpResponse:
    set_state(visible_study(request, pk), request.POST.get("state", ""), signed_in(request))
    return redirect("studies:detail", pk)


def settings(request: HttpRequest, pk: int) -> HttpResponse:
    user, sent = signed_in(request), {request.POST.get("form"): request.POST}
    study = owned_study(request, pk) if "share" in sent or "delete" in sent else visible_study(request, pk)
    workload = WorkloadForm(sent.get("workload"), initial={f: getattr(study, f) for f in WorkloadForm.base_fields})
    sharing = ShareForm(sent.get("share"), initial={"usernames": [str(person) for person in study.shared_with.all()]})
    deletion = DeleteForm(sent.get("delete"))
    if deletion.is_valid():
        with refusals_on(deletion):
            delete_study(study, user, deletion.cleaned_data["confirmation"])
            messages.success(request, f"Deleted {study.name}.")
            return redirect("studies:list")
    for form, save in (
        (workload, lambda given: revise(study, **given)),
        (sharing, lambda given: share(study, given["usernames"], user)),
    ):
        if form.is_valid():
            with refusals_on(form):
                save(form.cleaned_data)
                messages.success(request, "Saved.")
                return redirect(request.path)
    context = {"study": study, "workload": workload, "sharing": sharing, "deletion": deletion}
    context |= {"owned": Study.owned_by(user).filter(pk=pk).exists(), "ratings": count_ratings(study)}
    return render(request, "studies/settings.html", context)


def study_file(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    return attachment(request, downloads.study_file(visible_study(request, pk)))
