"""A checkpoint's training history, as coordinates for small line charts."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from csrr_model.manifest import Checkup

LEFT, RIGHT, TOP, BOTTOM = 44, 340, 10, 170  # the plot's edges in a drawing of 360 by 210
Point = tuple[float, float]


class Tick(NamedTuple):
    at: float
    label: str


class Chart(NamedTuple):
    title: str
    lines: dict[str, list[Point]]
    across: list[Tick]
    up: list[Tick]


def training_charts(history: Sequence[Checkup]) -> list[Chart]:
    if not history:
        return []
    figures: dict[str, dict[str, list[float | None]]] = {
        "Loss, nats a token": {
            "Validation": [each.bound for each in history],
            "Training": [each.train_loss for each in history],
        },
        "Validation perplexity": {
            "True context": [each.perplexity for each in history],
            "Wrong context": [each.wrong_context_perplexity for each in history],
        },
        "KL, nats a latent": {level.capitalize(): [each.kl[level] for each in history] for level in history[0].kl},
    }
    steps = [each.step for each in history]
    charts = (_chart(title, steps, series) for title, series in figures.items())
    return [chart for chart in charts if chart]


def _chart(title: str, steps: list[int], series: Mapping[str, list[float | None]]) -> Chart | None:
    known = {
        name: [(x, y) for x, y in zip(steps, values, strict=True) if y is not None and math.isfinite(y)]
        for name, values in series.items()
    }
    heights = [y for points in known.values() for _, y in points]
    if not heights:
        return None
    across, up = Axis(0, max(steps), LEFT, RIGHT), Axis(min(heights), max(heights), BOTTOM, TOP)
    lines = {name: [(across.place(x), up.place(y)) for x, y in points] for name, points in known.items()}
    return Chart(title, lines, across.ticks(), up.ticks())


class Axis:
    """Runs between round numbers that enclose the values."""

    def __init__(self, low: float, high: float, start: int, end: int) -> None:
        rough = (high - low or abs(high) or 1) / 5
        power = 10.0 ** math.floor(math.log10(rough))
        self.stride = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        self.first = math.floor(low / self.stride)
        self.last = max(math.ceil(high / self.stride), self.first + 1)
        self.start, self.end = start, end

    def place(self, value: float) -> float:
        share = (value / self.stride - self.first) / (self.last - self.first)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[Tick]:
        values = (number * self.stride for number in range(self.first, self.last + 1))
        return [Tick(self.place(value), f"{value / 1000:g}k" if value >= 10_000 else f"{value:g}") for value in values]
