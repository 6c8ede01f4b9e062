"""The models that a lattice model is compared with, and the parameters that a user may set."""

from abc import abstractmethod
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from shapelab.baselines.boosters import (
    DEFAULT_LEAVES,
    DEFAULT_ROUNDS,
    MonotoneBooster,
    MonotoneRegressor,
)
from shapelab.baselines.pm_svm import PartiallyMonotoneSVM
from shapelab.baselines.scaling import Ranker, Standardiser
from shapelab.core.compiled import Floats
from shapelab.core.validation import Checked


class Predictor(Protocol):
    """A classifier's labels count from 0."""

    def fit(self, X: Floats, y: np.ndarray) -> Self: ...

    def predict(self, X: Floats) -> np.ndarray: ...


def fit_weighted(model: Any, X: Floats, y: np.ndarray, weights: Floats | None) -> Any:
    """Weights are scaled to a mean of 1, so that their unit does not act as a penalty."""
    if weights is None:
        return model.fit(X, y)
    step = f"{model.steps[-1][0]}__" if isinstance(model, Pipeline) else ""
    return model.fit(X, y, **{f"{step}sample_weight": weights / weights.mean()})


def _standardised_regression(svm: Any) -> Pipeline:
    return make_pipeline(
        Standardiser(), TransformedTargetRegressor(svm, transformer=StandardScaler())
    )


class ClassifierBaseline(Checked):
    general: ClassVar[bool] = True
    """Whether it also takes weights, several classes and numeric targets."""

    @abstractmethod
    def build(self, directions: list[int], seed: int) -> Predictor:
        """An unfitted model. A column's direction is 1 if the score must rise, -1 to fall, or 0."""

    def build_regressor(self, directions: list[int], seed: int) -> Predictor:
        """Its counterpart for a numeric target, if it is `general`."""
        raise NotImplementedError


class LinearSVM(ClassifierBaseline):
    C: PositiveFloat = 1.0
    max_iter: PositiveInt = 1_000_000

    def build(self, directions: list[int], seed: int) -> Predictor:
        # liblinear's time is near linear in the rows, where libsvm's is quadratic or worse.
        svm = LinearSVC(**dict(self), loss="hinge", tol=1e-3, random_state=seed)
        return make_pipeline(Standardiser(), svm)

    def build_regressor(self, directions: list[int], seed: int) -> Predictor:
        return _standardised_regression(LinearSVR(**dict(self), tol=1e-3, random_state=seed))


class GaussianSVM(ClassifierBaseline):
    C: PositiveFloat = 1.0
    gamma: PositiveFloat | None = None

    def build(self, directions: list[int], seed: int) -> Predictor:
        svm = SVC(C=self.C, gamma=self.gamma or "scale", random_state=seed)
        return make_pipeline(Standardiser(), svm)

    def build_regressor(self, directions: list[int], seed: int) -> Predictor:
        return _standardised_regression(SVR(C=self.C, gamma=self.gamma or "scale"))


class Tree(ClassifierBaseline):
    max_depth: PositiveInt | None = None
    min_samples_leaf: PositiveInt = 1

    def build(self, directions: list[int], seed: int) -> Predictor:
        return make_pipeline(Ranker(), DecisionTreeClassifier(**dict(self), random_state=seed))

    def build_regressor(self, directions: list[int], seed: int) -> Predictor:
        return make_pipeline(Ranker(), DecisionTreeRegressor(**dict(self), random_state=seed))


class AdaBoost(ClassifierBaseline):
    rounds: PositiveInt = 100
    max_depth: PositiveInt | None = None
    learning_rate: PositiveFloat = 1.0

    def build(self, directions: list[int], seed: int) -> Predictor:
        tree = DecisionTreeClassifier(max_depth=self.max_depth or 1)
        return self._boosted(AdaBoostClassifier, tree, seed)

    def build_regressor(self, directions: list[int], seed: int) -> Predictor:
        tree = DecisionTreeRegressor(max_depth=self.max_depth or 3)
        return self._boosted(AdaBoostRegressor, tree, seed)

    def _boosted(self, booster: type, tree: Any, seed: int) -> Predictor:
        return make_pipeline(
            Ranker(),
            booster(
                tree, n_estimators=self.rounds, learning_rate=self.learning_rate, random_state=seed
            ),
        )


class PMSVM(ClassifierBaseline):
    general = False

    C: PositiveFloat = 1.0
    gamma: PositiveFloat | None = None
    n_constraints: int = Field(default=200, ge=0)
    tol: PositiveFloat = 1e-3
    max_iter: PositiveInt = 2_000_000

    def build(self, directions: list[int], seed: int) -> PartiallyMonotoneSVM:
        return PartiallyMonotoneSVM(directions, seed=seed, **dict(self))


class MonotoneLightGBM(ClassifierBaseline):
    rounds: PositiveInt = DEFAULT_ROUNDS
    num_leaves: int = Field(default=DEFAULT_LEAVES, ge=2, le=2**17)
    learning_rate: PositiveFloat = 0.1

    def build(self, directions: list[int], seed: int) -> MonotoneBooster:
        return MonotoneBooster(directions, seed=seed, **dict(self))

    def build_regressor(self, directions: list[int], seed: int) -> MonotoneRegressor:
        return MonotoneRegressor(directions, seed=seed, **dict(self))


CLASSIFIERS: dict[str, type[ClassifierBaseline]] = {
    "linear_svm": LinearSVM,
    "gaussian_svm": GaussianSVM,
    "tree": Tree,
    "adaboost": AdaBoost,
    "pm_svm": PMSVM,
    "monotone_lightgbm": MonotoneLightGBM,
}
