from xml.etree import ElementTree

import pytest

from evaluation.stats import charts
from evaluation.stats.drawing import Box, Dot, Line, Text, as_pdf, as_svg
from tests.evaluation.stats.samples import analysis_of, crossed, drawn

WIDTH = charts.ON_SCREEN


@pytest.fixture(scope="module")
def analysis():
    return analysis_of(drawn({"A": 4.2, "B": 3.0, "C": 3.0}))


def shapes(drawing, kind):
    return [shape for shape in drawing.shapes if isinstance(shape, kind)]


def test_dots_and_bars_stand_where_the_axis_says_their_values_are(analysis):
    panel = charts.means_panel(analysis, "Fluency", 5, WIDTH)
    ticks = {text.text: text.x for text in shapes(panel, Text)}
    bars = [line for line in shapes(panel, Line) if line.colour == "accent"]
    drawn_at = [x for dot, bar in zip(shapes(panel, Dot), bars, strict=True) for x in (bar.x1, dot.x, bar.x2)]
    values = [3 + (x - ticks["3"]) / (ticks["4"] - ticks["3"]) for x in drawn_at]
    assert values == pytest.approx([end for mean in analysis.systems for end in (mean.low, mean.mean, mean.high)])


def test_a_stack_is_as_wide_as_its_scores_are_frequent():
    analysis = analysis_of(crossed(lambda context, system, who: 5 if context else 2, "A", contexts=4))
    two, five = (box for box in shapes(charts.distribution_panel(analysis, "Fluency", 5, WIDTH), Box) if box.hint)
    assert (five.width + 1) / (two.width + 1) == pytest.approx(3)
    assert two.hint == "A: 7 of 28 scores are 2"


def test_the_matrix_stars_significant_pairs_so_that_colour_is_never_the_only_sign(analysis):
    cells = [text.text for text in shapes(charts.pairs_panel(analysis, "Fluency", WIDTH), Text) if text.text[0] in "+−"]
    assert len(cells) == 6
    assert sorted(cell[0] for cell in cells if cell.endswith("*")) == ["+", "+", "−", "−"]


@pytest.mark.parametrize("score", [1, 3, 5])
def test_equal_scores_can_be_drawn(score):
    (dot,) = shapes(charts.means_panel(analysis_of(crossed(lambda *_: score, "A")), "Fluency", 5, WIDTH), Dot)
    assert 0 < dot.x < WIDTH


@pytest.mark.parametrize("names", [["CSRR", "VHRED"], ["a long system name " * 9, "B"]])
def test_a_figure_for_a_paper_is_no_wider_than_its_page(names):
    analysis = analysis_of(drawn(dict.fromkeys(names, 3), contexts=4))
    panel = charts.means_panel(analysis, "Fluency", 5, charts.width_on_paper(names))
    assert charts.side_by_side([panel] * 4, "means", "").width == pytest.approx(charts.ON_PAPER, abs=10)


def test_names_stay_text_in_svg_and_pdf():
    name = "<b>&$\\x{$ \x01"
    panel = charts.pairs_panel(analysis_of(drawn({name: 4, "对话": 2}, contexts=4)), "Fluency", WIDTH)
    assert {"<b>&$\\x{$  ", "对话"} <= set(ElementTree.fromstring(as_svg(panel)).itertext())
    pdf = as_pdf(panel)
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
