import csv
import io
import json
import shutil
import subprocess
from dataclasses import replace
from html import escape

import pytest
from markdown_it import MarkdownIt
from python_calamine import CalamineWorkbook

from evaluation.stats.formats import write_table
from evaluation.stats.table import build_table
from generation.metrics.catalog import LABELS, Row, Value
from tests.evaluation.stats.samples import drawn, report_of

AWKWARD = [
    *("gpt_2 & 50%", r"\input{x} $5 #1 ~^", "[best]", "*star*", "=1+1", "<b>a|b</b>", "a--b ''c'' `d` \"e\" !`"),
    *(
        "β-VAE naïve Łódź ệ",
        "对话 🙂 שלום",
        "€ ± × ° µ © ™ £ § ¿ … “q”",
        "org/" + "a-very-long-model-name-" * 5 + "[1]*",
    ),
]


def with_metrics(report, **values):
    """Each system gets its one value on every metric."""
    roles = {"human": "reference", "floor": "floor"}
    rows = [
        Row(
            system=name,
            system_id=None,
            role=roles.get(name, "system"),
            responses=30,
            values=dict.fromkeys(LABELS, Value(value=value, low=None, high=None, n=30, signature="v1", note="")),
        )
        for name, value in values.items()
    ]
    return replace(report, metrics=rows, metrics_note="Over the job.")


@pytest.fixture(scope="module")
def report():
    human = report_of(drawn({"human": 4.8, "A": 3.8, "B": 2.5}), references=["human"])
    return with_metrics(human, human=0.9, A=0.2, B=0.3, floor=0.8)


@pytest.fixture(scope="module")
def awkward():
    quality = {name: 1.5 + 0.3 * place for place, name in enumerate(AWKWARD)}
    human = report_of(drawn(quality, contexts=6, criteria=["100% _sure_ & {true}"]), title="pilot_#1 \\ 50% 中")
    return with_metrics(human, **dict.fromkeys(AWKWARD, -0.25), floor=0.1)


def test_bold_is_the_best_system_and_never_the_reference_or_a_floor(report):
    table = build_table(report)
    best = {
        c.name: [name for name, cell in c.cells.items() if cell.best] for c in table.paper + table.human + table.further
    }
    assert (best["Fluency"], best["Average"], best["Perplexity"], best["Length"]) == (["A"], ["B"], ["A"], [])
    assert {name: cell.mark for name, cell in table.human[0].cells.items()} == {"human": "", "A": "*", "B": "†"}


def test_every_format_holds_the_same_mean(report):
    mean = report.analysis.systems[1]
    book = CalamineWorkbook.from_filelike(io.BytesIO(write_table(report, "xlsx")))
    sheet = book.get_sheet_by_name("Table", load_merged_cells=False).to_python()
    lines = list(csv.DictReader(io.StringIO(write_table(report, "csv").decode("utf-8-sig"))))

    assert (lines[1]["system"], float(lines[1]["Fluency"]), float(lines[1]["Fluency low"])) == (
        "A",
        mean.mean,
        mean.low,
    )
    assert sheet[2][sheet[0].index("Fluency")] == pytest.approx(mean.mean)
    assert json.loads(write_table(report, "jsonl").splitlines()[1])["Fluency"] == mean.mean
    assert json.loads(write_table(report, "json"))["systems"][1]["mean"] == mean.mean
    assert f"**{mean.mean:.2f}** \\* ({mean.low:.2f} to {mean.high:.2f})" in write_table(report, "md").decode()
    latex = rf"\textbf{{{mean.mean:.2f}}}{{\scriptsize\,$\pm${mean.high - mean.mean:.2f}}}"
    assert latex in write_table(report, "tex").decode()


def test_a_criterion_may_have_a_metrics_name():
    report = with_metrics(report_of(drawn({"A": 4}, criteria=["Length"])), A=12.0)
    row = json.loads(write_table(report, "jsonl"))
    assert (row["Length"], row["Length (2)"]) == (report.analysis.systems[0].mean, 12.0)


def test_names_stay_text_in_markdown(awkward):
    page = MarkdownIt().enable("table").render(write_table(awkward, "md").decode())
    for name in AWKWARD:
        assert f">{escape(name).replace('&#x27;', chr(39))}</td>" in page


def test_names_stay_text_in_spreadsheets_and_json(awkward):
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(write_table(awkward, "xlsx"))).get_sheet_by_name(
        "Table", load_merged_cells=False
    )
    lines = csv.DictReader(io.StringIO(write_table(awkward, "csv").decode("utf-8-sig")))
    assert {row[0] for row in sheet.to_python()[1:]} == set(AWKWARD)
    assert {line["system"] for line in lines} == set(AWKWARD) - {"=1+1"} | {"'=1+1"}
    assert {json.loads(line)["system"] for line in write_table(awkward, "jsonl").splitlines()} == set(AWKWARD)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_latex_with_awkward_names_compiles(awkward, tmp_path, packages):
    (tmp_path / "table.tex").write_bytes(write_table(awkward, "tex"))
    paper = rf"\documentclass{{article}}\usepackage{{{packages}}}"
    paper += r"\begin{document}\listoftables\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    for _ in range(2):  # the second pass reads the captions back
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert run.returncode == 0, run.stdout[-2000:]
    assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace")
    assert ("Overfull \\hbox" in run.stdout) == ("graphicx" not in packages)


def test_latex_spells_special_characters_and_keeps_ligatures_apart(awkward):
    latex = write_table(awkward, "tex").decode()
    for spelling in (r"gpt\_2 \& 50\% &", r"\textbackslash{}input\{x\} \$5 \#1", "a-{}-b", r"$\beta$-VAE na\"{i}ve"):
        assert spelling in latex
