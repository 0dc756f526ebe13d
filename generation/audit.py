"""The log of launches, exclusions, exports and deletions."""

from django.contrib.auth.models import User

from generation.models import Event


def record(by: User | None, action: str, subject: object, detail: str = "") -> None:
    """Names are copied, so that the entry outlives what it speaks of. `by` is None on the command line."""
    who = by.get_username() if by else "command line"
    Event.objects.create(who=who, action=action, subject=str(subject), detail=detail)
