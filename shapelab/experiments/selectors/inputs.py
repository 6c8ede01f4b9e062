"""A data set as the selector and the baselines take it."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shapelab.config.models import BoUTSConfig
from shapelab.core.cells import row_weights
from shapelab.core.compiled import Floats, Ints
from shapelab.selection.levels import find_levels, with_level_numbers
from shapelab.selection.preparation import PreparedTasks, prepare_tasks
from shapelab.selection.rules import task_position
from shapelab.selection.targets import read_targets
from shapelab.tables.classes import Classes
from shapelab.tables.dataset import Dataset

# Rarer levels share a row of zeros, so that a column of ids cannot exhaust the memory.
_MOST_INDICATORS = 100


class Indicators(NamedTuple):
    """Features as numbers alone. Column `c` of the `matrix` comes from feature `sources[c]`."""

    matrix: Floats
    sources: Ints


def with_declared_classes(model: BoUTSConfig, data: Dataset) -> Dataset:
    """The data set once the model's `classification_tasks` have classes too."""
    names, y, classes = data.task_names, data.y.copy(), dict(data.task_classes)
    for given in model.classification_tasks or []:
        task = names[task_position(given, names, "classification_tasks: there is")]
        if task not in classes:
            labels, y[data.tasks == task] = np.unique(y[data.tasks == task], return_inverse=True)
            classes[task] = Classes(labels, None, len(labels))
    return replace(data, y=y, task_classes=classes)


def labelled_targets(data: Dataset) -> np.ndarray:
    """The targets, with the user's labels in place of the classes' codes."""
    if not data.task_classes:
        return data.y
    y = data.y.astype(object)
    for task, classes in data.task_classes.items():
        rows = data.tasks == task
        y[rows] = classes.labels[data.y[rows].astype(np.int64)]
    return y


def fit_selector(model: BoUTSConfig, data: Dataset) -> Any:
    selector = model.build().set_params(classification_tasks=_classifying(data) or None)
    return selector.fit(data.X, labelled_targets(data), data.tasks, data.weights)


def prepare_selector(model: BoUTSConfig, data: Dataset) -> PreparedTasks:
    """What `fit_selector` would start from. Tasks are in sorted order."""
    levels = find_levels(data.X, model.categorical_features, data.weights)
    weights = row_weights(data.weights, len(data.y))
    targets = read_targets(labelled_targets(data), data.tasks, weights, _classifying(data))
    X = with_level_numbers(data.X, levels).to_numpy(np.float64)
    return prepare_tasks(X, targets, list(data.X), levels, model)


def indicators(X: pd.DataFrame, training: pd.DataFrame) -> Indicators:
    """X with a column of 0 and 1 for each common level that a category has in `training`."""
    blocks = []
    for name, cells in X.items():
        if isinstance(cells.dtype, pd.CategoricalDtype):
            counts = np.bincount(training[name].cat.codes.to_numpy(np.int64) + 1)[1:]
            common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_INDICATORS])
            blocks.append(cells.cat.codes.to_numpy()[:, None] == common)
        else:
            blocks.append(cells.to_numpy()[:, None])
    sources = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    return Indicators(np.hstack([np.empty((len(X), 0)), *blocks]), sources)


def _classifying(data: Dataset) -> list[str]:
    return [task for task in data.task_names if task in data.task_classes]
