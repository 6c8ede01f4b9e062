"""A file's cells as text, and their conversion with errors that name the column and row."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from shapelab.core.compiled import Floats, Mask
from shapelab.core.errors import InputError, suggestion

_MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"]
# These can be real labels, so they mean "missing" among numbers alone.
_MISSING_NUMBER = [*_MISSING, "none", "-", "."]
_NUMBER = r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)"


@dataclass(frozen=True)
class Table:
    """`cells` is indexed by row number in the file. `notes` says what reading passed over."""

    path: Path
    cells: pd.DataFrame
    notes: list[str]

    def require(self, column: str, key: str) -> None:
        if column not in self.cells:
            raise InputError(
                f"{key}: {self.path} has no column {column!r}; {suggestion(column, self.cells)}"
            )

    def subset(self, kept: Mask) -> Self:
        return replace(self, cells=self.cells[kept])

    def missing(self, column: str) -> Mask:
        return self.cells[column].str.lower().isin(_MISSING).to_numpy(bool)

    def is_numeric(self, column: str) -> bool:
        return bool(self.cells[column].str.lower().str.fullmatch(_NUMBER).all())

    def names(self, column: str) -> np.ndarray:
        """A column of ids or task names, none of which may be empty."""
        self.refuse(column, (self.cells[column] == "").to_numpy(bool), "fill in every row")
        return self.cells[column].to_numpy(object)

    def numbers(self, column: str, way_out: str) -> Floats:
        """A column as floats, with NaN where it is missing. True and false are 1 and 0."""
        text = self.cells[column].str.lower()
        text = text.mask(text.isin(_MISSING_NUMBER))
        if text.dropna().isin(["true", "false"]).all():
            text = text.replace({"true": "1", "false": "0"})
        wrong = ~text.str.fullmatch(_NUMBER).fillna(True).to_numpy(bool)
        if wrong.any() and re.fullmatch(r"[+-]?[\d.]*,[\d,.]+(e[+-]?\d+)?", text[wrong].iloc[0]):
            way_out = "write numbers with a decimal point, not a comma, and no thousands separator"
        self.refuse(column, wrong, f"that is not a number: {way_out}")
        return text.astype("float64[pyarrow]").to_numpy(np.float64, na_value=np.nan)

    def refuse(self, column: str, wrong: Mask, way_out: str) -> None:
        """Raise an error that names the first of the `wrong` cells, if there is one."""
        if wrong.any():
            found = self.cells[column][wrong]
            held = f"holds {found.iloc[0][:60]!r}" if found.iloc[0] else "is empty"
            others = f" (and {len(found) - 1} more rows)" if len(found) > 1 else ""
            raise InputError(
                f"{self.path}: column {column!r}, row {found.index[0]} {held}{others}; {way_out}"
            )
