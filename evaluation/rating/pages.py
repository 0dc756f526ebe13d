"""Renders plain values as whole pages, or as the fragments that htmx swaps in."""

import math
import time
from collections.abc import Callable
from functools import lru_cache, partial, wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from evaluation.rating.answers import LONGEST_NOTE, field_name
from evaluation.rating.screens import Advice, Ending, Frame, Question, Screen, Welcome, digest

View = Callable[..., HttpResponse]
LETTERS_ACROSS_A_PHONE = 50


def private(view: View) -> View:
    """The address is the only credential: no cookie is read, so CSRF gains nothing, and the address must not spread."""

    @wraps(view)
    def wrapped(request: HttpRequest, **arguments: Any) -> HttpResponse:
        response = view(request, **arguments)
        response["Referrer-Policy"] = "no-referrer"
        response["Cache-Control"] = "no-store"
        response["X-Robots-Tag"] = "noindex, nofollow"
        response["Rating-Page"] = "1"  # the script takes no proxy's or Wi-Fi portal's page for a receipt
        return response

    return csrf_exempt(require_http_methods(["GET", "HEAD", "POST"])(wrapped))


def from_htmx(request: HttpRequest) -> bool:
    return "HTTP_HX_REQUEST" in request.META


def show(
    request: HttpRequest, frame: Frame, what: Screen | Ending | Welcome, *, saved: bool = False, status: int = 200
) -> HttpResponse:
    context: dict[str, Any] = {"frame": frame, "just_saved": saved, "longest_note": str(LONGEST_NOTE)}
    if isinstance(what, Screen):
        template, context = "rating/screen.html", context | _screen_context(what)
    else:
        name = "ending" if isinstance(what, Ending) else "welcome"
        template, context = f"rating/{name}.html", context | {name: what}
    if not from_htmx(request):
        context |= {"stage": template, "legend": _legend(frame.questions)}
        template = "rating/page.html"
    return HttpResponse(render_to_string(template, context), status=status)


def _screen_context(screen: Screen) -> dict[str, Any]:
    chosen, numbers = screen.saved | screen.entered, range(1, len(screen.questions) + 1)
    first, responses = min(screen.responses), []
    for position, text in screen.responses.items():
        choices = tuple(chosen.get((position, number)) for number in numbers)
        advice = screen.advice.get(position)
        responses.append(
            {
                "position": str(position),
                "text": text if text.strip() else "",
                "scales": _scales(screen.questions, position, choices, explained=position == first),
                "feedback": advice and advice.text,
                "verdicts": advice and list(map(partial(_verdict, advice=advice), screen.questions, choices)),
            }
        )
    progress = screen.progress
    # Numbers go in as text: the template engine would spend longer localising them than on all the rest.
    return {
        "screen": screen,
        "responses": responses,
        "legend": _legend(screen.questions),
        "number": f"{progress.number:,}",
        "total": f"{progress.total:,}",
        "percent": f"{100 * (progress.number - 1 + (first - 1) / screen.responses_in_all) / progress.total:.1f}",
        "out_of": f" of {screen.responses_in_all}" if screen.responses_in_all > 1 else "",
        "same_dialogue": first > 1 and not screen.saved,
        "time_left": _duration(progress.seconds_left) if progress.seconds_left is not None else "",
        "long_scales": any(len(question.labels) > 7 for question in screen.questions),
        "replaces": digest(screen.saved),
        "shown": f"{time.time():.3f}",
    }


# A screen has some sixty radio buttons, and they are the same from one screen to the next.
@lru_cache(maxsize=1024)
def _scales(questions: tuple[Question, ...], position: int, choices: tuple[int | None, ...], explained: bool) -> str:
    scales = [
        {"name": field_name(position, number), "question": question, "chosen": chosen, "roomy": _roomy(question)}
        for number, (question, chosen) in enumerate(zip(questions, choices, strict=True), 1)
    ]
    return render_to_string("rating/scales.html", {"scales": scales, "position": position, "explained": explained})


def _roomy(question: Question) -> bool:
    """Whether a phone has room for every point's label on its button."""
    longest_word = max(map(len, " ".join(question.labels).split()), default=0)
    return longest_word * len(question.labels) <= LETTERS_ACROSS_A_PHONE


@lru_cache(maxsize=256)
def _legend(questions: tuple[Question, ...]) -> str:
    return render_to_string("rating/legend.html", {"questions": questions})


def _verdict(question: Question, chosen: int | None, advice: Advice) -> dict[str, str]:
    if question.name not in advice.expected:
        return {"name": question.name, "text": "no right score here"}
    low, high = advice.expected[question.name]
    if chosen in range(low, high + 1):
        return {"name": question.name, "kind": "right", "text": f"your {chosen} is as expected"}
    expected = f"{low} to {high}" if low < high else low
    return {"name": question.name, "kind": "wrong", "text": f"you gave {chosen}; we would give {expected}"}


def _duration(seconds: float) -> str:
    minutes = max(math.ceil(seconds / 60), 1)
    return f"{minutes} min" if minutes < 90 else f"{round(minutes / 30) / 2:g} hours"
