"""The names that people give to corpora, systems and jobs."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

from django.db.models import QuerySet

from csrr_model.errors import Refusal
from csrr_model.sources import text_fault
from generation.models import Shareable

MAX_NAME = 200
Named = TypeVar("Named", bound=Shareable)


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not name:
        raise Refusal("A name must have some text in it.")
    if len(name) > MAX_NAME:
        raise Refusal(f"The name {name[:40]!r}… has {len(name)} characters; the limit is {MAX_NAME}.")
    if fault := text_fault(name):
        raise Refusal(f"That name cannot be stored: {fault}")
    return name


def refuse_twin_systems(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise Refusal(
                f"Two systems in this job would be called {name!r}, and results could not tell them apart. "
                "Rename one first, on its page or with `rejoinder rename_system`."
            )


def find(among: QuerySet[Named], name_or_id: str) -> Named:
    """What a command's argument means. A name wins over an id."""
    among, noun = among.filter(whole=True), among.model._meta.model_name
    found = list(among.filter(name=checked_name(name_or_id)).order_by("pk"))
    if not found and name_or_id.isdecimal():
        found = list(among.filter(pk=int(name_or_id)))
    if len(found) > 1:
        ids = ", ".join(f"{each.pk} ({each.description})" for each in found)
        raise Refusal(f"More than one {noun} is called {name_or_id!r}. Give its id instead: {ids}.")
    if not found:
        known = ", ".join(map(repr, among.order_by("-pk").values_list("name", flat=True)[:20])) or "none yet"
        raise Refusal(f"There is no {noun} {name_or_id!r}. There are: {known}.")
    return found[0]
