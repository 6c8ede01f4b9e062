"""Lattice-SVM and its logistic sibling, for two classes or more."""

import warnings
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy.special import expit, log_expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from shapelab.core.compiled import Floats, Mask
from shapelab.core.errors import InputError
from shapelab.lattice.choices.cross_fitting import inner_splits
from shapelab.lattice.estimator import LatticeEstimator
from shapelab.lattice.goals import ClassGoal
from shapelab.lattice.labels import class_codes, class_factors
from shapelab.lattice.rows import Columns, Rows
from shapelab.lattice.settings import ClassifierSettings
from shapelab.lattice.shapes import AUTO
from shapelab.lattice.terms import Status
from shapelab.lattice.training import Training


@dataclass(kw_only=True, eq=False, repr=False)
class LatticeClassifier(ClassifierMixin, LatticeEstimator):
    """A classifier whose score keeps its declared shapes for every input.

    With two classes, shapes describe the score of `positive_class_`. With ordered ones, they
    describe the one score behind every P(y >= k).

    Parameters
    ----------
    loss : {"logistic", "hinge"}, default="logistic"
        The hinge gives the paper's Lattice-SVM.
    calibrate : bool, default=False
        Folds a rising map to log odds into the score, which gives the hinge probabilities.
    class_weight : "balanced" or dict, optional
        Multiplies each row's weight by its class's.
    multi_class : {"ovr", "ovo", "ordinal"}, default="ovr"
        For three classes or more: a score for each against the rest, one for each pair, or one
        shared score for ordered classes.
    class_order : list, optional
        The ordered classes from low to high. By default, their sorted order.
    solver : {"newton", "pegasos"}, default="newton"
        The exact solver, or the paper's subgradient method, which needs the hinge.
    batch_size : int, optional
        Rows per Pegasos step. By default, all.
    projection : {"exact", "stepwise"}, default="exact"
        How Pegasos restores the shapes after a step. "stepwise" is the paper's Algorithms 2 and
        3, followed by one exact projection at the end.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels. Of two, a positive score means the second.
    thresholds_ : array of shape (n_classes - 1,)
        A score above `thresholds_[k]` means a class after `classes_[k]`.
    estimators_ : list
        With "ovr" or "ovo", the two-class model behind each score. They hold the terms.

    See Also
    --------
    shapelab.lattice.estimator.LatticeEstimator : The other parameters and attributes.
    """

    _settings_class = ClassifierSettings

    loss: str = "logistic"
    calibrate: bool = False
    class_weight: str | dict[Any, float] | None = None
    multi_class: str = "ovr"
    class_order: Sequence[Any] | None = None
    solver: str = "newton"
    batch_size: int | None = None
    projection: str = "exact"

    @property
    def positive_class_(self) -> Any:
        """The class that a higher score, and so "increasing", points to."""
        return self.classes_[len(self.thresholds_)]

    @property
    def thresholds_(self) -> Floats:
        return self._score.thresholds

    @property
    def estimators_(self) -> list[Self]:
        check_is_fitted(self, "_fitted")
        if len(self._fitted) == 1:
            raise AttributeError("this model has one score, and holds its terms itself")
        models = [copy(self).set_params(class_weight=None) for _ in self._fitted]
        pairs = list(combinations(range(len(self.classes_)), 2))
        for at, model in enumerate(models):
            ovo = self.multi_class == "ovo"
            model.classes_ = self.classes_[list(pairs[at])] if ovo else np.array([False, True])
            model._record([self._fitted[at]])
        return models

    def decision_function(self, X: Any) -> Floats:
        """The score or, for unordered classes, a column per class, of which the largest wins."""
        return self._decide(self._columns(X))

    def predict(self, X: Any) -> np.ndarray:
        """The labels, of the type given to `fit`. For ordered classes, the median one."""
        codes = self._codes(self._columns(X))
        return self.classes_[codes]

    def _gives_probabilities(self) -> bool:
        if self.loss != "logistic" and not self.calibrate:
            raise AttributeError("the hinge gives no probabilities; set calibrate=True")
        if self.multi_class == "ovo" and len(getattr(self, "classes_", "...")) > 2:
            raise AttributeError("votes give no probabilities; use multi_class='ovr'")
        return True

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`."""
        scores = self.decision_function(X)
        if scores.ndim == 2:
            return softmax(log_expit(scores), axis=1)
        margins = scores[:, None] - self.thresholds_
        between = -np.diff(expit(margins), axis=1)
        return np.column_stack([expit(-margins[:, 0]), between, expit(margins[:, -1])])

    def _decide(self, columns: Columns) -> Floats:
        scores = [score(columns) for score in self._fitted]
        if len(scores) == 1:
            return scores[0]
        if self.multi_class == "ovr":
            return np.column_stack(scores)
        votes, margins = np.zeros((2, len(scores[0]), len(self.classes_)))
        for (low, high), score in zip(combinations(range(votes.shape[1]), 2), scores, strict=True):
            votes[:, [low, high]] += np.column_stack([score <= 0, score > 0])
            margins[:, [low, high]] += np.column_stack([-score, score])
        return votes + margins / (3 * (np.abs(margins) + 1))  # The margins only break ties.

    def _codes(self, columns: Columns) -> np.ndarray:
        scores = self._decide(columns)
        return scores.argmax(axis=1) if scores.ndim == 2 else self.thresholds_.searchsorted(scores)

    def _trainings(
        self, rows: Rows, groups: Any, kept: Mask, settings: ClassifierSettings
    ) -> Iterator[Training]:
        self.classes_, codes = class_codes(rows.targets, settings.class_order)
        rows = replace(rows, targets=codes)
        if settings.class_weight is not None:
            factors = class_factors(settings.class_weight, self.classes_, codes, rows.weights)
            rows = replace(rows, weights=rows.weights * factors[codes])
        if settings.alpha == AUTO or settings.calibrate:
            rows = replace(rows, splits=inner_splits(settings, codes, groups, kept, stratify=True))

        n_classes, loss = len(self.classes_), settings.loss
        if n_classes == 2 or settings.multi_class == "ordinal":
            _refuse_guessed_order(self.classes_, settings)
            yield Training(rows, ClassGoal.of(codes, loss), settings)
            return
        settings.check_unordered()
        if settings.multi_class == "ovr":
            for code in range(n_classes):
                yield Training(rows, ClassGoal.of(1 * (codes == code), loss), settings)
        else:
            for low, high in combinations(range(n_classes), 2):
                own = rows.take((codes == low) | (codes == high))
                yield Training(own, ClassGoal.of(1 * (own.targets == high), loss), settings)

    def _warn_of_doubtful_fit(self, columns: Columns) -> None:
        super()._warn_of_doubtful_fit(columns)
        hinge = self.loss == "hinge" and self.status_ == Status.OPTIMAL
        if hinge and self._seems_constant(columns):
            warnings.warn(
                "the hinge fit predicts one class for every training row, as it often does when a "
                "class is rare; try class_weight='balanced', loss='logistic' or a smaller alpha, "
                "and check the shapes' directions",
                UserWarning,
                stacklevel=4,
            )

    def _seems_constant(self, columns: Columns) -> bool:
        # Once calibrated, a useful score may well put a rare class below one half in every row.
        calibrated_and_balanced = self.calibrate and self.class_weight == "balanced"
        first_rows = {name: column[:200] for name, column in columns.items()}
        varies = np.ptp(self._codes(first_rows)) or np.ptp(self._codes(columns))
        return not calibrated_and_balanced and not varies


def _refuse_guessed_order(classes: np.ndarray, settings: ClassifierSettings) -> None:
    worded = any(isinstance(label, str) for label in classes.tolist())
    if len(classes) > 2 and worded and settings.class_order is None:
        raise InputError(
            "multi_class 'ordinal' cannot tell the order of text labels; list them from low to "
            f"high, as in class_order={classes.tolist()}"
        )
