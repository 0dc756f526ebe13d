"""A study's own files. Links and payment hold identities, and so stay apart from the exports of ratings."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from evaluation.models import Study
from evaluation.studies.description import to_toml
from evaluation.studies.monitor import standings
from evaluation.studies.recruiting import link
from generation import audit
from generation.sheets import MEDIA_TYPES, as_csv

PAYMENT_COLUMNS = (
    *("annotator", "identity", "started_at", "last_active", "contexts_rated", "minutes"),
    *("instructed_checks_passed", "instructed_checks_met"),
)


def study_file(study: Study) -> HttpResponse:
    return _attachment(study, ".toml", "application/toml; charset=utf-8", to_toml(study))


def links(study: Study) -> HttpResponse:
    annotators = study.annotators.filter(revoked=False, from_open_link=False).order_by("number")
    rows = [(annotator.pseudonym, annotator.identity, link(annotator)) for annotator in annotators]
    return _attachment(study, "-links.csv", MEDIA_TYPES["csv"], as_csv(("annotator", "identity", "link"), rows))


def payment(study: Study, by: User | None) -> HttpResponse:
    """All the work of everyone who began, counted or not. Of the checks, only instructed ones may bear on payment."""
    audit.record(by, "export", study, "payment list")
    rows = [
        (
            *(person.annotator.pseudonym, person.annotator.identity),
            *(t and t.isoformat(timespec="seconds") for t in (person.annotator.started_at, person.last_active)),
            *(person.rated, round(person.seconds / 60, 1)),
            *(person.conduct.instructed.passed, person.conduct.instructed.met),
        )
        for person in standings(study)
        if person.has_begun
    ]
    return _attachment(study, "-payment.csv", MEDIA_TYPES["csv"], as_csv(PAYMENT_COLUMNS, rows))


def _attachment(study: Study, ending: str, media_type: str, content: str | Iterable[bytes]) -> HttpResponse:
    disposition = content_disposition_header(True, (slugify(study.name) or "study") + ending)
    headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
    return HttpResponse(content, content_type=media_type, headers=headers)
