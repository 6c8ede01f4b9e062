"""The scikit-learn face of BoUTS."""

from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from shapelab.core.columns import (
    feature_labels,
    feature_matrix,
    match_columns,
    restore_feature_labels,
)
from shapelab.core.compiled import Floats, Mask
from shapelab.core.errors import InputError
from shapelab.core.model_file import FilePath, StoredLabels, write_model
from shapelab.selection.boosting import TaskFit, boost
from shapelab.selection.predictor import Ensemble
from shapelab.selection.preparation import prepare_tasks
from shapelab.selection.settings import BoUTSSettings
from shapelab.selection.stored import StoredSelector, StoredTask
from shapelab.selection.summary import feature_table, universal_positions, unusable_features
from shapelab.selection.targets import read_targets, rows_by_task, task_position


class _TransformByTask:
    # On BoUTS itself, scikit-learn's `set_output` would wrap this method, and give one task's
    # columns the names of all the selected features.

    def transform(self: Any, X: Any, task: Any = None) -> Any:
        """Keep every selected column of X, or those of one `task`, in their training order."""
        check_is_fitted(self, "tasks_")
        view = self
        if task is not None:
            view = copy(self)
            view._fits = [self._fits[task_position(task, self.tasks_)]]
        return SelectorMixin.transform(view, match_columns(self, X))


class BoUTS(_TransformByTask, SelectorMixin, RegressorMixin, BaseEstimator):
    """Boosted selection of universal and task-specific features, for regression tasks.

    First, multitask trees split on the feature whose smallest gain over the tasks is largest.
    Then each task boosts its own residuals. In both stages a new feature must earn a penalty once.

    Parameters
    ----------
    penalty : float, default=10.0
        The price of a new universal feature. Gains are drops in the sum of squared residuals of
        the standardised target, so a task of n rows has a gain of n to give in all.
    specific_penalty : float, optional
        The price of a new task-specific feature. By default, `penalty`.
    n_universal_rounds, n_specific_rounds : int, default=50
        The trees per task in each stage.
    max_depth : int, default=3
    learning_rate : float, default=0.1
    max_bins : int, default=255
        The search is exact for a feature with at most this many distinct values in a task.
    min_samples_leaf : int, default=1
        The fewest rows of each task in a leaf.
    n_jobs : int, default=1
        Threads for binning and for the second stage. They do not change the result.
    random_state : int or None, default=0
        Has no effect, as no step of this fit is random.

    Attributes
    ----------
    tasks_ : array of shape (n_tasks,)
        The sorted task labels, or the columns of y. A lone unnamed task is 0.
    universal_features_ : list
        Column names, or positions for an array, in order of entry. Features that every task
        picked in the second stage come last.
    specific_features_ : dict
        Each task's other features, in order of entry.
    feature_report_ : DataFrame
        `task`, `feature`, `role`, `order` of entry from 1, and `gain_share` within the task.
    unusable_features_ : dict
        For each task, its "constant" and "undefined" (wholly blank) features, with that reason.
        They cannot be universal, but stay candidates for the other tasks.
    """

    def __init__(
        self,
        *,
        penalty: float = 10.0,
        specific_penalty: float | None = None,
        n_universal_rounds: int = 50,
        n_specific_rounds: int = 50,
        max_depth: int = 3,
        learning_rate: float = 0.1,
        max_bins: int = 255,
        min_samples_leaf: int = 1,
        n_jobs: int | None = 1,
        random_state: int | None = 0,
    ) -> None:
        self.penalty = penalty
        self.specific_penalty = specific_penalty
        self.n_universal_rounds = n_universal_rounds
        self.n_specific_rounds = n_specific_rounds
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.max_bins = max_bins
        self.min_samples_leaf = min_samples_leaf
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, tasks: Any = None) -> Self:
        """Select features and fit the trees.

        Parameters
        ----------
        X : array or DataFrame of shape (n_samples, n_features)
            Numbers. NaN and infinity count as blank, and each split learns a side for blanks.
        y : array of shape (n_samples,) or (n_samples, n_tasks)
            The target, or a column per task with NaN where it is unknown.
        tasks : array of shape (n_samples,), optional
            Each row's task, when the tasks' rows are stacked.
        """
        settings = self._settings()
        X = feature_matrix(self, X, reset=True)
        targets = read_targets(y, tasks, len(X))
        for label, rows in zip(targets.labels.tolist(), targets.rows, strict=True):
            if len(rows) < 2:
                raise InputError(
                    f"task {label!r} has {len(rows)} sample(s) with a target, and needs at least "
                    "2; add rows or leave the task out"
                )
        prepared = prepare_tasks(X, targets.rows, targets.values, feature_labels(self), settings)
        return self._record(targets.labels, boost(prepared, settings))

    def predict(self, X: Any, tasks: Any = None) -> Floats:
        """Predict on each target's own scale. A data frame's columns are matched by name.

        `tasks` is a label per row, or one label for all rows. Without it, a model of several
        tasks returns a column for each of `tasks_`.
        """
        check_is_fitted(self, "tasks_")
        X = feature_matrix(self, X, reset=False)
        if tasks is None:
            columns = [fit.ensemble.predict(X) for fit in self._fits]
            return columns[0] if len(columns) == 1 else np.column_stack(columns)
        predictions = np.empty(len(X))
        labels, task_rows = rows_by_task(tasks, len(X))
        for label, rows in zip(labels.tolist(), task_rows, strict=True):
            predictions[rows] = self._ensemble(label).predict(X[rows])
        return predictions

    def score(self, X: Any, y: Any, tasks: Any = None) -> float:
        """The mean of the tasks' R2, with `y` and `tasks` as for `fit`."""
        check_is_fitted(self, "tasks_")
        X = feature_matrix(self, X, reset=False)
        targets = read_targets(y, tasks, len(X))
        labels = targets.labels
        if tasks is None and (len(self.tasks_) == 1 or not hasattr(y, "columns")):
            if len(labels) != len(self.tasks_):
                raise InputError(
                    f"the model has {len(self.tasks_)} task(s); give y a column for each, or "
                    "pass tasks="
                )
            labels = self.tasks_
        scores = [
            r2_score(values, self._ensemble(label).predict(X[rows]))
            for label, rows, values in zip(
                labels.tolist(), targets.rows, targets.values, strict=True
            )
            if len(rows)
        ]
        return float(np.mean(scores))

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, which `load_model` reads back to identical predictions."""
        check_is_fitted(self, "tasks_")
        stored = StoredSelector(
            parameters=self._settings(),
            features=feature_labels(self),
            task_labels=StoredLabels.of(self.tasks_),
            tasks=[StoredTask.of(fit) for fit in self._fits],
        )
        write_model(path, "bouts", stored)

    @classmethod
    def _restore(cls, stored: StoredSelector) -> Self:
        model = cls(**dict(stored.parameters))
        restore_feature_labels(model, stored.features)
        return model._record(stored.task_labels.array(), [task.fit() for task in stored.tasks])

    def _record(self, labels: np.ndarray, fits: list[TaskFit]) -> Self:
        features, universal = feature_labels(self), universal_positions(fits)
        by_task = dict(zip(labels.tolist(), fits, strict=True))
        self.tasks_, self._fits = labels, fits
        self.universal_features_ = [features[at] for at in universal]
        self.specific_features_ = {
            task: [features[at] for at in fit.entered if at not in universal]
            for task, fit in by_task.items()
        }
        self.unusable_features_ = {
            task: unusable_features(fit, features) for task, fit in by_task.items()
        }
        self.feature_report_ = feature_table(by_task, features)
        return self

    def _ensemble(self, task: Any) -> Ensemble:
        return self._fits[task_position(task, self.tasks_)].ensemble

    def _settings(self) -> BoUTSSettings:
        return BoUTSSettings.parse(self.get_params(), type(self).__name__)

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self, "tasks_")
        selected = [at for fit in self._fits for at in fit.entered]
        return np.isin(np.arange(self.n_features_in_), selected)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
