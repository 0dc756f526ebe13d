"""A figure as plain shapes, written as SVG for pages and as PDF for papers.

Pages show a dozen charts at once, follow the reader's colour scheme and allow no inline style, so they cannot wait
for matplotlib or use its SVG. It is loaded only to write a PDF.
"""

import io
import re
import warnings
from dataclasses import dataclass, field
from html import escape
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
    from matplotlib.patches import Circle, Polygon, Rectangle
    from matplotlib.transforms import Affine2D

    for shape in drawing.shapes:
        common = {"color": THEME.get(shape.colour, shape.colour), "transform": to_page}
        match shape:
            case Box(x, y, width, height):
                figure.add_artist(Rectangle((x, y), width, height, linewidth=0, **common))
            case Line(x1, y1, x2, y2, _, width):
                figure.add_artist(Polygon([(x1, y1), (x2, y2)], closed=False, lw=width * POINTS_A_PIXEL, **common))
            case Dot(x, y, radius, _, opacity):
                figure.add_artist(Circle((x, y), radius, linewidth=0, alpha=opacity, **common))
            case Text(x, y, text, anchor, _, size, bold):
                side = {"start": "left", "middle": "center", "end": "right"}[anchor]
                # Its font is a tenth wider than Helvetica.
                font = {"size": 0.9 * size * POINTS_A_PIXEL, "weight": "bold" if bold else "normal"}
                figure.text(x, y + 0.35 * size, NOT_XML.sub(" ", text), ha=side, parse_math=False, **font, **common)
    for x, y, part in drawing.parts:
        _paint(figure, part, Affine2D().translate(x, y) + to_page)
