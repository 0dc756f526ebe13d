"""The four figures, one panel for each criterion. Colours stay apart under every common colour blindness."""

import math
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from evaluation.stats.comparison import Comparison, Mean
from evaluation.stats.correlation import Points, spearman
from evaluation.stats.drawing import Box, Dot, Drawing, Line, Shape, Text
from generation.wording import decimal, p_value

ON_SCREEN = 340  # a panel's width
ON_PAPER = 660  # a figure's: 17.5 cm, so that its type is still 7 points across a two-column page
GAP = 18
NARROWEST_PLOT = 140
CELL = 36
NUMBERING = 16
TOP = 28
ROW = 28
NAME_LENGTH = 19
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
        rough = (self.high - self.low) / min(max(abs(self.end - self.start) / 26, 2), 6)
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        return [n * step for n in range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)]


def means_panel(comparison: Comparison, criterion: str, points: int, width: float) -> Drawing:
    means = comparison.ranked(criterion)
    drawing, left = _rows(criterion, "mean score with its 95% interval", [mean.system for mean in means], width, 38)
    axis, bottom = Axis(*_reach(comparison, points), left + 4, width - 40), TOP + ROW * len(means)
    for tick in axis.ticks():
        x = axis.at(tick)
        drawing.shapes += [Line(x, TOP, x, bottom), Text(x, bottom + 11, f"{tick:g}", "middle", "muted")]
    drawing.shapes.append(Text((axis.start + axis.end) / 2, bottom + 27, f"Mean (1–{points})", "middle", "muted"))
    for row, mean in enumerate(means):
        y = TOP + ROW * (row + 0.5)
        if row and mean.cluster != means[row - 1].cluster:
            drawing.shapes.append(Line(0, y - ROW / 2, width, y - ROW / 2, "muted", 0.75))
        if mean.low is not None and mean.high is not None:
            drawing.shapes.append(Line(axis.at(mean.low), y, axis.at(mean.high), y, "accent", 2))
        drawing.shapes += [Dot(axis.at(mean.mean), y, 3.5), Text(width - 2, y, f"{mean.mean:.2f}", "end")]
    return drawing


def _reach(comparison: Comparison, points: int) -> tuple[float, float]:
    """The part of the scale that every criterion's intervals lie in, to the half point."""
    ends = [end for mean in comparison.systems for end in (mean.low, mean.mean, mean.high) if end is not None]
    return max(math.ceil(2 * min(ends) - 1) / 2, 1), min(math.floor(2 * max(ends) + 1) / 2, points)


def distribution_panel(comparison: Comparison, criterion: str, points: int, width: float) -> Drawing:
    means = comparison.ranked(criterion)
    drawing, left = _rows(criterion, "share of each score", [mean.system for mean in means], width, 24)
    for row, mean in enumerate(means):
        drawing.shapes += _stack(mean, points, left, TOP + ROW * row + 3, width - left)
    step = min(30, width / points)
    for level in range(points):
        x, y = width - step * (points - level), drawing.height - 10
        colour, _ = _shade(2 * level / (points - 1) - 1)
        drawing.shapes += [Box(x, y - 5, 10, 10, colour), Text(x + 12, y, str(level + 1), colour="muted")]
    return drawing


def _stack(mean: Mean, points: int, x: float, y: float, length: float) -> list[Shape]:
    shapes: list[Shape] = []
    for level in range(points):
        if count := mean.distribution.get(str(level + 1)):
            share, (colour, ink) = count / mean.ratings, _shade(2 * level / (points - 1) - 1)
            hint = f"{mean.system}: {count:,} of {mean.ratings:,} scores are {level + 1}"
            shapes.append(Box(x, y, max(share * length - 1, 0.5), ROW - 6, colour, hint))
            if share * length >= 26:
                shapes.append(Text(x + share * length / 2, y + ROW / 2 - 3, f"{share:.0%}", "middle", ink, 10))
            x += share * length
    return shapes


def pairs_panel(comparison: Comparison, criterion: str, width: float) -> Drawing:
    places = {mean.system: place for place, mean in enumerate(comparison.ranked(criterion))}
    drawing, left = _rows(criterion, "each row's system minus each column's", list(places), width, 22, NUMBERING)
    cell = min(max((width - left) / len(places), CELL), 2 * CELL)
    drawing.width = max(width, left + cell * len(places))
    for place in places.values():
        drawing.shapes += [
            Text(0, TOP + ROW * (place + 0.5), str(place + 1), colour="muted"),
            Text(left + cell * (place + 0.5), drawing.height - 11, str(place + 1), "middle", "muted"),
        ]
    for pair in comparison.pairs:
        if pair.criterion != criterion or pair.difference is None:
            continue
        for first, second, gap in ((pair.a, pair.b, pair.difference), (pair.b, pair.a, -pair.difference)):
            x, y = left + cell * places[second], TOP + ROW * places[first]
            colour, ink = _shade(math.copysign(1, gap)) if pair.outcome else ("plain", "muted")
            hint = f"{first} minus {second}: {pair.note if pair.p_holm is None else p_value(pair.p_holm, 'adjusted p')}"
            label = f"{gap:+z.2f}".replace("-", "−") + ("*" if pair.outcome else "")
            drawing.shapes += [
                Box(x + 1, y + 1, cell - 2, ROW - 2, colour, hint),
                Text(x + cell / 2, y + ROW / 2, label, "middle", ink, 10),
            ]
    return drawing


def metric_panel(found: Points, metric: str, criterion: str, points: int, width: float) -> Drawing:
    drawing = _titled(criterion, f"each response's mean score against its {metric}", width, 130 + 0.35 * width)
    across = Axis(float(found.metric.min()), float(found.metric.max()), 30, width - 16)
    up = Axis(1, points, drawing.height - 44, TOP + 18)
    drawing.shapes.append(Text(0, TOP + 2, "Mean score", colour="muted"))
    if (rho := spearman(found)[0]) is not None:
        drawing.shapes.append(Text(width - 8, TOP + 2, f"Spearman {decimal(rho)}".replace("-", "−"), "end", "muted"))
    for tick in up.ticks():
        y = up.at(tick)
        drawing.shapes += [Line(22, y, width - 8, y), Text(16, y, f"{tick:g}", "end", "muted")]
    for tick in across.ticks():
        drawing.shapes.append(Text(across.at(tick), up.start + 16, f"{tick:.4g}", "middle", "muted"))
    drawing.shapes.append(Text(width / 2, drawing.height - 10, metric, "middle", "muted"))
    shown = np.random.default_rng(0).permutation(len(found.human))[:MOST_DOTS]
    dots = zip(found.metric[shown].tolist(), found.human[shown].tolist(), strict=True)
    drawing.shapes += [Dot(across.at(value), up.at(human), 2.2, opacity=0.4) for value, human in dots]
    return drawing


def width_on_paper(names: Sequence[str], plot: float = NARROWEST_PLOT) -> float:
    """Three panels to a row where these names leave room for the plot, or else two, or one."""
    widths = [(ON_PAPER + GAP) / across - GAP for across in (3, 2)]
    needed = _room_for(names) + plot
    return next((width for width in widths if width >= needed), needed)


def side_by_side(panels: Sequence[Drawing], title: str, warning: str) -> Drawing:
    """A figure to download."""
    top = 26 if warning else 4
    width, height = max(panel.width for panel in panels) + GAP, max(panel.height for panel in panels) + 8
    across = min(max(int((ON_PAPER + GAP + 1) / width), 1), len(panels))
    figure = Drawing(title, width * across - GAP + 8, top + height * math.ceil(len(panels) / across))
    figure.shapes.append(Box(0, 0, figure.width, figure.height, "#ffffff"))
    if warning:
        figure.shapes.append(Text(4, 12, warning, colour="#ac2a22", size=10, bold=True))
    figure.parts += [(4 + width * (n % across), top + height * (n // across), panel) for n, panel in enumerate(panels)]
    return figure


def _titled(criterion: str, shows: str, width: float, height: float) -> Drawing:
    title = Text(0, 10, _shortened(criterion, int(width / 7.5)), size=13, bold=True)
    return Drawing(f"{criterion}: {shows}", width, height, [title])


def _rows(
    criterion: str, shows: str, names: list[str], width: float, below: float, indent: float = 0
) -> tuple[Drawing, float]:
    """A panel with a name at the start of each row, and where the rest of a row may begin."""
    drawing = _titled(criterion, shows, width, TOP + ROW * len(names) + below)
    for row, lines in enumerate(map(_wrapped, names)):
        for number, line in enumerate(lines):
            drawing.shapes.append(Text(indent, TOP + ROW * (row + 0.5) + 12 * (number - (len(lines) - 1) / 2), line))
    return drawing, indent + _room_for(names)


def _room_for(names: Iterable[str]) -> float:
    lines = [line for name in names for line in _wrapped(name)]
    return max((6 + sum(map(_character_width, line)) for line in lines), default=0)


def _character_width(character: str) -> float:
    """A generous guess, as the reader's browser chooses the font."""
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%…":
        return 11
    return 4 if character in " .,:;'!|()ijlft" else 8.2 if character.isupper() else 6.7


def _wrapped(name: str) -> list[str]:
    for width in range(NAME_LENGTH if len(name) <= NAME_LENGTH else len(name) // 2, NAME_LENGTH + 1):  # evenest first
        lines = textwrap.wrap(name, width, break_long_words=width == NAME_LENGTH)
        if len(lines) <= 2 and all(len(line) <= width for line in lines):
            return lines
    name = _shortened(name, 2 * NAME_LENGTH)
    return [name[:NAME_LENGTH], name[NAME_LENGTH:]]


def _shortened(text: str, length: int) -> str:
    """The middle goes, since names of related systems differ at one end or the other."""
    return text if len(text) <= length else f"{text[: length // 2 - 1]}…{text[-(length // 2) :]}"


def _shade(place: float) -> tuple[str, str]:
    """The colour at a place from -1 (worst) to 1 (best), and one in which text on it can be read."""
    ends = zip(MIDDLE, HIGH if place > 0 else LOW, strict=True)
    colour = "".join(f"{round(middle + abs(place) * (end - middle)):02x}" for middle, end in ends)
    return f"#{colour}", "#ffffff" if abs(place) > 0.8 else "#000000"
