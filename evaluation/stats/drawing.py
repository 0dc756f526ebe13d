"""A figure as plain shapes, written as SVG for pages and as PDF for papers.

Pages show a dozen charts at once, follow the reader's colour scheme and allow no inline style, so they cannot wait
for matplotlib or use its SVG. It is loaded only to write a PDF.
"""

import io
import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from itertools import groupby
from typing import Any, Literal

# On a page, results.css replaces these by their names.
THEME = {"ink": "#1b2426", "muted": "#556367", "grid": "#dae0e0", "accent": "#0d6a73", "plain": "#edf0f0"}
POINTS_A_PIXEL = 0.75
NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    colour: str
    hint: str = ""


@dataclass(frozen=True)
class Line:
    x1: float
    y1: float
    x2: float
    y2: float
    colour: str = "grid"
    width: float = 1


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    radius: float
    colour: str = "accent"
    opacity: float = 1


@dataclass(frozen=True)
class Text:
    x: float
    y: float  # of its middle
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    colour: str = "ink"
    size: float = 11
    bold: bool = False


Shape = Box | Line | Dot | Text


@dataclass
class Drawing:
    description: str
    width: float
    height: float
    shapes: list[Shape] = field(default_factory=list)
    parts: list[tuple[float, float, "Drawing"]] = field(default_factory=list)  # each with its left and top


def as_svg(drawing: Drawing) -> str:
    width, height = round(drawing.width), round(drawing.height)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="Helvetica, Arial, sans-serif" role="img" aria-label="{_xml(drawing.description)}">'
        f"{_elements(drawing)}</svg>"
    )


def _xml(text: str) -> str:
    return escape(NOT_XML.sub(" ", text))


def _elements(drawing: Drawing) -> str:
    parts = (f'<g transform="translate({x:g} {y:g})">{_elements(part)}</g>' for x, y, part in drawing.parts)
    return "".join([*map(_element, drawing.shapes), *parts])


def _element(shape: Shape) -> str:
    paint = f'"{THEME[shape.colour]}" class="{shape.colour}"' if shape.colour in THEME else f'"{shape.colour}"'
    match shape:
        case Box(x, y, width, height, _, hint):
            title = f"<title>{_xml(hint)}</title>" if hint else ""
            return (
                f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill={paint}>{title}</rect>'
            )
        case Line(x1, y1, x2, y2, _, width):
            return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke-width="{width:g}" stroke={paint}/>'
        case Dot(x, y, radius, _, opacity):
            return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:g}" opacity="{opacity:g}" fill={paint}/>'
        case Text(x, y, text, anchor, _, size, bold):
            font = f'font-size="{size:g}"' + (' font-weight="bold"' if bold else "")
            place = f'x="{x:.1f}" y="{y + 0.35 * size:.1f}" text-anchor="{anchor}"'
            return f"<text {place} {font} fill={paint}>{_xml(text)}</text>"


def as_pdf(drawing: Drawing) -> bytes:
    from matplotlib import rcParams
    from matplotlib.figure import Figure
    from matplotlib.transforms import Affine2D

    rcParams["pdf.fonttype"] = 42  # publishers refuse Type 3 fonts
    figure = Figure(figsize=(drawing.width / 96, drawing.height / 96))
    to_page = Affine2D().translate(0, -drawing.height).scale(1 / 96, -1 / 96) + figure.dpi_scale_trans
    _paint(figure, drawing, to_page)
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # one for each character that the font lacks
        figure.savefig(file, format="pdf", metadata={"Title": drawing.description, "CreationDate": None})
    return file.getvalue()


def _paint(figure: Any, drawing: Drawing, to_page: Any) -> None:
    from matplotlib.transforms import Affine2D

    for collection in _collections(drawing.shapes, to_page):
        figure.add_artist(collection)
    for text in (shape for shape in drawing.shapes if isinstance(shape, Text)):
        style = {
            "size": 0.9 * text.size * POINTS_A_PIXEL,  # its font is a tenth wider than Helvetica
            "weight": "bold" if text.bold else "normal",
            "ha": {"start": "left", "middle": "center", "end": "right"}[text.anchor],
            "color": _colour(text),
        }
        words = NOT_XML.sub(" ", text.text)
        figure.text(text.x, text.y + 0.35 * text.size, words, parse_math=False, transform=to_page, **style)
    for x, y, part in drawing.parts:
        _paint(figure, part, Affine2D().translate(x, y) + to_page)


def _collections(shapes: list[Shape], to_page: Any) -> Iterator[Any]:
    """One for each kind of shape. An artist for each shape would take ten times as long."""
    from matplotlib.collections import CircleCollection, LineCollection, PolyCollection

    if boxes := [shape for shape in shapes if isinstance(shape, Box)]:
        square = ((0, 0), (1, 0), (1, 1), (0, 1))
        corners = [[(box.x + i * box.width, box.y + j * box.height) for i, j in square] for box in boxes]
        yield PolyCollection(corners, facecolors=[*map(_colour, boxes)], linewidths=0, transform=to_page)
    if lines := [shape for shape in shapes if isinstance(shape, Line)]:
        ends = [[(line.x1, line.y1), (line.x2, line.y2)] for line in lines]
        widths = [line.width * POINTS_A_PIXEL for line in lines]
        yield LineCollection(ends, colors=[*map(_colour, lines)], linewidths=widths, zorder=1, transform=to_page)
    dots = (shape for shape in shapes if isinstance(shape, Dot))
    for (radius, colour), alike in groupby(dots, lambda dot: (dot.radius, (_colour(dot), dot.opacity))):
        area, centres = math.pi * (radius * POINTS_A_PIXEL) ** 2, [(dot.x, dot.y) for dot in alike]
        yield CircleCollection([area], facecolors=[colour], linewidths=0, offsets=centres, offset_transform=to_page)


def _colour(shape: Shape) -> str:
    return THEME.get(shape.colour, shape.colour)
