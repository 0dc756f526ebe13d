import pytest

from evaluation.stats.report import SIMULATED
from evaluation.stats.table import build_table
from evaluation.stats.terminal import as_text
from evaluation.stats.verdict import explanation, leads
from tests.evaluation.stats.samples import crossed, drawn, report_of


def test_a_clear_winner_is_named_with_its_closest_comparison():
    rows = drawn({"A": 2, "B": 4, "C": 2}) + drawn({"A": 3, "B": 3, "C": 3}, criteria=["Coherence"])
    assert report_of(rows).headline == (
        "B is rated best on Fluency (adjusted p < 0.001 in the closest comparison). "
        "On Coherence, no system is shown to be ahead of all the others."
    )


def test_a_lead_that_is_not_significant_is_called_neither_a_win_nor_a_tie():
    report = report_of(drawn({"A": 3.2, "B": 3.0}, contexts=8))
    best = report.analysis.names[0]
    assert (
        report.headline == f"No system is shown to be ahead of all the others. {best} has the highest mean on Fluency."
    )
    assert "does not make the systems equal" in explanation(leads(report.analysis, ())["Fluency"])


def test_a_leader_that_stands_second_in_its_pair_gets_a_positive_gap():
    rows = crossed(lambda c, s, who: 2 + (s == "A") + c % 2) + drawn({"A": 2, "B": 4}, criteria=["Coherence"])
    analysis = report_of(rows).analysis
    pair = analysis.pairs[1]
    expected = f"B minus A is {-pair.difference:.2f} points (95% interval {-pair.high:.2f} to {-pair.low:.2f},"
    assert explanation(leads(analysis, ())["Coherence"]).startswith(expected)


def test_the_human_reference_does_not_compete():
    headline = report_of(drawn({"human": 5, "A": 3.5, "B": 2}), references=["human"]).headline
    assert headline.startswith("A is rated best")
    assert headline.endswith("This leaves aside the human reference (human).")


@pytest.mark.parametrize(
    ("rows", "start"),
    [
        ([], "There are no ratings yet."),
        (drawn({"A": 3}), "No criterion has scores for two systems"),
        (crossed(lambda *_: 5), "No difference between systems can be tested. The value is the same"),
        (crossed(lambda c, system, who: 1 + 4 * (system == "B")), "B has the highest mean on Fluency. No difference"),
        (drawn({"A": 4, "B": 2}, contexts=1), "A has the highest mean on Fluency. No difference"),
        (drawn({"A": 4, "B": 2}, annotators=1), "A is rated best on Fluency, on the word of one annotator"),
    ],
)
def test_a_degenerate_design_says_what_can_be_said(rows, start):
    assert report_of(rows).headline.startswith(start)


def test_warnings_go_with_few_annotators_and_simulated_scores_only():
    warnings = {n: " ".join(report_of(drawn({"A": 4, "B": 2}, annotators=n)).warnings) for n in (1, 3, 7)}
    assert warnings[1].startswith("One annotator gave every score")
    assert warnings[3].startswith("With 3 annotators")
    assert warnings[7] == ""
    assert report_of(drawn({"A": 4}), simulated=True).warnings == [SIMULATED]


def test_small_scores_are_printed_with_more_decimals():
    text = as_text(report_of(crossed(lambda context, system, who: {"A": 0.00412, "B": 0.00131}[system])))
    assert "0.00412" in text
    assert "A minus B is 0.00281 points" in text


def test_a_name_cannot_drive_the_terminal():
    assert "\x1b" not in as_text(report_of(drawn({"\x1b[2JA": 4, "B": 2})))


def test_a_lead_that_holds_for_few_annotators_only_is_named_as_that():
    rows = crossed(
        lambda context, system, who: 2 + context % 2 + (system == "A") * (context % 3 > 0) * who, "AB", 30, 3
    )
    report = report_of(rows)
    assert report.headline.startswith("No system is shown to be ahead")
    assert report.headline.endswith("For these annotators alone, A is ahead on Fluency.")
    assert build_table(report).human[0].cells["B"].for_these_annotators == "2.31 to 2.69"
    assert not build_table(report_of(drawn({"A": 4, "B": 2}))).has_second_intervals
