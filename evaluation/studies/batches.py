"""Work on a whole study, cut into transactions that annotators never wait long for."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

from generation.bulk import BATCH, paced

T = TypeVar("T")

# Told after each batch how many things are done, and of how many. A command sets it to show progress.
watcher: ContextVar[Callable[[int, int], None]] = ContextVar("watcher", default=lambda done, total: None)


def batches(things: Sequence[T], rows_each: int) -> Iterator[Sequence[T]]:
    done = 0
    for batch in paced(things, min(rows_each, BATCH)):
        yield batch
        done += len(batch)
        watcher.get()(done, len(things))
