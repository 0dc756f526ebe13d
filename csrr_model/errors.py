"""Errors that are the user's to fix. Commands, pages and the API show their text as it is."""


class Refusal(Exception):
    """The request cannot be carried out, and nothing was changed."""


class BadFile(Refusal):
    """A file cannot be read as what it should hold."""
