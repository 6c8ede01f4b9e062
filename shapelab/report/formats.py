"""A table as Markdown, LaTeX and CSV. In each, a name is only ever text."""

import re
import unicodedata

import pandas as pd

from shapelab.core.csv_text import guarded_csv
from shapelab.report.table import Table, one_line

_MOST_ROWS_IN_A_FLOAT = 40
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # At the start of a row, these would be arguments of the line break before them.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
}
# pdfLaTeX has no Greek in text, and names of chemical and statistical features often do.
for _letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ":
    _name = unicodedata.name(_letter).split()[-1].replace("LAMDA", "LAMBDA")
    _LATEX[_letter] = f"$\\{_name.capitalize() if _letter.isupper() else _name.lower()}$"


def render(table: Table) -> dict[str, bytes]:
    """The files' contents, by ending."""
    return {"md": _markdown(table).encode(), "tex": _latex(table).encode(), "csv": _csv(table)}


def _markdown_text(text: str) -> str:
    # An underscore between letters or digits cannot start emphasis, and is left readable.
    return re.sub(r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def _markdown(table: Table) -> str:
    rows = [[_markdown_text(cell) for cell in row] for row in (table.header, *table.rows)]
    rows.insert(1, ["---:" if column.spec else "---" for column in table.columns])
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    blocks = [f"Table: {_markdown_text(table.title)}", grid, _markdown_text(table.note)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in one_line(text))
    return re.sub(r"([-'])(?=\1)", r"\1{}", escaped)  # A pair would become one dash or quote.


def _latex(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    def cell(text: str, is_number: bool) -> str:
        return re.sub("^-", "$-$", _latex_text(text)) if is_number else _latex_text(text)

    numeric = [bool(column.spec) for column in table.columns]
    alignment = "".join("r" if is_number else "l" for is_number in numeric)
    head = [r"\toprule", line([_latex_text(name) for name in table.header]), r"\midrule"]
    body = [*(line(list(map(cell, row, numeric))) for row in table.rows), r"\bottomrule"]
    text = _latex_text(f"{table.title}. {table.note}".strip())
    caption = rf"\caption{{{text}}}\label{{tab:{table.name}}}"
    if len(table.rows) > _MOST_ROWS_IN_A_FLOAT:
        lines = [
            "% Needs the packages booktabs and longtable.",
            rf"\begingroup\{_size_that_fits(table)}\setlength{{\tabcolsep}}{{3pt}}",
            rf"\begin{{longtable}}{{{alignment}}}",
            *(caption + r" \\", *head, r"\endfirsthead", *head, r"\endhead", *body),
            r"\end{longtable}\endgroup",
        ]
    else:
        lines = [
            "% Needs the packages booktabs and graphicx.",
            *(r"\begin{table}[htbp]", r"\centering", caption + r"\smallskip"),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *(rf"\begin{{tabular}}{{{alignment}}}", *head, *body, r"\end{tabular}}"),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _size_that_fits(table: Table) -> str:
    """A table that runs over pages cannot be scaled, so its font is chosen by its width."""
    width = sum(max(map(len, [column.header, *column.cells])) + 1 for column in table.columns)
    return "small" if width <= 95 else "scriptsize" if width <= 120 else "tiny"


def _csv(table: Table) -> bytes:
    """Numbers keep every digit."""
    rows = zip(*(column.values for column in table.columns), strict=True)
    return guarded_csv(pd.DataFrame(list(rows), columns=table.header, dtype=object)).encode()
