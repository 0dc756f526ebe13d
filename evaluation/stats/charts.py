"""The four figures, one panel for each criterion. Colours stay apart under every common colour blindness."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evaluation.stats.comparison import Comparison, Mean
from evaluation.stats.correlation import Points
from evaluation.stats.drawing import Box, Dot, Drawing, Line, Shape, Text
from evaluation.stats.wording import p_value

WIDTH = 340
TOP = 28
ROW = 28
NAME_LENGTH = 19
CHARACTER = 6.6  # a generous width of one
MOST_DOTS = 400
LOW, MIDDLE, HIGH = (179, 88, 6), (222, 222, 218), (23, 96, 160)  # orange to blue


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: float
    end: float

    def at(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return self.start + min(max(share, 0), 1) * (self.end - self.start)

    def ticks(self) -> list[float]:
        if self.high <= self.low:
            return [self.low]
        rough = (self.high - self.low) / 5
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        return [n * step for n in range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)]


def means_panel(comparison: Comparison, criterion: str, points: int) -> Drawing:
    means = comparison.ranked(criterion)
    drawing, left = _rows(criterion, "mean score with its 95% interval", [mean.system for mean in means], below=22)
    axis, bottom = Axis(1, points, left + 4, WIDTH - 44), TOP + ROW * len(means)
    for tick in axis.ticks():
        x = axis.at(tick)
        drawing.shapes += [Line(x, TOP, x, bottom), Text(x, bottom + 11, f"{tick:g}", "middle", "muted")]
    for row, mean in enumerate(means):
        y = TOP + ROW * (row + 0.5)
        if row and mean.cluster != means[row - 1].cluster:
            drawing.shapes.append(Line(0, y - ROW / 2, WIDTH, y - ROW / 2, "muted"))
        if mean.low is not None and mean.high is not None:
            drawing.shapes.append(Line(axis.at(mean.low), y, axis.at(mean.high), y, "accent", 2.5))
        drawing.shapes += [Dot(axis.at(mean.mean), y, 4), Text(WIDTH - 2, y, f"{mean.mean:.2f}", "end")]
    return drawing


def distribution_panel(comparison: Comparison, criterion: str, points: int) -> Drawing:
    means = comparison.ranked(criterion)
    drawing, left = _rows(criterion, "share of each score", [mean.system for mean in means], below=24)
    for row, mean in enumerate(means):
        drawing.shapes += _stack(mean, points, left, TOP + ROW * row + 3)
    step = min(34, WIDTH / points)
    for level in range(points):
        x, y = WIDTH - step * (points - level), drawing.height - 10
        colour, _ = _shade(2 * level / (points - 1) - 1)
        drawing.shapes += [Box(x, y - 5, 10, 10, colour), Text(x + 13, y, str(level + 1), colour="muted")]
    return drawing


def _stack(mean: Mean, points: int, x: float, y: float) -> list[Shape]:
    shapes: list[Shape] = []
    length = WIDTH - x
    for level in range(points):
        if count := mean.distribution.get(str(level + 1)):
            share, (colour, ink) = count / mean.ratings, _shade(2 * level / (points - 1) - 1)
            hint = f"{mean.system}: {count:,} of {mean.ratings:,} scores are {level + 1}"
            shapes.append(Box(x, y, max(share * length - 1, 0.5), ROW - 6, colour, hint))
            if share * length >= 26:
                shapes.append(Text(x + share * length / 2, y + ROW / 2 - 3, f"{share:.0%}", "middle", ink, 10))
            x += share * length
    return shapes


def pairs_panel(comparison: Comparison, criterion: str) -> Drawing:
    names = [mean.system for mean in comparison.ranked(criterion)]
    numbered = [f"{number}. {name}" for number, name in enumerate(names, start=1)]
    drawing, left = _rows(criterion, "each row's system minus each column's", numbered, below=22)
    width = max((WIDTH - left) / len(names), 40)
    drawing.width = left + width * len(names)
    for column in range(len(names)):
        drawing.shapes.append(
            Text(left + width * (column + 0.5), drawing.height - 11, str(column + 1), "middle", "muted")
        )
    for pair in comparison.pairs:
        if pair.criterion != criterion or pair.difference is None:
            continue
        for first, second, gap in ((pair.a, pair.b, pair.difference), (pair.b, pair.a, -pair.difference)):
            x, y = left + width * names.index(second), TOP + ROW * names.index(first)
            colour, ink = _shade(math.copysign(1, gap)) if pair.outcome else ("plain", "muted")
            hint = f"{first} minus {second}: {pair.note if pair.p_holm is None else p_value(pair.p_holm, 'adjusted p')}"
            label = f"{gap:+z.2f}".replace("-", "−") + ("*" if pair.outcome else "")
            drawing.shapes += [
                Box(x + 1, y + 1, width - 2, ROW - 2, colour, hint),
                Text(x + width / 2, y + ROW / 2, label, "middle", ink, 10.5),
            ]
    return drawing


def metric_panel(found: Points, metric: str, criterion: str, points: int) -> Drawing:
    drawing = _titled(criterion, f"each response's mean score against its {metric}", 230)
    across = Axis(float(found.metric.min()), float(found.metric.max()), 30, WIDTH - 16)
    up = Axis(1, points, drawing.height - 44, TOP + 6)
    for tick in up.ticks():
        y = up.at(tick)
        drawing.shapes += [Line(22, y, WIDTH - 8, y), Text(16, y, f"{tick:g}", "end", "muted")]
    drawing.shapes += [
        Text(across.at(tick), up.start + 16, f"{tick:.4g}", "middle", "muted") for tick in across.ticks()
    ]
    drawing.shapes.append(Text(WIDTH / 2, drawing.height - 10, metric, "middle", "muted"))
    shown = np.random.default_rng(0).permutation(len(found.human))[:MOST_DOTS]
    dots = zip(found.metric[shown].tolist(), found.human[shown].tolist(), strict=True)
    drawing.shapes += [Dot(across.at(value), up.at(human), 2.5, opacity=0.4) for value, human in dots]
    return drawing


def side_by_side(panels: Sequence[Drawing], title: str, warning: str) -> Drawing:
    """A figure to download: three panels to a row."""
    gap, top = 20, 30 if warning else 8
    width, height = max(panel.width for panel in panels) + gap, max(panel.height for panel in panels) + 8
    figure = Drawing(title, width * min(len(panels), 3), top + height * math.ceil(len(panels) / 3))
    figure.shapes.append(Box(0, 0, figure.width, figure.height, "#ffffff"))
    if warning:
        figure.shapes.append(Text(gap / 2, 14, warning, colour="#ac2a22", bold=True))
    figure.parts += [(gap / 2 + width * (n % 3), top + height * (n // 3), panel) for n, panel in enumerate(panels)]
    return figure


def _titled(criterion: str, shows: str, height: float) -> Drawing:
    title = Text(0, 10, _shortened(criterion, 44), size=13, bold=True)
    return Drawing(f"{criterion}: {shows}", WIDTH, height, [title])


def _rows(criterion: str, shows: str, names: list[str], below: float) -> tuple[Drawing, float]:
    """A panel with a name at the start of each row, and where the rest of a row may begin."""
    drawing = _titled(criterion, shows, TOP + ROW * len(names) + below)
    longest = 0
    for row, name in enumerate(names):
        lines = textwrap.wrap(name, NAME_LENGTH) or [""]
        if len(lines) > 2:
            name = _shortened(name, 2 * NAME_LENGTH)
            lines = [name[:NAME_LENGTH], name[NAME_LENGTH:]]
        for number, line in enumerate(lines):
            drawing.shapes.append(Text(0, TOP + ROW * (row + 0.5) + 12 * (number - (len(lines) - 1) / 2), line))
        longest = max(longest, *map(len, lines))
    return drawing, 16 + CHARACTER * longest


def _shortened(text: str, length: int) -> str:
    """The middle goes, since names of related systems differ at one end or the other."""
    return text if len(text) <= length else f"{text[: length // 2 - 1]}…{text[-(length // 2) :]}"


def _shade(place: float) -> tuple[str, str]:
    """The colour at a place from -1 (worst) to 1 (best), and one in which text on it can be read."""
    ends = zip(MIDDLE, HIGH if place > 0 else LOW, strict=True)
    colour = "".join(f"{round(middle + abs(place) * (end - middle)):02x}" for middle, end in ends)
    return f"#{colour}", "#ffffff" if abs(place) > 0.8 else "#000000"
