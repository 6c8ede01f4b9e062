"""The usable rows of one target in one file, which still know their row numbers."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from shapelab.core.compiled import Floats, Mask
from shapelab.core.errors import InputError
from shapelab.tables.classes import Classes, read_classes
from shapelab.tables.spec import DataSpec
from shapelab.tables.table import Table

_NOT_NUMERIC = "a regression target must be numeric"
_NO_LOGARITHM = "only a number above 0 has a logarithm: correct it, or take it out of data.log"


@dataclass(frozen=True)
class Part:
    """`X` has the same index as the table's cells."""

    table: Table
    target: str
    X: pd.DataFrame
    y: np.ndarray

    def take(self, kept: Mask) -> Self:
        return replace(self, table=self.table.subset(kept), X=self.X[kept], y=self.y[kept])

    def require_rows(self) -> Self:
        if not len(self.y):
            raise InputError(
                f"{self.table.path}: no usable row is left for {self.target!r}; fill in that "
                "column, and list any empty feature column in data.drop"
            )
        return self


@dataclass(frozen=True)
class PartReader:
    """Applies a config's rules for rows, and adds to `notes` what they leave out."""

    spec: DataSpec
    classify: bool
    allow_blanks: bool
    notes: list[str]

    def read(self, table: Table, X: pd.DataFrame, target: str) -> tuple[Part, Classes | None]:
        """The rows that have a target. `X` holds the table's features as numbers."""
        if self.classify:
            y, missing = np.zeros(len(X)), table.missing(target)
        else:
            y = table.numbers(target, _NOT_NUMERIC)
            missing = np.isnan(y)
        if missing.any():
            self.notes.append(
                f"{table.path}: {target!r} is missing in {missing.sum()} rows, left out"
            )
        part = self._checked(Part(table, target, X, y).take(~missing), list(X))
        if self.classify:
            if target in self.spec.log:
                raise InputError(f"data.log: {target!r} gives the classes; take it out of the list")
            positive, classes = read_classes(part.table, target, self.spec)
            return replace(part, y=positive.astype(np.int64)), classes
        part.table.refuse(target, np.isinf(part.y), "correct or delete the row")
        if target in self.spec.log:
            self.notes.append(f"{table.path}: the target is the natural logarithm of {target!r}")
            part = replace(part, y=self._logarithm(part, target, part.y))
        return part, None

    def join(self, part: Part, descriptors: pd.DataFrame) -> Part:
        """Add the descriptors, which are indexed by SMILES and cover every row of `part`."""
        own = descriptors.loc[part.table.cells[self.spec.smiles]].set_axis(part.X.index)
        return self._checked(replace(part, X=pd.concat([part.X, own], axis="columns")), list(own))

    def _checked(self, part: Part, features: list[str]) -> Part:
        """Deal with blanks among these features, and take their logarithms where asked."""
        blank = ~np.isfinite(part.X[features].to_numpy(np.float64))
        if self.spec.drop_incomplete and (incomplete := blank.any(axis=1)).any():
            self.notes.append(
                f"{part.table.path}: left out {incomplete.sum()} incomplete rows "
                f"for {part.target!r}"
            )
            part = part.take(~incomplete)
        elif not self.allow_blanks:
            way_out = "list the column in data.drop, or set data.drop_incomplete: true"
            for name, wrong in zip(features, blank.T, strict=True):
                fault = "fill it in," if name in part.table.cells else "it has no value:"
                self._refuse(part, name, wrong, f"{fault} {way_out}")
        logged = {
            name: self._logarithm(part, name, part.X[name].to_numpy())
            for name in features
            if name in self.spec.log
        }
        if logged:
            X = part.X.copy()
            X[list(logged)] = np.column_stack(list(logged.values()))
            part = replace(part, X=X)
        return part.require_rows()

    def _logarithm(self, part: Part, name: str, values: Floats) -> Floats:
        self._refuse(part, name, values <= 0, _NO_LOGARITHM)
        return np.log(values)

    def _refuse(self, part: Part, name: str, wrong: Mask, way_out: str) -> None:
        if name in part.table.cells:
            part.table.refuse(name, wrong, way_out)
        else:
            part.table.refuse(
                str(self.spec.smiles), wrong, f"for its descriptor {name!r}, {way_out}"
            )
