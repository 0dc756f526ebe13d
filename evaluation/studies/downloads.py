"""A study's own files. Links and payment hold identities, and so stay apart from the exports of ratings."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from evaluation.models import Study
from evaluation.studies.description import to_toml
from evaluation.studies.monitor import standings
from evaluation.studies.recruiting import link, personal_links
from generation import audit
from generation.sheets import MEDIA_TYPES, as_csv

PAYMENT_COLUMNS = (
    *("annotator", "identity", "started_at", "last_active", "contexts_rated", "minutes"),
    *("instructed_checks_passed", "instructed_checks_met"),
)


@dataclass(frozen=True)
class Download:
    study: Study
    ending: str
    content: bytes
    media_type: str = MEDIA_TYPES["csv"]

    def response(self) -> HttpResponse:
        disposition = content_disposition_header(True, (slugify(self.study.name) or "study") + self.ending)
        headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
        return HttpResponse(self.content, content_type=self.media_type, headers=headers)


def study_file(study: Study) -> Download:
    return Download(study, ".toml", to_toml(study).encode(), "application/toml; charset=utf-8")


def links(study: Study, by: User | None) -> Download:
    audit.record(by, "export", study, "personal links")
    annotators = personal_links(study).filter(revoked=False)
    rows = [(annotator.pseudonym, annotator.identity, link(annotator)) for annotator in annotators]
    return Download(study, "-links.csv", b"".join(as_csv(("annotator", "identity", "link"), rows)))


def payment(study: Study, by: User | None) -> Download:
    """All the work of everyone who began, counted or not. Of the checks, only instructed ones may bear on payment."""
    audit.record(by, "export", study, "payment list")
    rows = [
        (
            *(person.annotator.pseudonym, "simulated" if study.simulated else person.annotator.identity),
            *(t and t.isoformat(timespec="seconds") for t in (person.annotator.started_at, person.last_active)),
            *(person.rated, round(person.seconds / 60, 1)),
            *(person.conduct.instructed.passed, person.conduct.instructed.met),
        )
        for person in standings(study)
        if person.has_begun
    ]
    return Download(study, "-payment.csv", b"".join(as_csv(PAYMENT_COLUMNS, rows)))
