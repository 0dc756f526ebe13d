"""The environment variables that configure a site, checked before anything reads them."""

import re
from collections.abc import MutableMapping

# Name: the pattern of a usable value, and what to show in place of one that is not. A value may hold a password.
FORMS = {
    "REJOINDER_HOME": (r".+", "a folder's path"),
    "REJOINDER_URL": (r"https?://[a-z0-9.-]+(:\d{1,5})?/*", "https://rate.example.org, with no path"),
    "DATABASE_URL": (
        r"postgres(ql)?://([^/?#\[\]]*@)?(\[[0-9a-f:]+\]|[^/?#@:\[\]]*)(:\d{1,5})?/[^?].*|sqlite:///.+",
        "postgres://user:password@host/rejoinder, with any / ? # [ ] in the password percent-encoded",
    ),
    "CELERY_BROKER_URL": (r"(rediss?|redis\+socket|amqps?|sqla\+[\w+]+)://.+", "redis://host/0"),
    "WEB_CONCURRENCY": (r"[1-9]\d*", "4, a number of processes"),
}


def check(variables: MutableMapping[str, str]) -> None:
    """Removes those that are empty, so that they mean the default to gunicorn and Celery too."""
    for name, (pattern, example) in FORMS.items():
        if not variables.get(name):
            variables.pop(name, None)
        elif not re.fullmatch(pattern, variables[name], re.IGNORECASE):
            raise SystemExit(f"{name} cannot be used. It must look like {example}.")
