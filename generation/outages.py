"""Failures that pass by themselves, told apart from faults in the program."""

import errno

from django.db import InterfaceError, OperationalError


def describe_outage(error: BaseException) -> str | None:
    """What to tell the user, or None if this is no outage."""
    in_database = isinstance(error, OperationalError | InterfaceError)
    disk_full = any(sign in str(error) for sign in ("disk is full", "No space left"))
    if (in_database and disk_full) or (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)):
        return "The server's disk is full, so nothing was changed. Try again when space has been freed."
    if in_database:
        return "The database cannot be reached just now, so nothing was changed. Try again in a moment."
    return None
