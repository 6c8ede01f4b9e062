"""The usable rows of one target in one file, which still know their row numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from shapelab.core.compiled import Floats, Mask
from shapelab.core.errors import InputError, counted
from shapelab.tables.classes import Classes, gives_classes, missing_classes, read_classes
from shapelab.tables.spec import DataSpec, TaskFile
from shapelab.tables.table import Table

_NOT_NUMERIC = "a regression target must be numeric"
_NO_LOGARITHM = "only a number above 0 has a logarithm: correct it, or take it out of data.log"


@dataclass(frozen=True)
class Part:
    """`X` has the same index as the table's cells. `held_out` marks the rows of a test file."""

    task: str
    table: Table
    target: str
    X: pd.DataFrame
    y: np.ndarray
    held_out: bool = False
    classes: Classes | None = None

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
    classify: bool | None
    class_order: Sequence[object] | None
    finite: bool
    notes: list[str]

    def read(
        self, name: str, tables: dict[str, Table], frames: dict[str, pd.DataFrame]
    ) -> list[Part]:
        """A task's rows that have a target: in its file, then in its test file if it has one."""
        task = self.spec.files[name]
        own = [tables[path] for path in task.paths]
        logged = task.target in self.spec.log
        classifies = gives_classes(own, task, self.classify)
        if classifies and logged:
            raise InputError(
                f"data.log: {task.target!r} gives the classes; take it out of the list"
            )
        parts = []
        for at, path in enumerate(task.paths):
            y, missing = _target(tables[path], task, classifies)
            part = Part(name, tables[path], task.target, frames[path], y, held_out=at > 0)
            parts.append(self._checked(part.take(~missing), list(part.X)))
        if classifies:
            codes, classes = read_classes([part.table for part in parts], task, self.class_order)
            by_part = np.split(codes, [len(parts[0].y)])
            return [replace(part, y=by_part[at], classes=classes) for at, part in enumerate(parts)]
        for part in parts:
            part.table.refuse(task.target, np.isinf(part.y), "correct or delete the row")
        if logged:
            self.notes.append(
                f"{own[0].path.name}: the target is the natural logarithm of {task.target!r}"
            )
            return [replace(part, y=self._logarithm(part, task.target, part.y)) for part in parts]
        return parts

    def join(self, part: Part, descriptors: pd.DataFrame) -> Part:
        """Add the descriptors, which are indexed by SMILES and cover every row of `part`."""
        own = descriptors.loc[part.table.cells[self.spec.smiles]].set_axis(part.X.index)
        return self._checked(replace(part, X=pd.concat([part.X, own], axis="columns")), list(own))

    def _checked(self, part: Part, features: list[str]) -> Part:
        """Deal with blanks and infinities among these features, and take logarithms where asked."""
        numbers = part.X[features].select_dtypes("number")
        infinite = np.isinf(numbers.to_numpy(np.float64))
        if self.spec.drop_incomplete:
            incomplete = infinite.any(axis=1) | part.X[features].isna().to_numpy(bool).any(axis=1)
            if incomplete.any():
                self.notes.append(
                    f"{part.table.path.name}: left out "
                    f"{counted(incomplete.sum(), 'incomplete row')} for {part.target!r}"
                )
                part = part.take(~incomplete)
        elif self.finite:
            way_out = "this model needs finite numbers: empty the cell, or set data.drop_incomplete"
            for name, wrong in zip(numbers, infinite.T, strict=True):
                self._refuse(part, name, wrong, way_out)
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


def _target(table: Table, task: TaskFile, classifies: bool) -> tuple[Floats, Mask]:
    """The target, unless it is classes that have yet to be coded, and where it is missing."""
    if classifies:
        return np.zeros(len(table.cells)), missing_classes(table, task)
    y = table.numbers(task.target, _NOT_NUMERIC)
    return y, np.isnan(y)
