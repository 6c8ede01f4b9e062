"""Guess what each column of a table is for."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from shapelab.core.compiled import Floats
from shapelab.tables.kinds import MAX_LEVELS, holds_dates, holds_text, looks_like_a_number
from shapelab.tables.table import Table

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|uuid|guid|index|no|nr)\.?|unnamed: \d+)|[a-z]I[dD]")
_CODE_NAME = re.compile(r"(^|[\W_])(zip|zipcode|postcode|code)", re.IGNORECASE)
_FEW_LEVELS = 20
# A word in fewer of a numeric column's rows is more likely a mistake than a level.
_LEAST_SHARE = 0.05


@dataclass(frozen=True)
class Column:
    """`use` says under which key the column belongs, and `about` says why, in a few words.

    A "coded" column holds numbers that are better read as categories.
    """

    name: str
    use: Literal["number", "category", "coded", "id", "smiles", "drop"]
    about: str
    specials: tuple[float, ...] = ()

    @property
    def is_feature(self) -> bool:
        return self.use in ("number", "category", "coded")


def describe_column(tables: list[Table], name: str) -> Column:
    """`tables` are those that have the column."""
    cells = pd.concat([table.cells[name] for table in tables])
    text = holds_text(tables, name)
    blank = np.concatenate([table.missing(name, among_numbers=not text) for table in tables])
    counts, n_rows = cells[~blank].value_counts(), max(len(table.cells) for table in tables)
    gaps = f", {blank.sum()} blank" if blank.any() else ""
    if len(counts) + blank.any() < 2:
        return Column(name, "drop", "empty" if blank.all() else "the same in every row")
    if text and "smiles" in name.lower():
        return Column(name, "smiles", "molecules")
    if any(holds_dates(table, name) for table in tables):
        return Column(name, "drop", "dates; name it as data.time to evaluate in time order")
    mostly_distinct = 2 * len(counts) > (~blank).sum() and len(counts) > _FEW_LEVELS / 2
    id_name = any(match.end() == len(name) for match in _ID_NAME.finditer(name))
    if id_name and (len(counts) > max(_FEW_LEVELS, n_rows / 20) or len(counts) == n_rows):
        return Column(name, "drop" if blank.any() else "id", f"an id, {len(counts)} values{gaps}")
    many = len(counts) > MAX_LEVELS or mostly_distinct
    if many and (text or _CODE_NAME.search(name)):
        return Column(name, "drop", f"an id or free text, {len(counts)} values")
    levels = ", ".join(repr(level[:20]) for level in sorted(counts.index)[:5])
    levels = f"{len(counts)} levels: {levels}{', ...' * (len(counts) > 5)}{gaps}"
    if text:
        return Column(name, "category", f"category, {levels}")
    words = cells[np.concatenate([table.words(name) for table in tables])]
    among_few = len(counts) <= _FEW_LEVELS and not looks_like_a_number(words).any()
    common_words = len(words) and words.value_counts().min() >= max(2, _LEAST_SHARE * len(cells))
    if not many and (id_name or _CODE_NAME.search(name) or (among_few and common_words)):
        return Column(name, "coded", f"category, {levels}")
    way_out = "correct it, or name it in data.missing, data.categorical or data.drop"
    values = np.concatenate([table.numbers(name, way_out) for table in tables])
    return _describe_numbers(name, values[np.isfinite(values)], len(cells), gaps)


def _describe_numbers(name: str, values: Floats, n_rows: int, gaps: str) -> Column:
    distinct = np.unique(values)
    if len(distinct) == n_rows > _FEW_LEVELS and np.median(np.diff(distinct)) == 1:
        return Column(name, "drop", "row numbers")
    if len(distinct) == 0:
        return Column(name, "drop", "no finite number")
    specials = _special_codes(distinct)
    low, high = np.setdiff1d(distinct, specials)[[0, -1]]
    return Column(name, "number", f"number, {low:.6g} to {high:.6g}{gaps}", specials)


def _special_codes(distinct: Floats) -> tuple[float, ...]:
    """Codes such as -999 and 9999, where they lie far from every other value, or alone below 0."""
    ends = [
        value for value in {distinct[0], distinct[-1]} if re.fullmatch(r"-?99+", f"{value:.9g}")
    ]
    if len(others := np.setdiff1d(distinct, ends)) < 2:
        return ()
    low, high = others[0], others[-1]
    far = [end for end in ends if end < 0 <= low or not 2 * low - high <= end <= 2 * high - low]
    return tuple(sorted(map(float, far)))
