"""Blinding: what reaches an annotator names no system and marks no check."""

import re

import pytest
from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
from django.urls import get_resolver

from evaluation.studies.lifecycle import set_state
from evaluation.studies.recruiting import set_open_link
from tests.evaluation.builders import launched_study
from tests.evaluation.rating.people import PRACTICE, Person, rows, started

pytestmark = pytest.mark.django_db
both_layouts = pytest.mark.parametrize("layout", ["together", "single"])
SYSTEMS = ("canary-one", "canary-two", "canary-three")


def canary_study(layout, **design):
    return launched_study(4, SYSTEMS, name="canary study", layout=layout, instructed_checks=1, **design)


def whole(reply):
    return reply.serialize_headers().decode() + reply.getvalue().decode()


@both_layouts
def test_no_page_fragment_header_or_error_on_an_annotators_way_holds_the_canary(layout):
    study = canary_study(layout, degraded_controls=3, practice=[PRACTICE])
    set_open_link(study, True)
    (person,) = started(study, 1)
    joiner = Person(path=f"/join/{study.open_token}/").get().start().start(participant="p1").rate().rate().skip()
    while person.form:
        form = person.filled()
        person.post(form | {"screen": "1-1-0"}).get().rate(9).post(form).post(form, script=False)
        person.post(form | {scale: 1 for scale in form if re.fullmatch(r"r\dq\d", scale)}).get("?before=end").get()
    for state in ("paused", "closed"):
        set_state(study, state, None)
        person.get()
    replies = person.replies + joiner.replies
    assert {reply.status_code for reply in replies} == {200, 303, 400, 409}
    assert {row.system for row in rows(study)} == {*SYSTEMS, ""}
    for reply in replies:
        assert not re.search("canary|instructed|degraded", whole(reply), re.IGNORECASE)


def test_an_annotators_token_opens_no_other_page_and_nothing_in_the_api(admin_client):
    study = canary_study("together")
    (person,) = started(study, 1)
    token, holding = person.rate().annotator.token, 0
    for _, pattern, *_ in extract_views_from_urlpatterns(get_resolver().url_patterns):
        path = re.sub(r"<[^>]*>", str(study.pk), simplify_regex(pattern))
        for method in ("GET", "POST", "OPTIONS"):
            for headers in ({}, {"Authorization": f"Token {token}"}):
                reply = person.client.generic(method, f"{path}?token={token}", headers=headers)
                assert "canary" not in whole(reply), path
        if re.fullmatch(r"(/api)?/studies/(\d+/)?", path):
            holding += "canary" in whole(admin_client.get(path))
    assert holding  # the same addresses do show it to an admin


@both_layouts
def test_apart_from_its_words_a_check_is_the_same_bytes_as_any_other_screen(layout, clock):
    study = canary_study(layout, degraded_controls=3)
    (person,) = started(study, 1)
    for _ in range(6 if layout == "single" else 2):  # until the time left is shown
        person.rate()
    shapes, steps = set(), set()
    while person.form:
        page = whole(person.replies[-1]).replace(person.form.hidden["screen"], "")
        for text in person.turns + person.texts:
            page = page.replace(text.replace("'", "&#x27;"), "")
        counters = r'Content-Length: \d+|Dialogue \d+|max="100" value="[\d.]+"'
        shapes.add((person.form.scales[0].position, re.sub(counters, "", page)))
        steps.add(int(person.form.hidden["screen"].partition("-")[0]))
        person.rate()
    kinds = set(study.assignments.filter(step__in=steps).values_list("item__kind", flat=True))
    assert kinds >= {"rated", "degraded"}
    assert len(shapes) == (3 if layout == "single" else 1)
