"""The order of replies on a screen: balanced Latin squares (Williams, 1949).

An item stores its replies in the order of its first seat, and every other seat's order follows from that one. So each
reply meets each position equally often both across an item's seats and across the items of any one seat.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from random import Random
from typing import TypeVar

T = TypeVar("T")


@cache
def _row(size: int, number: int) -> tuple[int, ...]:
    """A row of the square, as places in its first row."""
    first = [(step + 1) // 2 if step % 2 else -(step // 2) % size for step in range(size)]  # 0, 1, n-1, 2, n-2, ...
    row = tuple(first.index((value + number) % size) for value in first)
    # With an odd size, each reply follows each other equally often only if the mirrored square is used as well.
    return row[::-1] if size % 2 and number // size % 2 else row


def seat_order(first: Sequence[T], seat: int) -> list[T]:
    return [first[place] for place in _row(len(first), seat)]


def first_orders(size: int, random: Random) -> Iterator[list[int]]:
    """An order for each item in turn. Each square is relabelled and its rows shuffled: there is no cycle to learn."""
    while True:
        labels = random.sample(range(size), size)
        for half in range(1 + size % 2):
            for number in random.sample(range(size), size):
                yield seat_order(labels, half * size + number)
