"""A file's cells as text, and their conversion with errors that name the column and row."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from shapelab.core.compiled import Floats, Mask
from shapelab.core.errors import InputError, counted, suggestion
from shapelab.tables.dialect import Dialect

_MISSING = ["na", "n/a", "#n/a", "<na>", "nan", "null", "?"]
# These can be real labels, so they mean "missing" among numbers alone.
_MISSING_NUMBER = ["none", "missing", "n.a.", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "."]
_NUMBER = r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)"
TRUTH = {"true": "1", "false": "0"}


def missing_words(dialect: Dialect, *, among_numbers: bool = False) -> list[str]:
    """In lower case."""
    usual = _MISSING + _MISSING_NUMBER if among_numbers else _MISSING
    return ["", *(usual if dialect.missing is None else map(str.lower, dialect.missing))]


@dataclass(frozen=True)
class Table:
    """`cells` is indexed by row number in the file. `notes` says what reading passed over.

    Notes name a file without its folder, since they are stored with the results.
    """

    path: Path
    cells: pd.DataFrame
    notes: list[str]
    dialect: Dialect = field(default_factory=Dialect)

    def require(self, column: str, key: str) -> None:
        if column not in self.cells:
            way_out = suggestion(column, self.cells)
            if self.lacks_header:
                way_out = "if its first row is data, list the column names in data.columns"
            raise InputError(f"{key}: {self.path} has no column {column!r}; {way_out}")

    @property
    def lacks_header(self) -> bool:
        """Whether the names look more like a row of data."""
        return 2 * self.cells.columns.str.fullmatch(_NUMBER).sum() >= self.cells.shape[1]

    def subset(self, kept: Mask) -> Self:
        return replace(self, cells=self.cells[kept])

    def missing(self, column: str, *, among_numbers: bool = False) -> Mask:
        words = missing_words(self.dialect, among_numbers=among_numbers)
        return self.cells[column].str.lower().isin(words).to_numpy(bool)

    def names(self, column: str) -> np.ndarray:
        """A column of ids or task names, none of which may be empty."""
        self.refuse(column, (self.cells[column] == "").to_numpy(bool), "fill in every row")
        return self.cells[column].to_numpy(object)

    def labels(self, column: str) -> pd.Series:
        """A column as text, with NA where it is missing."""
        return self.cells[column].mask(self.missing(column))

    def words(self, column: str) -> Mask:
        """The cells that are neither numbers nor missing."""
        if self._plain_numbers(column) is not None:
            return np.zeros(len(self.cells), dtype=bool)
        return _words(self._as_numerals(column))

    def numbers(self, column: str, way_out: str) -> Floats:
        """A column as floats, with NaN where it is missing. True and false are 1 and 0."""
        if (plain := self._plain_numbers(column)) is not None:
            return plain
        text = self._as_numerals(column)
        if (wrong := _words(text)).any():
            if advice := self._separator_advice(self.cells[column][wrong].iloc[0]):
                way_out = advice + ". Or list the column in data.drop" * ("data.drop" in way_out)
            self.refuse(column, wrong, f"that is not a number: {way_out}")
        return text.astype("float64[pyarrow]").to_numpy(np.float64, na_value=np.nan)

    def refuse(self, column: str, wrong: Mask, way_out: str) -> None:
        """Raise an error that names the first of the `wrong` cells, if there is one."""
        if wrong.any():
            found = self.cells[column][wrong]
            held = f"holds {found.iloc[0][:60]!r}" if found.iloc[0] else "is empty"
            others = f" (and {counted(len(found) - 1, 'more row')})" if len(found) > 1 else ""
            raise InputError(
                f"{self.path}: column {column!r}, row {found.index[0]} {held}{others}; {way_out}"
            )

    def _plain_numbers(self, column: str) -> Floats | None:
        """A short cut, several times faster, for a column of nothing but ordinary numbers."""
        if self.dialect.decimal != "." or self.dialect.missing is not None:
            return None
        try:
            return np.array(pa.array(self.cells[column].array).cast(pa.float64()))
        except pa.ArrowInvalid:
            return None

    def _as_numerals(self, column: str) -> pd.Series:
        """The cells in the spelling of `_NUMBER`, as far as the dialect explains them."""
        text = self.cells[column].str.lower().mask(self.missing(column, among_numbers=True))
        if (text.isna() | text.isin(list(TRUTH))).all():
            return text.replace(TRUTH)
        text = text.str.replace("\N{MINUS SIGN}", "-", regex=False)
        for unit in (each.lower() for each in self.dialect.units):
            bare = text.str.removeprefix(unit).str.removesuffix(unit).str.strip()
            text = bare.mask(
                bare.str.startswith(f"-{unit}", na=False), "-" + bare.str[len(unit) + 1 :]
            )
        decimal, thousands = self.dialect.decimal, self.dialect.thousands
        if thousands is not None:
            gap = "[ \u00a0\u202f]" if thousands == " " else f"[{thousands}]"
            grouped = text.str.fullmatch(rf"[+-]?\d{{1,3}}({gap}\d{{3}})+([{decimal}]\d*)?")
            text = text.mask(grouped.fillna(False), text.str.replace(gap, "", regex=True))
        if decimal == ",":
            # A point that is left could divide thousands, so it must not pass for a decimal point.
            text = text.str.replace(".", "?", regex=False).str.replace(",", ".", regex=False)
        return text

    def _separator_advice(self, cell: str) -> str | None:
        if (sign := re.search(r"[%$€£¥]", cell)) and sign[0] not in self.dialect.units:
            advice = f'to pass over the sign, set data.units: "{sign[0]}"'
            commas = "," in cell and self.dialect.thousands is None and self.dialect.decimal == "."
            return advice + "; the comma needs data.thousands or data.decimal" * commas
        for unit in self.dialect.units:
            cell = cell.replace(unit, "")
        if re.fullmatch(r"\([\d.,]+\)|[\d.,]+-", cell):
            return "if it is negative, write it with a minus sign in front"
        if not re.fullmatch(r"[+-]?[\d.,'\s]*\d([eE][+-]?\d+)?", cell):
            return None
        if self.dialect.decimal == ",":
            return "data.decimal is a comma, so write it with one, or set data.thousands"
        if "," in cell:
            return (
                'set data.decimal: "," if the comma is a decimal point, or data.thousands: "," if '
                "it divides thousands"
            )
        return "if its digits are in groups of three, set data.thousands to what divides them"


def _words(numerals: pd.Series) -> Mask:
    return ~numerals.str.fullmatch(_NUMBER).fillna(True).to_numpy(bool)
