"""From the three ways of giving targets to one list of rows and values per task."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, column_or_1d

from shapelab.core.compiled import Floats, Ints
from shapelab.core.errors import InputError, suggestion


@dataclass(frozen=True)
class Targets:
    """Task `labels[t]` has the target `values[t]` in the rows `rows[t]` of X."""

    labels: np.ndarray
    rows: list[Ints]
    values: list[Floats]


def read_targets(y: Any, tasks: Any, n_samples: int) -> Targets:
    """Read stacked rows with task labels, a column per task with blanks, or one task alone."""
    if y is None:
        raise InputError("BoUTS requires y to be passed, but the target y is None")
    values = check_array(
        y, dtype=np.float64, ensure_2d=False, ensure_all_finite=False, input_name="y"
    )
    if len(values) != n_samples:
        raise InputError(f"X has {n_samples} rows but y has {len(values)}; give a target per row")
    if len(infinite := np.argwhere(np.isinf(values))):
        raise InputError(f"y holds infinity in row {infinite[0, 0]}; correct or drop that row")

    if tasks is None and values.ndim == 2:
        labels = (
            np.asarray(y.columns) if isinstance(y, pd.DataFrame) else np.arange(values.shape[1])
        )
        if len(set(labels)) < len(labels):
            raise InputError("y has two columns with one name; give each task its own")
        rows = [np.flatnonzero(~np.isnan(column)) for column in values.T]
        return Targets(labels, rows, [values[own, at] for at, own in enumerate(rows)])

    if values.size != n_samples:
        raise InputError("y has a column per task and `tasks` is given too; use one or the other")
    values = values.ravel()
    if len(blank := np.flatnonzero(np.isnan(values))):
        raise InputError(f"y holds NaN in row {blank[0]}; drop the rows without a target")
    if tasks is None:
        name = getattr(y, "name", None)
        return Targets(
            np.array([name if isinstance(name, str) else 0]), [np.arange(n_samples)], [values]
        )
    labels, rows = rows_by_task(tasks, n_samples)
    return Targets(labels, rows, [values[own] for own in rows])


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


def task_position(task: Any, known: np.ndarray) -> int:
    labels = known.tolist()
    if task not in labels:
        raise InputError(f"the model has no task {task!r}; {suggestion(task, labels)}")
    return labels.index(task)
