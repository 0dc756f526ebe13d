"""Links for annotators, and the lists that name them."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from evaluation.models import Study
from evaluation.studies import downloads, recruiting
from evaluation.studies.drafts import revise
from evaluation.studies.lifecycle import raise_ratings
from evaluation.studies.pages.access import refusals_on, visible_study
from evaluation.studies.pages.forms import InviteForm, PanelForm, RatingsForm
from generation.access import signed_in
from generation.attachments import attachment


def recruit(request: HttpRequest, pk: int) -> HttpResponse:
    study = visible_study(request, pk)
    if study.state == Study.State.DRAFT:
        return redirect("studies:detail", pk)
    sent, shortage = {request.POST.get("form"): request.POST}, recruiting.shortage(study)
    panel = {"enabled": bool(study.open_token), **{f: getattr(study, f) for f in ("id_parameter", "completion_url")}}
    forms = {
        "invite": InviteForm(sent.get("invite"), initial={"count": min(shortage, recruiting.MAX_INVITED) or None}),
        "ratings": RatingsForm(sent.get("ratings"), initial={"ratings_per_response": study.ratings_per_response}),
        "panel": PanelForm(sent.get("panel"), initial=panel),
    }
    for name, form in forms.items():
        if form.is_valid():
            with refusals_on(form):
                messages.success(request, _apply(request, study, name, form.cleaned_data))
                return redirect(request.path)
    page = Paginator(recruiting.personal_links(study), 50)
    shown = page.get_page(request.GET.get("page"))
    context = {
        "study": study,
        "forms": forms,
        "page": shown,
        "links": [(annotator, recruiting.link(annotator)) for annotator in shown],
        "open_link": recruiting.open_link(study),
        "joined": study.annotators.filter(from_open_link=True).count(),
        "identities": study.annotators.exclude(identity="").count(),
        "shortage": shortage,
        "local": recruiting.links_are_local(),
    }
    return render(request, "studies/recruit.html", context)


def _apply(request: HttpRequest, study: Study, form: str, given: dict) -> str:
    if form == "invite":
        invited = recruiting.invite(study, given["count"] or 0, given["names"])
        first, last = invited[0].pseudonym, invited[-1].pseudonym
        return f"Made a link for {first}." if first == last else f"Made links for {first} to {last}."
    if form == "ratings":
        raise_ratings(study, given["ratings_per_response"], signed_in(request))
        return f"Ratings per response: {study.ratings_per_response}."
    revise(study, id_parameter=given["id_parameter"], completion_url=given["completion_url"])
    recruiting.set_open_link(study, given["enabled"])
    return f"Saved. The open link is {'on' if given['enabled'] else 'off'}."


def links(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    return attachment(request, downloads.links(visible_study(request, pk), signed_in(request)))


def payment(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    return attachment(request, downloads.payment(visible_study(request, pk), signed_in(request)))


@require_POST
def erase(request: HttpRequest, pk: int) -> HttpResponse:
    erased = recruiting.erase_identities(visible_study(request, pk), signed_in(request))
    messages.success(request, f"Identities erased: {erased:,}. Their ratings stay.")
    return redirect("studies:recruit", pk)
