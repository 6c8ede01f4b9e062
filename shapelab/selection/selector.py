"""The scikit-learn face of BoUTS."""

from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from shapelab.core.cells import row_weights
from shapelab.core.columns import (
    feature_labels,
    feature_matrix,
    match_columns,
    restore_feature_labels,
)
from shapelab.core.compiled import Floats, Mask
from shapelab.core.errors import InputError, listing
from shapelab.core.model_file import FilePath, StoredLabels, write_model
from shapelab.selection import summary
from shapelab.selection.by_task import Predict, predict_by_task, score_by_task
from shapelab.selection.fitted import Fit, TaskFit, fit_tasks
from shapelab.selection.levels import Levels, find_levels, prediction_matrix, with_level_numbers
from shapelab.selection.preparation import prepare_tasks
from shapelab.selection.rules import task_position
from shapelab.selection.settings import BoUTSSettings
from shapelab.selection.stored import StoredSelector, StoredTask
from shapelab.selection.targets import read_targets


class _TransformByTask:
    # On BoUTS itself, scikit-learn's `set_output` would wrap this method, and give one task's
    # columns the names of all the selected features.

    def transform(self: Any, X: Any, task: Any = None) -> Any:
        """Keep every selected column of X, or those of one `task`, in their training order."""
        check_is_fitted(self, "tasks_")
        view = self
        if task is not None:
            view = copy(self)
            view._fit = Fit([self._task(task)], [], {})
        return SelectorMixin.transform(view, match_columns(self, X))


class BoUTS(_TransformByTask, SelectorMixin, RegressorMixin, BaseEstimator):
    """Boosted selection of universal and task-specific features.

    First, multitask trees split on the feature whose smallest gain over the tasks is largest.
    Then each task boosts its own residuals. In both stages a new feature must earn a penalty once.

    Parameters
    ----------
    penalty : "auto", float or dict of either by task, default="auto"
        The price of a new universal feature. Gains are drops in the sum of squared residuals of
        the standardised target, so a task of n rows has a gain of n to give in all. "auto" is what
        unrelated features could gain on the current residuals.
    specific_penalty : the same, optional
        The price of a new task-specific feature. By default, `penalty`.
    max_universal_features, max_specific_features : int, optional
        The most universal features, and the most that each task adds to them.
    feature_costs : dict, optional
        What each named feature's price is multiplied by. The default is 1.
    forced_features, barred_features : list, or dict of lists by task, optional
        Features that are always selected, and never. Features go by name or position.
    categorical_features : list, optional
        Columns whose numbers stand for levels. Text and category columns need no mention.
    classification_tasks : list, optional
        Tasks whose numbers stand for classes. Text, category and boolean targets need no mention.
    consensus : int, default=0
        How many resamples choose the members of each set by their gains, or 0 to select once.
    look_ahead : bool, default=False
        Whether the second stage also looks for features that matter only in pairs.
    n_universal_rounds, n_specific_rounds : int, default=50
        The trees per task in each stage.
    max_depth : int, default=3
    learning_rate : float, default=0.1
    max_bins : int, default=255
        The search is exact for a feature with at most this many distinct values in a task.
    min_samples_leaf : int, default=1
        The fewest rows of each task in a leaf.
    n_jobs : int, default=1
        Threads. They do not change the result.
    random_state : int or None, default=0
        Seeds the shuffles of "auto" and the resamples of `consensus`. None is the same as 0.

    Attributes
    ----------
    tasks_ : array of shape (n_tasks,)
        The sorted task labels, or the columns of y. A lone unnamed task is 0.
    task_classes_ : dict
        The sorted classes of each classification task.
    universal_features_ : list
        Column names, or positions for an array, in order of entry. Features that every task
        picked in the second stage come last.
    specific_features_ : dict
        Each task's other features, in order of entry.
    partly_shared_features_ : dict
        Each feature that several tasks select but not all, with those tasks.
    near_substitutes_ : dict
        For each selected feature, those whose absolute rank correlation with it is at least 0.9 in
        every task that selects it, with the least of those correlations.
    limiting_task_ : label or None
        The task that holds the universal set back most. `task_report_` has the evidence.
    feature_report_ : DataFrame
        `task`, `feature`, `role`, `order` of entry from 1, and `gain_share` within the task.
    task_report_ : DataFrame
        `task`, how many features it alone `blocks` from being universal, the share of the
        universal splits at which it gained least (`weakest_share`), and whether it is `limiting`.
    unusable_features_ : dict
        For each task, its "constant" and "undefined" (wholly blank) features, with that reason.
        They cannot be universal, but stay candidates for the other tasks.
    """

    def __init__(
        self,
        *,
        penalty: float | str | dict[Any, float | str] = "auto",
        specific_penalty: float | str | dict[Any, float | str] | None = None,
        max_universal_features: int | None = None,
        max_specific_features: int | None = None,
        feature_costs: dict[Any, float] | None = None,
        forced_features: list[Any] | dict[Any, list[Any]] | None = None,
        barred_features: list[Any] | dict[Any, list[Any]] | None = None,
        categorical_features: list[Any] | None = None,
        classification_tasks: list[Any] | None = None,
        consensus: int = 0,
        look_ahead: bool = False,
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
        self.max_universal_features = max_universal_features
        self.max_specific_features = max_specific_features
        self.feature_costs = feature_costs
        self.forced_features = forced_features
        self.barred_features = barred_features
        self.categorical_features = categorical_features
        self.classification_tasks = classification_tasks
        self.consensus = consensus
        self.look_ahead = look_ahead
        self.n_universal_rounds = n_universal_rounds
        self.n_specific_rounds = n_specific_rounds
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.max_bins = max_bins
        self.min_samples_leaf = min_samples_leaf
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, tasks: Any = None, sample_weight: Any = None) -> Self:
        """Select features and fit the trees.

        Parameters
        ----------
        X : array or DataFrame of shape (n_samples, n_features)
            NaN and infinity count as blank, and each split learns a side for blanks.
        y : array of shape (n_samples,) or (n_samples, n_tasks)
            The target, or a column per task with NaN where it is unknown.
        tasks : array of shape (n_samples,), optional
            Each row's task, when the tasks' rows are stacked.
        sample_weight : array of shape (n_samples,), optional
            A row of weight 2 adds to a gain what two such rows would.
        """
        settings = self._settings()
        levels = find_levels(X, settings.categorical_features, sample_weight)
        X = feature_matrix(self, with_level_numbers(X, levels), reset=True)
        weights = row_weights(sample_weight, len(X))
        targets = read_targets(y, tasks, weights, settings.classification_tasks or [])
        prepared = prepare_tasks(X, targets, feature_labels(self), levels, settings)
        return self._record(targets.labels, levels, fit_tasks(prepared, targets.classes, settings))

    def predict(self, X: Any, tasks: Any = None) -> np.ndarray:
        """Predict on each target's own scale, or the likeliest class. Columns go by name.

        `tasks` is a label per row, or one label for all rows. Without it, a model of several
        tasks returns a column for each of `tasks_`.
        """
        X = self._matrix(X)
        return predict_by_task(self._predictor(X), self.tasks_, tasks, len(X))

    @available_if(lambda self: bool(getattr(self, "task_classes_", None)))
    def predict_proba(self, X: Any, task: Any = None) -> Floats:
        """A column for each of `task_classes_[task]`. A lone classification task needs no name."""
        X, known = self._matrix(X), list(self.task_classes_)
        if task is None and len(known) > 1:
            raise InputError(f"pass task=, one of {listing(known)}")
        chosen = self._task(known[0] if task is None else task)
        if chosen.classes is None:
            raise InputError(f"task {task!r} has no classes; use predict, or {listing(known)}")
        return chosen.ensemble.probabilities(X)

    def score(self, X: Any, y: Any, tasks: Any = None, sample_weight: Any = None) -> float:
        """The mean of the tasks' R2, or accuracy for classes. The arguments are as for `fit`."""
        X = self._matrix(X)
        weights = row_weights(sample_weight, len(X))
        return score_by_task(self._predictor(X), self.tasks_, self.task_classes_, y, tasks, weights)

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, which `load_model` reads back to identical predictions."""
        write_model(path, "bouts", self._stored())

    def _stored(self) -> StoredSelector:
        check_is_fitted(self, "tasks_")
        return StoredSelector(
            parameters=self._settings(),
            features=feature_labels(self),
            levels=self._levels,
            universal=self._fit.universal,
            substitutes=self._fit.substitutes,
            task_labels=StoredLabels.of(self.tasks_),
            tasks=[StoredTask.of(task) for task in self._fit.tasks],
        )

    @classmethod
    def _restore(cls, stored: StoredSelector) -> Self:
        model = cls(**dict(stored.parameters))
        restore_feature_labels(model, stored.features)
        return model._record(stored.task_labels.array(), stored.levels, stored.fit())

    def _record(self, labels: np.ndarray, levels: Levels, fit: Fit) -> Self:
        self.tasks_, self._levels, self._fit = labels, levels, fit
        found = summary.summarise(fit, labels.tolist(), feature_labels(self))
        self.task_classes_ = found.classes
        self.universal_features_, self.specific_features_ = found.universal, found.specific
        self.partly_shared_features_ = found.partly_shared
        self.near_substitutes_, self.unusable_features_ = found.substitutes, found.unusable
        self.feature_report_, self.task_report_ = found.feature_table, found.task_table
        self.limiting_task_ = found.limiting_task
        return self

    def _matrix(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "tasks_")
        return prediction_matrix(self, X, self._levels)

    def _predictor(self, X: np.ndarray) -> Predict:
        return lambda task, rows: self._task(task).predict(X[rows])

    def _task(self, label: Any) -> TaskFit:
        return self._fit.tasks[task_position(label, self.tasks_.tolist())]

    def _settings(self) -> BoUTSSettings:
        return BoUTSSettings.parse(self.get_params(), type(self).__name__)

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self, "tasks_")
        selected = [at for task in self._fit.tasks for at in task.entered]
        return np.isin(np.arange(self.n_features_in_), selected)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
