"""What a row has beside its features and target: a task, a group, a weight, a time and a side."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

from shapelab.core.compiled import Floats, Ints
from shapelab.core.errors import InputError, counted
from shapelab.tables.kinds import holds_numbers
from shapelab.tables.parts import Part
from shapelab.tables.spec import DataSpec
from shapelab.tables.table import Table

_SIDES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def read_tasks(spec: DataSpec, parts: list[Part]) -> np.ndarray:
    if spec.task_column is not None:
        return np.concatenate([part.table.names(spec.task_column) for part in parts])
    return np.repeat(np.array([part.task for part in parts], object), [len(p.y) for p in parts])


def read_groups(spec: DataSpec, parts: list[Part]) -> Ints:
    """Without an id, a row that serves several tasks is still one group."""
    files = list(dict.fromkeys(part.table.path for part in parts))
    ids = [
        part.table.names(spec.id)
        if spec.id is not None and spec.id in part.table.cells
        else part.X.index.to_numpy() + (files.index(part.table.path) << 40)
        for part in parts
    ]
    return pd.factorize(np.concatenate(ids), sort=True)[0]


def read_weights(table: Table, column: str) -> Floats:
    way_out = "a weight must be a finite number, 0 or above"
    weights = table.numbers(column, way_out)
    table.refuse(column, ~np.isfinite(weights) | (weights < 0), way_out)
    return weights


def without_weightless(table: Table, column: str, notes: list[str]) -> Table:
    """These rows go first, so that they have no say in levels, classes or folds."""
    weightless = table.numbers(column, "a weight must be a number") == 0
    if weightless.any():
        notes.append(f"{table.path.name}: left out {counted(weightless.sum())} of weight 0")
    return table.subset(~weightless)


def read_times(spec: DataSpec, parts: list[Part]) -> Floats | None:
    """Numbers as they are, or dates as seconds since 1970. A date with no time zone is in UTC."""
    if (column := spec.time) is None:
        return None
    numeric = spec.time_format is None and holds_numbers(parts[0].table, column)
    way_out = "write dates as 2024-01-31, or give their layout in data.time_format, as in %d/%m/%Y"
    if numeric or spec.time_format is not None:
        way_out = "give every row a time" + ("" if numeric else " that fits data.time_format")
    times = []
    for table in (part.table for part in parts):
        if numeric:
            times.append(table.numbers(column, way_out))
        else:
            codes, distinct = pd.factorize(table.cells[column])
            times.append(np.array([_seconds(cell, spec.time_format) for cell in distinct])[codes])
        table.refuse(column, ~np.isfinite(times[-1]), way_out)
    return np.concatenate(times)


def _seconds(cell: str, layout: str | None) -> float:
    try:
        moment = datetime.strptime(cell, layout) if layout else datetime.fromisoformat(cell)
    except ValueError:
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def read_sides(spec: DataSpec, parts: list[Part]) -> np.ndarray | None:
    """Each row's side of the user's own split, if the config gives one."""
    if (column := spec.split_column) is not None:
        sides = [part.table.cells[column].str.lower().map(_SIDES) for part in parts]
        for part, own in zip(parts, sides, strict=True):
            part.table.refuse(column, own.isna().to_numpy(), "write train, validation or test")
        return np.concatenate([own.to_numpy(object) for own in sides])
    if not any(part.held_out for part in parts):
        return None
    names = np.array(["test" if part.held_out else "train" for part in parts], object)
    return np.repeat(names, [len(part.y) for part in parts])


def check_sides(spec: DataSpec, parts: list[Part], sides: np.ndarray) -> None:
    tasks, groups = read_tasks(spec, parts), read_groups(spec, parts)
    key = "data.split_column" if spec.split_column else "data.test_path"
    for side in ("train", "test"):
        for task in sorted(set(tasks) - set(tasks[sides == side])):
            raise InputError(f"{key}: task {task!r} has no {side} rows; give it some")
    torn = pd.Series(sides).groupby(groups).transform("nunique").to_numpy() > 1
    for part, own in zip(parts, by_part(parts, torn), strict=True):
        if own.any() and spec.id not in part.table.cells:
            raise InputError(f"{key}: {part.table.path} is on two sides; give each its own file")
        part.table.refuse(
            str(spec.id),
            own,
            f"{key} puts that id on two sides: keep it on one, or list the column in data.drop in "
            "place of data.id",
        )


def by_part(parts: list[Part], rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, np.cumsum([len(part.y) for part in parts])[:-1])
