"""Fetching a study or annotator by what a command calls it, and a study to change it."""

import re

from csrr_model.errors import Refusal
from evaluation.models import Annotator, Study


def find_study(name_or_id: str) -> Study:
    """A name goes before an id. Two researchers may use one name, so `id:7` always means the id."""
    wanted = " ".join(str(name_or_id).split())
    number = re.fullmatch(r"(id:)?([0-9]{1,18})", wanted)
    found = [] if number and number[1] else list(Study.objects.filter(name=wanted).select_related("owner"))
    if not found and number:
        found = list(Study.objects.filter(pk=number[2]))
    if not found:
        raise Refusal(f"There is no study {wanted!r}. `rejoinder study list` lists them.")
    if len(found) > 1:
        choices = ", ".join(f"id:{study.pk} ({study.owner or 'command line'})" for study in found)
        raise Refusal(f"Several studies are named {wanted!r}. Give one of {choices}.")
    return found[0]


def find_annotator(study: Study, pseudonym: str) -> Annotator:
    number = re.fullmatch(r"[Aa]?([0-9]{1,9})", pseudonym.strip())
    if found := number and study.annotators.filter(number=number[1]).first():
        return found
    raise Refusal(f"{study.name!r} has no annotator {pseudonym!r}. Give a pseudonym such as A003.")


def hold(study: Study) -> Study:
    """The study as it is now, kept from other researchers' changes until the transaction ends. Rating goes on."""
    if current := Study.objects.select_for_update(no_key=True).filter(pk=study.pk).first():
        return current
    raise Refusal(f"{study.name!r} has just been deleted.")
