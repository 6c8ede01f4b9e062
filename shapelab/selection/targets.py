"""From the three ways of giving targets to each task's rows, values and weights."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, column_or_1d

from shapelab.core.cells import MAX_CLASSES
from shapelab.core.compiled import Floats, Ints
from shapelab.core.errors import InputError, listing
from shapelab.selection.levels import holds_labels
from shapelab.selection.rules import task_position


@dataclass(frozen=True)
class Targets:
    """Task `labels[t]` has the target `values[t]` in the rows `rows[t]` of X.

    Where `classes[t]` is not None, the values are positions in it. Every weight is above 0.
    """

    labels: np.ndarray
    rows: list[Ints]
    values: list[Floats]
    weights: list[Floats]
    classes: list[np.ndarray | None]


def read_targets(y: Any, tasks: Any, weights: Floats, classifying: Collection[Any]) -> Targets:
    """Text, truth values and categories are classes, as are the numbers of `classifying` tasks."""
    labels, cells = cells_by_task(y, tasks, weights)
    names, where = labels.tolist(), "classification_tasks: there is"
    declared = {task_position(task, names, where) for task in classifying}
    values, classes = [], []
    for at, (name, own) in enumerate(zip(names, cells, strict=True)):
        if len(own) < 2:
            raise InputError(
                f"task {name!r} has {len(own)} sample(s) with a target, and needs at least 2; add "
                "rows or leave the task out"
            )
        is_class = (
            at in declared
            or pd.api.types.is_bool_dtype(own)
            or holds_labels(own, "y", f"list task {name!r} in classification_tasks")
        )
        codes, found = _class_codes(own, name) if is_class else (target_numbers(own), None)
        values.append(codes)
        classes.append(found)
    rows = [own.index.to_numpy() for own in cells]
    return Targets(labels, rows, values, [weights[own] for own in rows], classes)


def cells_by_task(y: Any, tasks: Any, weights: Floats) -> tuple[np.ndarray, list[pd.Series]]:
    """Read stacked rows with task labels, a column per task with blanks, or one task alone.

    Returns the labels, and each task's targets indexed by their rows, without rows of weight 0.
    """
    if y is None:
        raise InputError("BoUTS requires y to be passed, but the target y is None")
    if not isinstance(y, pd.Series | pd.DataFrame | pd.Categorical):
        y = np.array(y, dtype=object) if isinstance(y, list | tuple) else y
        y = check_array(y, dtype=None, ensure_2d=False, ensure_all_finite=False, input_name="y")
    table = pd.DataFrame(y).reset_index(drop=True)
    if len(table) != len(weights):
        raise InputError(f"X has {len(weights)} rows but y has {len(table)}; give a target per row")

    if tasks is None and y.ndim == 2:
        if table.columns.has_duplicates:
            raise InputError("y has two columns with one name; give each task its own")
        labels, cells = np.asarray(table.columns), [own.dropna() for _, own in table.items()]
    else:
        if table.shape[1] != 1:
            raise InputError(
                "y has a column per task and `tasks` is given too; use one or the other"
            )
        column = table.iloc[:, 0]
        if len(blank := np.flatnonzero(column.isna())):
            raise InputError(f"y holds NaN in row {blank[0]}; drop the rows without a target")
        lone = column.name if isinstance(column.name, str) else 0
        labels, rows = rows_by_task(lone if tasks is None else tasks, len(column))
        cells = [column.iloc[own] for own in rows]
    return labels, [own[weights[own.index] > 0].infer_objects() for own in cells]


def target_numbers(cells: pd.Series) -> Floats:
    values = np.array(cells, dtype=np.float64)
    if len(infinite := cells.index[~np.isfinite(values)]):
        raise InputError(f"y holds infinity in row {infinite[0]}; correct or drop that row")
    return values


def _class_codes(cells: pd.Series, task: Any) -> tuple[Floats, np.ndarray]:
    codes, classes = pd.factorize(np.asarray(cells), sort=True)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(
            f"task {task!r} has {len(classes)} class(es), {listing(classes.tolist())}, and needs "
            f"2 to {MAX_CLASSES}; correct its target or leave the task out"
        )
    return codes.astype(np.float64), classes


def rows_by_task(tasks: Any, n_samples: int) -> tuple[np.ndarray, list[Ints]]:
    """The sorted labels, and each one's rows. A single label stands for every row."""
    given = np.asarray(tasks)
    given = np.full(n_samples, given) if given.ndim == 0 else column_or_1d(given)
    if len(given) != n_samples:
        raise InputError(f"X has {n_samples} rows but tasks has {len(given)}; give a task per row")
    codes, labels = pd.factorize(given, sort=True)
    if len(blank := np.flatnonzero(codes < 0)):
        raise InputError(f"tasks[{blank[0]}] is missing; give every row a task")
    return labels, [np.flatnonzero(codes == at) for at in range(len(labels))]
