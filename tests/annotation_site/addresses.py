"""Every route of the site, and the addresses that it stands for."""

import itertools
import re

from django.urls import URLResolver, get_resolver

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")


def routes(resolver=None, prefix="/"):
    for entry in (resolver or get_resolver()).url_patterns:
        route = prefix + str(entry.pattern)
        yield from routes(entry, route) if isinstance(entry, URLResolver) else [route]


def addresses(route, ids):
    """`ids` lists the things of each section, such as "jobs". A new kind of parameter is a KeyError."""
    section = route.removeprefix("/api").split("/")[1]
    values = {
        "pk": ids.get(section, []),
        "system_pk": ids["systems"],
        "system_id": ids["systems"],
        "number": [1],
        "kind": ["checkpoint", "hub", "endpoint"],
        "verb": ["exclude", "revoke"],
        "what": ["responses", "contexts"] if section == "jobs" else ["table", "ratings"],
        "format": ["csv"],
        "token": ["guessed"],
        "uidb64": ["MQ"],
    }
    for chosen in itertools.product(*(values[name] for name in PARAMETER.findall(route))):
        yield PARAMETER.sub("{}", route).format(*chosen)
