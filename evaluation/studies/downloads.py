"""A study's own files. Links and payment hold identities, and so stay apart from the exports of ratings."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.utils.text import slugify

from evaluation.models import Study
from evaluation.studies.description import to_toml
from evaluation.studies.monitor import standings
from evaluation.studies.recruiting import link, personal_links
from generation import audit
from generation.attachments import Export
from generation.sheets import MEDIA_TYPES, as_csv

PAYMENT_COLUMNS = (
    *("annotator", "identity", "started_at", "last_active", "contexts_rated", "minutes"),
    *("instructed_checks_passed", "instructed_checks_met"),
)


def _file(study: Study, ending: str, pieces: Iterable[bytes], media_type: str = MEDIA_TYPES["csv"]) -> Export:
    return Export((slugify(study.name) or "study") + ending, media_type, pieces)


def study_file(study: Study) -> Export:
    return _file(study, ".toml", [to_toml(study).encode()], "application/toml; charset=utf-8")


def links(study: Study, by: User | None) -> Export:
    audit.record(by, "export", study, "personal links")
    annotators = personal_links(study).filter(revoked=False)
    rows = [(annotator.pseudonym, annotator.identity, link(annotator)) for annotator in annotators]
    return _file(study, "-links.csv", as_csv(("annotator", "identity", "link"), rows))


def payment(study: Study, by: User | None) -> Export:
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
    return _file(study, "-payment.csv", as_csv(PAYMENT_COLUMNS, rows))
