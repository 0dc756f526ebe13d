from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from csrr_model.config import Decoding
from generation import exports, imports, jobs, reading
from generation.access import signed_in
from generation.models import Job, System
from generation.pages.common import managed, page_of, posted, refusal_as_message, refusal_in, visible
from generation.pages.forms import ExtendForm, JobForm
from generation.pages.metrics import laid_out
from generation.progress import Progress, progress


def index(request: HttpRequest) -> HttpResponse:
    found = Job.visible_to(signed_in(request)).select_related("owner").prefetch_related("systems").defer("metrics")
    page = page_of(request, found.order_by("-pk"))
    links = Job.contexts.through.objects.filter(job__in=list(page))
    sizes = dict(links.values_list("job").annotate(Count("context")))
    return render(request, "generation/jobs.html", {"page": page, "rows": [(job, sizes.get(job.pk)) for job in page]})


def new(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = JobForm(posted(request), user, request.GET)
    if form.is_valid():
        chosen = form.cleaned_data
        with refusal_in(form):
            job = jobs.queue_job(
                chosen["name"] or chosen["corpus"].name,
                chosen["corpus"],
                chosen["systems"],
                contexts=chosen["contexts"],
                seed=chosen["seed"] or 0,
                split=chosen["split"] or "test",
                decoding=form.decoding(),
                owner=user,
            )
            return redirect(job)
    return render(request, "generation/job_new.html", {"form": form})


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    user, job = signed_in(request), visible(request, Job, pk)
    context = _status(request, job)
    only_failed = "failed" in request.GET
    page = page_of(request, reading.failed_context_order(job) if only_failed else job.context_order(), 10)
    failures = job.responses.exclude(error="").values_list("system__name", "error").annotate(count=Count("pk"))
    lacks_reference = not job.systems.filter(kind=System.Kind.REFERENCE).exists()
    context |= {
        "sees_corpus": job.corpus.is_visible_to(user),
        "on_validation": job.contexts.values_list("split", flat=True)[0] == "valid",
        "decoding": Decoding(**job.decoding) if job.decoding else None,
        "can_add_reference": lacks_reference and job.contexts.exclude(reference=None).exists(),
        "failures": failures.order_by("-count", "error")[:5],
        "metrics": laid_out(job.metrics) if job.metrics else None,
        "formats": exports.FORMATS,
        "only_failed": only_failed,
        "page": page,
        "answered": reading.answered_contexts(job, list(page)),
    }
    return render(request, "generation/job.html", context)


def status(request: HttpRequest, pk: int) -> HttpResponse:
    """The part of the job's page that moves. The rest is loaded again when the job enters another phase."""
    context = _status(request, visible(request, Job, pk))
    if request.GET.get("phase", context["phase"]) != context["phase"]:
        return HttpResponseClientRefresh()
    return render(request, "generation/job_progress.html", context)


def extend(request: HttpRequest, pk: int) -> HttpResponse:
    user, job = signed_in(request), managed(request, Job, pk)
    form = ExtendForm(posted(request), user, job)
    if form.is_valid():
        with refusal_in(form):
            jobs.extend(job, by=user, **form.cleaned_data)
            return redirect(job)
    return render(request, "generation/job_extend.html", {"job": job, "form": form})


@require_POST
def change(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    job = managed(request, Job, pk)
    with refusal_as_message(request):
        match action:
            case "cancel":
                jobs.cancel(job)
            case "retry":
                jobs.retry(job, signed_in(request))
            case "reference":
                imports.add_reference(job)
    return redirect(job)


def remove_system(request: HttpRequest, pk: int, system_pk: int) -> HttpResponse:
    job = managed(request, Job, pk)
    system = get_object_or_404(job.systems, pk=system_pk)
    if request.POST.get("confirm") != "yes":
        return render(request, "generation/job_remove.html", {"job": job, "system": system})
    with refusal_as_message(request):
        jobs.remove_system(job, system, signed_in(request))
        messages.success(request, f"“{system.name}” has been removed from the job.")
    return redirect(job)


def export(request: HttpRequest, pk: int, what: str) -> StreamingHttpResponse:
    return exports.download(request, visible(request, Job, pk), what, request.GET.get("format", "jsonl"))


def _status(request: HttpRequest, job: Job) -> dict[str, Any]:
    now, user = progress(job), signed_in(request)
    return {
        "job": job,
        "now": now,
        "phase": "scoring" if now.scoring else now.state,
        "time_left": _time_left(now),
        "manages": job.is_managed_by(user),
        "visible_systems": [each.system.pk for each in now.systems if each.system.is_visible_to(user)],
    }


def _time_left(now: Progress) -> str:
    if now.seconds_left is None:
        return ""
    hours, minutes = divmod(round(now.seconds_left / 60), 60)
    text = f"{hours} h {minutes} min" if hours else f"{minutes} min" if minutes > 1 else f"{now.seconds_left:.0f} s"
    return f"over {text}" if now.unmeasured else text
