"""`rejoinder` commands, run inside the test's own process and transaction."""

import io
import json

from django.core.management import call_command


def run(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()))
    return out.getvalue()


def document(*arguments):
    return json.loads(run(*arguments, "--json"))
