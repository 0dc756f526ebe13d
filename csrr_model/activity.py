"""A line on the terminal that says how far a long piece of work has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def showing(describe: Callable[[], str]) -> Iterator[None]:
    """Another thread calls `describe` a few times a second. Without a terminal, nothing is shown."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    with Live(get_renderable=lambda: Text(describe()), console=console, transient=True, redirect_stdout=False):
        yield
