"""Tell columns of numbers from columns of labels, and give the labels one spelling."""

from collections import Counter
from collections.abc import Sequence
from unicodedata import normalize

import pandas as pd

from shapelab.core.compiled import Mask
from shapelab.core.errors import InputError
from shapelab.tables.table import Table

# More than this is an id or free text, whose levels no model could learn.
MAX_LEVELS = 1000

# Meant as a number, though not readable as one: 1,5 or $1,200 or 12 % or (300).
_NEAR_NUMBER = "[-+(\u2212$€£¥ ]*[.,]?[0-9][0-9.,' \u00a0\u202f]*([eE][-+]?[0-9]+)?[-%$€£¥) ]*"
_FAILED_FORMULA = r"#(DIV/0!|VALUE!|NUM!|REF!|NAME\?|NULL!|#+)"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAYS = [
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})",
    rf"(\d\d?[-. ]+{_MONTH}|{_MONTH} \d\d?,?)[- ](\d\d|\d{{4}})",
]
_DATE = f"({'|'.join(_DAYS)})([T ].*)?"


def holds_numbers(table: Table, column: str) -> bool:
    """Whether at least half of the filled cells, or of their distinct values, look like numbers.

    The other cells are then mistakes to report. A column with nothing in it holds no numbers.
    """
    cells, words = table.cells[column], table.words(column)
    filled = ~table.missing(column, among_numbers=True)
    if not words.any():
        return bool(filled.any())
    text = cells[words & ~looks_like_a_number(cells)]
    return 2 * len(text) <= filled.sum() or 2 * text.nunique() <= cells[filled].nunique()


def looks_like_a_number(cells: pd.Series) -> Mask:
    near = cells.str.fullmatch(f"({_NEAR_NUMBER}|{_FAILED_FORMULA})")
    return (near & ~cells.str.fullmatch(_DATE)).to_numpy(bool)


def holds_text(tables: Sequence[Table], column: str) -> bool:
    """Whether the column has words, and is a column of numbers in none of the tables."""
    return any(table.words(column).any() for table in tables) and not any(
        holds_numbers(table, column) for table in tables
    )


def holds_dates(table: Table, column: str) -> bool:
    filled = table.labels(column).dropna()
    return 2 * filled.str.fullmatch(_DATE).sum() > len(filled)


def spellings(tables: Sequence[Table], column: str) -> dict[str, str]:
    """Each label in the column, with the spelling under which it counts."""
    counts: Counter[str] = Counter()
    for table in tables:
        counts.update(table.labels(column).value_counts().to_dict())
    usual: dict[str, str] = {}
    chosen = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        twin = usual.setdefault(folded(label), label)
        chosen[label] = twin if counts_as(tables, column, label, twin) else label
    return chosen


def folded(label: str) -> str:
    """What is left of a label without the differences that are seldom meant."""
    return normalize("NFKC", label).casefold().removesuffix(".")


def counts_as(tables: Sequence[Table], column: str, label: str, twin: str) -> bool:
    """Whether `label` is another spelling of `twin`, to which it folds. The config must say."""
    if len({normalize("NFC", each).replace("\u00a0", " ") for each in (label, twin)}) == 1:
        return True
    if (ignore_case := tables[0].dialect.ignore_case) is None:
        what = "case" if label.casefold() == twin.casefold() else "case, width or a full stop"
        for table in tables:
            table.refuse(
                column,
                (table.cells[column] == label).to_numpy(bool),
                f"it differs from {twin!r} only in {what}: set data.ignore_case to true if they "
                "mean the same, or to false if they do not",
            )
    return bool(ignore_case)


def read_categories(tables: Sequence[Table], column: str) -> list[pd.Categorical]:
    """The column in each table, all with the same levels."""
    n_levels = pd.concat([table.labels(column) for table in tables]).nunique()
    if n_levels > MAX_LEVELS:
        raise InputError(
            f"{tables[0].path}: column {column!r} has {n_levels} different labels, and the limit "
            f"is {MAX_LEVELS}; if it is an id or free text, list it in data.drop"
        )
    spelt = spellings(tables, column)
    levels = pd.Index(sorted(set(spelt.values())), dtype=object)
    return [pd.Categorical(table.labels(column).map(spelt), levels) for table in tables]
