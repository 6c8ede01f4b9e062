"""Predict and score any model of several tasks, whichever way the tasks are given."""

from collections.abc import Callable, Container
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from shapelab.core.compiled import Floats, Ints
from shapelab.core.errors import InputError
from shapelab.selection.rules import task_position
from shapelab.selection.targets import cells_by_task, rows_by_task, target_numbers

Predict = Callable[[Any, Ints | slice], np.ndarray]
"""From one of the model's task labels and some rows, to their predictions."""


def predict_by_task(predict: Predict, known: np.ndarray, tasks: Any, n_samples: int) -> np.ndarray:
    """A prediction per row or, without `tasks`, a column for each of several `known` tasks."""
    if tasks is None:
        columns = _one_type([predict(task, slice(None)) for task in known.tolist()])
        return columns[0] if len(columns) == 1 else np.column_stack(columns)
    labels, task_rows = rows_by_task(tasks, n_samples)
    parts = _one_type(list(map(predict, _own_labels(labels, known), task_rows)))
    return np.concatenate(parts)[np.argsort(np.concatenate(task_rows))]


def score_by_task(
    predict: Predict, known: np.ndarray, classes: Container, y: Any, tasks: Any, weights: Floats
) -> float:
    """The mean of the tasks' R2, or accuracy for the tasks in `classes`."""
    labels, cells = cells_by_task(y, tasks, weights)
    if tasks is None and (len(known) == 1 or not isinstance(y, pd.DataFrame)):
        if len(labels) != len(known):
            raise InputError(
                f"the model has {len(known)} task(s); give y a column for each, or pass tasks="
            )
        labels = known
    scores = []
    for task, own in zip(_own_labels(labels, known), cells, strict=True):
        rows = own.index.to_numpy()
        if len(rows) and task in classes:
            hits = np.asarray(own, dtype=object) == predict(task, rows)
            scores.append(np.average(hits, weights=weights[rows]))
        elif len(rows):
            truth, predicted = target_numbers(own), predict(task, rows)
            scores.append(r2_score(truth, predicted, sample_weight=weights[rows]))
    return float(np.mean(scores))


def _own_labels(given: np.ndarray, known: np.ndarray) -> list[Any]:
    labels = known.tolist()
    return [labels[task_position(task, labels)] for task in given.tolist()]


def _one_type(parts: list[np.ndarray]) -> list[np.ndarray]:
    """numpy would join numbers and labels as text, or truth values as numbers."""
    kinds = {"f" if part.dtype.kind in "iu" else part.dtype.kind for part in parts}
    return parts if len(kinds) == 1 else [part.astype(object) for part in parts]
