"""Numbers and lists as they read in a sentence."""

from collections.abc import Iterable


def listed(names: Iterable[str]) -> str:
    *first, last = list(names) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def decimal(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{value:z.{digits}f}"


def interval(low: float | None, high: float | None, digits: int = 2) -> str:
    return "" if low is None else f"{decimal(low, digits)} to {decimal(high, digits)}"


def p_value(p: float | None, name: str = "") -> str:
    if p is not None and p < 0.001:
        return f"{name} < 0.001".lstrip()
    return f"{name} = {decimal(p, 3)}" if name else decimal(p, 3)
