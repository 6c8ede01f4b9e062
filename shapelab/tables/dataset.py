"""From a config's `data` section to every task's rows, stacked."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from shapelab.core.compiled import Ints, Mask
from shapelab.core.errors import InputError, listing, suggestion
from shapelab.tables.classes import Classes, read_classes
from shapelab.tables.reading import read_table
from shapelab.tables.spec import DataSpec
from shapelab.tables.table import Table


@dataclass(frozen=True)
class Dataset:
    """Rows of features, each with a target, a task and a group that no split may divide.

    With `classes`, the target is 1 for the positive class and 0 for the other. A feature that a
    task's file lacks is NaN in that task. `hashes` has each file's SHA-256, and `notes` says what
    was left out.
    """

    X: pd.DataFrame
    y: np.ndarray
    tasks: np.ndarray
    groups: Ints
    classes: Classes | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def task_names(self) -> list[str]:
        return pd.unique(self.tasks).tolist()

    def take(self, rows: Ints | Mask) -> Self:
        return replace(
            self,
            X=self.X.iloc[rows],
            y=self.y[rows],
            tasks=self.tasks[rows],
            groups=self.groups[rows],
        )

    def task(self, name: str) -> Self:
        return self.take(self.tasks == name)


def load_dataset(spec: DataSpec, folder: Path, *, classify: bool, allow_blanks: bool) -> Dataset:
    """Read and check every file. Paths are relative to `folder`."""
    paths = {file.path: folder / Path(file.path).expanduser() for file in spec.files.values()}
    tables = {name: read_table(path) for name, path in paths.items()}
    notes = [note for table in tables.values() for note in table.notes]
    _require_columns(spec, tables)
    features = _feature_names(spec, list(tables.values()))
    frames = {name: _features(table, features) for name, table in tables.items()}
    notes += [
        f"{tables[name].path} lacks {listing(absent)}, which count as blank there"
        for name, frame in frames.items()
        if (absent := [feature for feature in features if feature not in frame])
    ]

    parts, classes = [], None
    for task, file in spec.files.items():
        table, X = tables[file.path], frames[file.path]
        kept = _usable_rows(table, X, file.target, spec, classify, notes)
        table, X = table.subset(kept), X[kept]
        if not allow_blanks:
            for name in X:
                way_out = (
                    "fill it in, list the column in data.drop, or set data.drop_incomplete: true"
                )
                table.refuse(name, ~np.isfinite(X[name].to_numpy()), way_out)
        if classify:
            positive, classes = read_classes(table, file.target, spec)
            y: np.ndarray = positive.astype(np.int64)
        else:
            y = table.numbers(file.target, "a regression target must be numeric")
            table.refuse(file.target, np.isinf(y), "correct or delete the row")
        tasks = table.names(spec.task_column) if spec.task_column else np.full(len(y), task, object)
        # Without an id, a row that serves several tasks is still one group.
        source = list(tables).index(file.path)
        ids = table.names(spec.id) if spec.id else X.index.to_numpy() + (source << 40)
        parts.append((X, y, tasks, ids))

    matrices, *columns = zip(*parts, strict=True)
    y, tasks, ids = map(np.concatenate, columns)
    stacked = pd.concat(matrices, ignore_index=True)[features]
    hashes = {name: _sha256(path) for name, path in paths.items()}
    return Dataset(stacked, y, tasks, pd.factorize(ids, sort=True)[0], classes, hashes, notes)


def _require_columns(spec: DataSpec, tables: dict[str, Table]) -> None:
    for task, file in spec.files.items():
        table = tables[file.path]
        key = f"tasks.{task}.target" if spec.tasks else "targets" if spec.targets else "target"
        for name, column in {
            key: file.target,
            "id": spec.id,
            "task_column": spec.task_column,
        }.items():
            if column is not None:
                table.require(column, f"data.{name}")


def _feature_names(spec: DataSpec, tables: list[Table]) -> list[str]:
    columns = list(dict.fromkeys(name for table in tables for name in table.cells))
    for key, names in {"features": spec.features or [], "drop": spec.drop}.items():
        for name in names:
            if name not in columns:
                files = " or ".join(str(table.path) for table in tables)
                raise InputError(
                    f"data.{key}: no column {name!r} in {files}; {suggestion(name, columns)}"
                )
    left_out = {*spec.drop, *spec.reserved}
    wanted = columns if spec.features is None else spec.features
    if not (features := [name for name in wanted if name not in left_out]):
        raise InputError("no feature column is left; check data.features and data.drop")
    return features


def _features(table: Table, features: list[str]) -> pd.DataFrame:
    way_out = "correct it, code the column as numbers, or list the column in data.drop"
    own = {name: table.numbers(name, way_out) for name in features if name in table.cells}
    return pd.DataFrame(own, index=table.cells.index)


def _usable_rows(
    table: Table, X: pd.DataFrame, target: str, spec: DataSpec, classify: bool, notes: list[str]
) -> Mask:
    """The rows that have a target and, if asked, every feature. Adds a note on the others."""
    if classify:
        kept = ~table.missing(target)
    else:
        kept = ~np.isnan(table.numbers(target, "a regression target must be numeric"))
    if not kept.all():
        notes.append(f"{table.path}: {target!r} is missing in {np.sum(~kept)} rows, left out")
    if spec.drop_incomplete and (incomplete := kept & ~np.isfinite(X.to_numpy()).all(axis=1)).any():
        notes.append(f"{table.path}: left out {incomplete.sum()} incomplete rows for {target!r}")
        kept = kept & ~incomplete
    if not kept.any():
        raise InputError(
            f"{table.path}: no usable row is left for {target!r}; fill in that column, and list "
            "any empty feature column in data.drop"
        )
    return kept


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
