"""Who rates: personal links, the open link, and the identities behind pseudonyms."""

from collections.abc import Sequence
from math import ceil
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet, Sum

from csrr_model.errors import Refusal
from evaluation.models import Annotator, Study, new_token
from evaluation.studies.lookup import hold
from generation import audit

MAX_INVITED = 1000  # at one time


def invite(study: Study, count: int = 0, names: Sequence[str] = ()) -> list[Annotator]:
    """One annotator for each name, and unnamed ones up to `count`."""
    check_invitations(max(count, len(names)))
    if any(len(name) > 200 for name in names):
        raise Refusal("A name may have 200 characters at most.")
    return add_annotators(study, [*names, *[""] * max(count - len(names), 0)])


def check_invitations(count: int) -> None:
    if not 1 <= count <= MAX_INVITED:
        raise Refusal(f"Give 1 to {MAX_INVITED:,} annotators at a time, not {count:,}.")


def add_annotators(study: Study, identities: Sequence[str], from_open_link: bool = False) -> list[Annotator]:
    with transaction.atomic():
        hold(study)
        first = (study.annotators.aggregate(last=Max("number"))["last"] or 0) + 1
        return Annotator.objects.bulk_create(
            Annotator(study=study, number=number, identity=identity, from_open_link=from_open_link)
            for number, identity in enumerate(identities, first)
        )


# Spelled out, as `reverse` would import every view: too slow for a command.
def link(annotator: Annotator) -> str:
    return f"{settings.SITE_URL}/r/{annotator.token}/"


def personal_links(study: Study) -> QuerySet[Annotator]:
    return study.annotators.filter(from_open_link=False).order_by("number")


def links_are_local() -> bool:
    return urlsplit(settings.SITE_URL).hostname in ("127.0.0.1", "localhost")


def annotators_needed(contexts: int, ratings_per_response: int, quota: int | None) -> int:
    """The fewest people who can fill every seat."""
    return max(ratings_per_response, ceil(contexts * ratings_per_response / (quota or max(contexts, 1))))


def shortage(study: Study) -> int:
    """At least how many more links the study needs before it can finish. A skip or a lost lease can cost one."""
    if study.open_token or study.state == Study.State.CLOSED:
        return 0
    people = study.annotators.filter(revoked=False, excluded_because="")
    seats, theirs = study.assignments.filter(seat__isnull=False), Q(annotator__in=people.values("pk"))
    unfilled = Q(finished_at=None, retired="")
    # A context needs a person for each unfilled seat, and cannot use those who have had their turn at it.
    needs = seats.values("item").annotate(people=Count("pk", unfilled | theirs), left=Count("pk", unfilled))
    found = needs.aggregate(most=Max("people", default=0), seats=Sum("left", default=0))
    headcount = people.count()
    lacking = max(0, found["most"] - headcount)
    if not (study.quota and found["seats"]):
        return lacking
    rated = seats.filter(theirs, finished_at__isnull=False).values_list("annotator").annotate(Count("pk"))
    capacity = headcount * study.quota - sum(min(contexts, study.quota) for _, contexts in rated)
    return max(lacking, ceil((found["seats"] - capacity) / study.quota))


def open_link(study: Study) -> str | None:
    return f"{settings.SITE_URL}/join/{study.open_token}/" if study.open_token else None


def set_open_link(study: Study, enabled: bool) -> None:
    """Turned off and on again, the link is a new one. Those who have joined keep their own links."""
    studies = Study.objects.filter(pk=study.pk)
    if enabled:
        studies.filter(open_token=None).update(open_token=new_token())
    else:
        studies.update(open_token=None)
    study.refresh_from_db()


def set_revoked(annotator: Annotator, revoked: bool) -> None:
    """Stops or restores a link. The ratings given through it still count."""
    annotator.revoked = revoked
    annotator.save(update_fields=["revoked"])


def replace_link(annotator: Annotator) -> None:
    """For a link that has reached the wrong person: the old one stops, and the work goes on under the new."""
    annotator.token, annotator.revoked = new_token(), False
    annotator.save(update_fields=["token", "revoked"])


@transaction.atomic
def erase_identity(annotator: Annotator, by: User | None) -> None:
    annotator.identity = ""
    annotator.save(update_fields=["identity"])
    audit.record(by, "erase identity", annotator.study, annotator.pseudonym)


@transaction.atomic
def erase_identities(study: Study, by: User | None) -> int:
    """Also turns off the open link: with their ids gone, people could join again and rate a response twice."""
    set_open_link(study, False)
    erased = study.annotators.exclude(identity="").update(identity="")
    audit.record(by, "erase identity", study, f"all {erased}")
    return erased
