from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from generation.access import signed_in
from generation.models import Corpus, Job
from generation.pages.common import page_of, visible


def index(request: HttpRequest) -> HttpResponse:
    corpora = Corpus.visible_to(signed_in(request)).select_related("owner").order_by("-pk")
    return render(request, "generation/corpora.html", {"page": page_of(request, corpora)})


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    user, corpus = signed_in(request), visible(request, Corpus, pk)
    split = "valid" if request.GET.get("split") == "valid" else "test"
    context = {
        "corpus": corpus,
        "manages": corpus.is_managed_by(user),
        "jobs": Job.visible_to(user).filter(corpus=corpus).defer("metrics").order_by("-pk")[:10],
        "split": split,
        "page": page_of(request, corpus.contexts.filter(split=split).order_by("pk"), 10),
    }
    return render(request, "generation/corpus.html", context)
