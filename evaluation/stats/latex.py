"""The table for a paper. It needs the booktabs package and nothing else, and compiles whatever systems are called."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator

from evaluation.stats.report import SIMULATED, Report
from evaluation.stats.table import Cell, Column, Table

PREAMBLE = r"% Needs \usepackage{booktabs}. With graphicx loaded too, a table wider than the text shrinks to fit."
NAME_LENGTH = 30
SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "`": r"{}`{}",
    "[": "{[}",  # or the line break before it would take it for its option
    "*": "{*}",
    "†": r"$\dagger$",
}
LIGATURE = re.compile(r"([-',])(?=\1)")  # two of these would join into a dash or a quotation mark
AS_THEY_ARE = frozenset("ßøØæÆœŒłŁı–—‘’“”…×±°µ·©®™€£§¿¡")
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"


def as_latex(report: Report, table: Table) -> str:
    caption = [f"{report.title}.", *report.warnings, table.legend, *table.metric_notes]
    parts = [PREAMBLE, _environment(table, table.paper, table.human, caption, "results")]
    if table.further:
        caption = [f"{report.title}: further automatic metrics.", report.metrics_note, *table.further_notes]
        parts.append(_environment(table, table.further, [], caption + [SIMULATED] * report.simulated, "metrics"))
    return "\n".join(parts) + "\n"


def _environment(table: Table, automatic: list[Column], human: list[Column], caption: list[str], label: str) -> str:
    columns = automatic + human
    rows = [_row([_name(name), *map(_cell, cells)]) for name, cells in table.rows(columns)]
    if table.floors:
        rows.insert(len(table.systems), r"\midrule")
    lines = [
        r"\begin{table*}[t]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        r"\sbox0{%",
        rf"\begin{{tabular}}{{l{'c' * len(columns)}}}",
        r"\toprule",
        *_groups(len(automatic), len(human)),
        _row(["System", *(escape(column.name) for column in columns)]),
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0",
        rf"\caption{{{escape(' '.join(caption))}}}",
        rf"\label{{tab:{label}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines)


def _groups(automatic: int, human: int) -> Iterator[str]:
    if automatic and human:
        yield _row(["", rf"\multicolumn{{{automatic}}}{{c}}{{Automatic}}", rf"\multicolumn{{{human}}}{{c}}{{Human}}"])
        yield rf"\cmidrule(lr){{2-{automatic + 1}}}\cmidrule(l){{{automatic + 2}-{automatic + human + 1}}}"


def _name(name: str) -> str:
    """A long name takes several lines, so that it does not push the numbers off the page."""
    if len(lines := textwrap.wrap(name, NAME_LENGTH)) < 2:
        return escape(name)
    return r"\begin{tabular}[t]{@{}l@{}}" + r"\\\quad ".join(map(escape, lines)) + r"\end{tabular}"


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell) -> str:
    if cell.value is None:
        return "--"
    text = cell.text.replace("-", "$-$")
    text = rf"\textbf{{{text}}}" if cell.best else text
    if not cell.human:
        return text
    if cell.low is not None:
        text += rf"{{\scriptsize\,$\pm${cell.value - cell.low:.{cell.digits}f}}}"
    return rf"{text}\makebox[.4em][l]{{\textsuperscript{{{escape(cell.mark)}}}}}"


def escape(text: str) -> str:
    escaped = "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))
    return LIGATURE.sub(r"\g<0>{}", escaped)


def _character(character: str) -> str:
    if character in SPECIAL:
        return SPECIAL[character]
    if " " <= character <= "~" or character in AS_THEY_ARE:
        return character
    if character in GREEK:
        letter = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{letter.title() if character.isupper() else letter}$"
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in ACCENTS:
        return f"\\{ACCENTS[parts[1:]]}{{{parts[0]}}}"
    code = f"{{[U+{ord(character):04X}]}}"
    # XeLaTeX and LuaLaTeX take any character; pdfLaTeX would stop at it, so there its code point stands in.
    return rf"\ifdefined\Umathchar {character}\else{code}\fi{{}}" if character.isprintable() else code
