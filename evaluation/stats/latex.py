"""The table for a paper. It needs the booktabs package and nothing else, and compiles whatever systems are called."""

import unicodedata

from evaluation.stats.report import SIMULATED, Report
from evaluation.stats.table import LEGEND, Cell, Column, Table

SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "`": r"{}`{}",
    "-": "-{}",  # or two would join into a dash
    "[": "{[}",  # or the line break before it would take it for its option
    "*": "{*}",
    "†": r"\dag{}",
}
AS_THEY_ARE = frozenset("ßøØæÆœŒłŁı–—‘’“”…×±°µ·©®™€£§¿¡")
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"


def as_latex(report: Report, table: Table) -> str:
    caption = " ".join([f"{report.title}.", *report.warnings, LEGEND, *table.metric_notes])
    parts = [r"% Needs \usepackage{booktabs}", _environment(table, table.paper + table.human, caption)]
    if table.further:
        caption = f"{report.title}: further automatic metrics. {report.metrics_note}"
        parts.append(_environment(table, table.further, f"{caption} {SIMULATED}" if report.simulated else caption))
    return "\n".join(parts) + "\n"


def _environment(table: Table, columns: list[Column], caption: str) -> str:
    rows = [_row([escape(name), *(_cell(cell) for cell in cells)]) for name, cells in table.rows(columns)]
    if table.floors:
        rows.insert(len(table.systems), r"\midrule")
    return "\n".join(
        [
            r"\begin{table*}[t]",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\begin{{tabular}}{{l{'c' * len(columns)}}}",
            r"\toprule",
            _row(["System", *(escape(column.name) for column in columns)]),
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            rf"\caption{{{escape(caption)}}}",
            r"\end{table*}",
        ]
    )


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell) -> str:
    if cell.value is None:
        return "--"
    text = cell.text.replace("-", "$-$")
    text = rf"\textbf{{{text}}}" if cell.best else text
    if cell.human and cell.low is not None:
        text += rf"{{\scriptsize\,$\pm${cell.value - cell.low:.{cell.digits}f}}}"
    return text + (rf"\rlap{{\textsuperscript{{{escape(cell.mark)}}}}}" if cell.mark else "")


def escape(text: str) -> str:
    escaped = "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))
    return escaped.replace("-{}", "-") if "--" not in text else escaped


def _character(character: str) -> str:
    if character in SPECIAL:
        return SPECIAL[character]
    if " " <= character <= "~" or character in AS_THEY_ARE:
        return character
    if character in GREEK:
        letter = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{letter.title() if character.isupper() else letter}$"
    letter, *accents = unicodedata.normalize("NFD", character)
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in ACCENTS:
        return f"\\{ACCENTS[accents[0]]}{{{letter}}}"
    code = f"{{[U+{ord(character):04X}]}}"
    # XeLaTeX and LuaLaTeX take any character; pdfLaTeX would stop at it, so there its code point stands in.
    return rf"\ifdefined\Umathchar {character}\else{code}\fi{{}}" if character.isprintable() else code
