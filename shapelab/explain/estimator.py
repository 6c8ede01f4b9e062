"""The meta-estimator that joins BoUTS and the lattice models."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone, is_classifier
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import _num_samples, check_is_fitted, validate_data

from shapelab.core.cells import row_weights
from shapelab.core.columns import Feature, feature_labels, restore_feature_labels
from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError, listing
from shapelab.core.model_file import FilePath, write_model
from shapelab.explain.narrowing import Lattice, narrowed, training_columns, without_infinity
from shapelab.explain.stored import StoredSelectThenShape, StoredTemplate, column_name
from shapelab.lattice.classifier import LatticeClassifier
from shapelab.lattice.regressor import LatticeRegressor
from shapelab.lattice.stored import StoredLattice, stored_parameters
from shapelab.selection.by_task import Predict, predict_by_task, score_by_task
from shapelab.selection.rules import task_position
from shapelab.selection.selector import BoUTS
from shapelab.selection.targets import cells_by_task


class SelectThenShape(RegressorMixin, BaseEstimator):
    """Select features for all tasks together, then fit each task a lattice model on its own.

    Parameters
    ----------
    selector : BoUTS, optional
        By default, `BoUTS()`.
    lattice : LatticeRegressor or LatticeClassifier, optional
        Every task's parameters; by default, `LatticeRegressor()`. They may name any column of X,
        and are ignored for those that a task does not select. A task with the other kind of target
        gets the other estimator, with its default loss. If this is a classifier and no task is
        known to have classes, they all have.
    task_shapes : dict, optional
        For some tasks, shapes that take the place of those in `lattice.shapes`.

    Attributes
    ----------
    selector_ : BoUTS
    tasks_ : array of shape (n_tasks,)
    models_ : dict
        Each task's fitted lattice model. It knows the columns of an array as "x0", "x1" and so on.
    """

    def __init__(
        self,
        selector: BoUTS | None = None,
        lattice: Lattice | None = None,
        *,
        task_shapes: dict[Any, dict[Any, str]] | None = None,
    ) -> None:
        self.selector = selector
        self.lattice = lattice
        self.task_shapes = task_shapes

    def fit(
        self, X: Any, y: Any, tasks: Any = None, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """`X`, `y`, `tasks` and `sample_weight` are as for `BoUTS.fit`.

        Rows of one of the `groups` stay together in the lattice models' inner splits.
        """
        template = self._template()
        if not isinstance(template.cv, int) and not hasattr(template.cv, "split"):
            raise InputError("lattice.cv: each task has its own rows; give a number or a splitter")
        weights = row_weights(sample_weight, _num_samples(X))
        labels, targets = cells_by_task(y, tasks, weights)
        selector = self._unfitted_selector(labels, targets).fit(X, y, tasks, sample_weight)
        table = _as_table(selector, X, feature_labels(selector))
        if groups is not None and len(groups) != len(table):
            raise InputError(
                f"X has {len(table)} rows but groups has {len(groups)}; give a group per row"
            )
        unfitted, models = self._lattices(selector), {}
        for task, target in zip(labels.tolist(), targets, strict=True):
            rows = target.index.to_numpy()
            try:
                models[task] = unfitted[task].fit(
                    training_columns(table.iloc[rows], selected_features(selector, task)),
                    target.to_numpy(),
                    weights[rows],
                    None if groups is None else np.asarray(groups)[rows],
                )
            except InputError as error:
                raise InputError(f"task {task!r}: {error}") from None
        return self._record(selector, models)

    def predict(self, X: Any, tasks: Any = None) -> np.ndarray:
        """Predict numbers or classes. A data frame needs only the selected columns, by name.

        `tasks` is a label per row, or one label for all rows. Without it, a model of several
        tasks returns a column for each of `tasks_`.
        """
        table = self._table(X)
        return predict_by_task(self._predictor(table), self.tasks_, tasks, len(table))

    @available_if(lambda self: any(map(is_classifier, getattr(self, "models_", {}).values())))
    def predict_proba(self, X: Any, task: Any = None) -> Floats:
        """A column for each of `models_[task].classes_`. A lone task of classes needs no name."""
        known = [name for name, model in self.models_.items() if hasattr(model, "predict_proba")]
        if task not in known and (task is not None or len(known) != 1):
            raise InputError(f"pass task=, one of those with probabilities: {listing(known)}")
        return self.models_[known[0] if task is None else task].predict_proba(self._table(X))

    def score(self, X: Any, y: Any, tasks: Any = None, sample_weight: Any = None) -> float:
        """The mean of the tasks' R2, or accuracy for classes. The arguments are as for `fit`."""
        table = self._table(X)
        weights, classes = row_weights(sample_weight, len(table)), self.selector_.task_classes_
        return score_by_task(self._predictor(table), self.tasks_, classes, y, tasks, weights)

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, which `load_model` reads back to identical predictions."""
        check_is_fitted(self, "models_")
        template = self._template()
        stored = StoredSelectThenShape(
            selector=self.selector_._stored(),
            lattice=StoredTemplate(
                classifies=is_classifier(template),
                parameters=stored_parameters(template._settings()),
            ),
            task_shapes=[(t, list(own.items())) for t, own in (self.task_shapes or {}).items()],
            models=[model._stored() for model in self.models_.values()],
        )
        write_model(path, "select_then_shape", stored)

    @classmethod
    def _restore(cls, stored: StoredSelectThenShape) -> Self:
        selector = BoUTS._restore(stored.selector)
        kind = LatticeClassifier if stored.lattice.classifies else LatticeRegressor
        shapes = {task: dict(own) for task, own in stored.task_shapes}
        models = dict(
            zip(selector.tasks_.tolist(), map(restore_lattice, stored.models), strict=True)
        )
        model = cls(
            clone(selector), kind(**dict(stored.lattice.settings())), task_shapes=shapes or None
        )
        return model._record(selector, models)

    def _template(self) -> Lattice:
        if not isinstance(self.lattice, LatticeClassifier | LatticeRegressor | None):
            raise InputError(
                f"lattice={self.lattice!r}: give a LatticeRegressor or LatticeClassifier"
            )
        return LatticeRegressor() if self.lattice is None else self.lattice

    def _unfitted_selector(self, labels: np.ndarray, targets: list[pd.Series]) -> BoUTS:
        """It is told which numbers the lattice takes as levels, or as classes."""
        if not isinstance(self.selector, BoUTS | None):
            raise InputError(f"selector={self.selector!r}: give a BoUTS")
        selector = BoUTS() if self.selector is None else clone(self.selector)
        numeric = all(target.dtype.kind in "iuf" for target in targets)
        if numeric and is_classifier(self._template()) and not selector.classification_tasks:
            selector.set_params(classification_tasks=labels.tolist())
        levels = [*(selector.categorical_features or []), *(self._template().categories or {})]
        return selector.set_params(categorical_features=list(dict.fromkeys(levels)) or None)

    def _lattices(self, selector: BoUTS) -> dict[Any, Lattice]:
        """An unfitted model for each task of a fitted selector."""
        tasks, features = selector.tasks_.tolist(), feature_labels(selector)
        shapes = {
            task_position(task, tasks, "task_shapes: there is"): own
            for task, own in (self.task_shapes or {}).items()
        }
        levels = [features[at] for at in selector._levels]
        return {
            task: narrowed(
                self._template(),
                shapes.get(at, {}),
                features,
                selected_features(selector, task),
                levels,
                task in selector.task_classes_,
            )
            for at, task in enumerate(tasks)
        }

    def _record(self, selector: BoUTS, models: dict[Any, Lattice]) -> Self:
        self.selector_, self.tasks_ = selector, selector.tasks_
        self.models_ = {task: models[task] for task in selector.tasks_.tolist()}
        self.__dict__.pop("feature_names_in_", None)
        restore_feature_labels(self, feature_labels(selector))
        return self

    def _table(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self, "models_")
        table = _as_table(self, X, feature_labels(self))
        used = {name for model in self.models_.values() for name in model.feature_names_in_}
        return without_infinity(table.loc[:, table.columns.isin(used)])

    def _predictor(self, table: pd.DataFrame) -> Predict:
        return lambda task, rows: self.models_[task].predict(table.iloc[rows])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags


def selected_features(selector: BoUTS, task: Any) -> list[Feature]:
    return [*selector.universal_features_, *selector.specific_features_[task]]


def restore_lattice(stored: StoredLattice) -> Lattice:
    return (LatticeRegressor if stored.classes is None else LatticeClassifier)._restore(stored)


def _as_table(fitted: BaseEstimator, X: Any, features: list[Feature]) -> pd.DataFrame:
    """X with the names that the lattice models know its columns by."""
    if isinstance(X, pd.DataFrame) and isinstance(features[0], str):
        return X
    cells = np.array(X, dtype=object) if isinstance(X, list) else X
    cells = validate_data(fitted, cells, reset=False, dtype=None, ensure_all_finite=False)
    return pd.DataFrame(cells, columns=list(map(column_name, features))).infer_objects()
