"""Studies as commands print them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.conf import settings

from csrr_model.activity import showing
from evaluation.models import Annotator, Study
from evaluation.studies import recruiting
from evaluation.studies.batches import watcher
from evaluation.studies.leaks import Leak

if TYPE_CHECKING:
    from evaluation.studies.monitor import Progress, Standing
    from evaluation.studies.review import Review
    from evaluation.studies.screening import Conduct


@contextmanager
def showing_progress(doing: str) -> Iterator[None]:
    """For work on a whole study, which is long if the study is large."""
    line = f"{doing}…"

    def note(done: int, total: int) -> None:
        nonlocal line
        line = f"{doing}: {done:,} of {total:,} contexts"

    before = watcher.set(note)
    try:
        with showing(lambda: line):
            yield
    finally:
        watcher.reset(before)


def plain(text: str) -> str:
    """A panel's id or a model's reply must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def table(rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [[plain(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def headline(study: Study) -> list[str]:
    state = "a draft" if study.state == Study.State.DRAFT else study.state
    lines = [f"Study {study.pk}, {study.name!r}, is {state}: {settings.SITE_URL}/studies/{study.pk}/"]
    if study.simulated:
        lines.append("Its ratings are simulated: a program drew them.")
    return lines + ([f"Open link: {address}"] if (address := recruiting.open_link(study)) else [])


def links(annotators: Iterable[Annotator]) -> list[str]:
    return table([(annotator.pseudonym, recruiting.link(annotator), annotator.identity) for annotator in annotators])


def shortage(study: Study) -> list[str]:
    if short := recruiting.shortage(study):
        return [f"It cannot finish with the links that it has: rejoinder study invite id:{study.pk} {short}"]
    return []


def leaks(title: str, found: Sequence[Leak]) -> list[str]:
    lines = [title] if found else []
    for leak in found:
        amounts = ", ".join(f"{system} {amount}" for system, amount in leak.systems.items())
        lines.append(plain(f"  {leak.what}: {amounts}"))
    return lines


def review(found: "Review") -> list[str]:
    frozen, plan = found.frozen, found.plan
    shown = "in lower case with ordinary spacing" if frozen.levelled else "untouched"
    designs = [("This one", plan.gap, plan.hours), *((each.label, each.gap, each.hours) for each in plan.options)]
    return [
        f"Contexts: {frozen.contexts:,}; systems: {len(frozen.systems)}; annotators: {found.annotators}.",
        *found.warnings,
        "",
        *leaks("The systems differ in case or spacing:", found.habits),
        f"Responses will be shown {shown}.",
        *(leaks("What could still give a system away:", found.leaks) or ["Nothing else was found to give one away."]),
        "",
        *table(
            [("Design", "Detectable gap", "Hours"), *((d, _figure(gap, 2), _figure(h, 1)) for d, gap, h in designs)]
        ),
        plan.basis,
    ]


def monitor(progress: "Progress", people: Sequence["Standing"]) -> list[str]:
    rows = [
        (
            *(person.annotator.pseudonym, person.rated, _figure(person.conduct.pace, 1)),
            *(_figure(person.conduct.spread, 2), _figure(person.agreement, 2)),
            person.conduct.instructed if person.conduct.instructed.met else "-",
            _controls(person.conduct),
            "; ".join(["Excluded"] * bool(person.annotator.excluded_because) + person.flags),
        )
        for person in people
        if person.has_begun
    ]
    head = ("Annotator", "Contexts", "Pace", "Spread", "Agreement", "Instructed", "Controls", "Flags")
    done = f"{progress.percent}% done: {progress.finished:,} of {progress.seats:,} context ratings."
    return [done, *(table([head, *rows]) if rows else ["Nobody has started yet."])]


def _controls(conduct: "Conduct") -> str:
    return f"{conduct.degraded}{' (too few checks)' * conduct.too_few_controls}" if conduct.degraded.met else "-"


def _figure(value: float | None, places: int) -> str:
    return "-" if value is None else f"{value:,.{places}f}"
