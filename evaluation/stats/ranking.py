"""Many comparisons at once: Holm's correction, and the lines that it lets us draw between ranks."""

from collections.abc import Collection, Sequence

SIGNIFICANCE = 0.05


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted p-values, in the same order. A comparison without a test takes no part."""
    tested = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(tested):
        highest = max(highest, min(1.0, (len(tested) - rank) * p))
        adjusted[place] = highest
    return adjusted


def clusters(best_first: Sequence[str], beats: Collection[tuple[str, str]]) -> dict[str, int]:
    """Number groups from 1, starting a new one only where every system above beats every system below."""
    numbers, number = {}, 1
    for place, system in enumerate(best_first, start=1):
        numbers[system] = number
        if all((above, below) in beats for above in best_first[:place] for below in best_first[place:]):
            number += 1
    return numbers
