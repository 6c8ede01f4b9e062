"""The classifiers that Lattice-SVM is compared with, and the parameters that a user may set."""

from abc import abstractmethod
from typing import Protocol, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from sklearn.ensemble import AdaBoostClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from shapelab.baselines.boosters import DEFAULT_LEAVES, DEFAULT_ROUNDS, MonotoneBooster
from shapelab.baselines.pm_svm import PartiallyMonotoneSVM
from shapelab.baselines.scaling import Ranker, Standardiser
from shapelab.core.compiled import Floats
from shapelab.core.validation import Checked


class Classifier(Protocol):
    """Labels are 0 or 1."""

    def fit(self, X: Floats, y: np.ndarray) -> Self: ...

    def predict(self, X: Floats) -> np.ndarray: ...


class ClassifierBaseline(Checked):
    @abstractmethod
    def build(self, directions: list[int], seed: int) -> Classifier:
        """An unfitted model. A column's direction is 1 if the score must rise, -1 to fall, or 0."""


class LinearSVM(ClassifierBaseline):
    C: PositiveFloat = 1.0
    max_iter: PositiveInt = 1_000_000

    def build(self, directions: list[int], seed: int) -> Classifier:
        # liblinear's time is near linear in the rows, where libsvm's is quadratic or worse.
        svm = LinearSVC(C=self.C, loss="hinge", tol=1e-3, max_iter=self.max_iter, random_state=seed)
        return make_pipeline(Standardiser(), svm)


class GaussianSVM(ClassifierBaseline):
    C: PositiveFloat = 1.0
    gamma: PositiveFloat | None = None

    def build(self, directions: list[int], seed: int) -> Classifier:
        svm = SVC(C=self.C, gamma=self.gamma or "scale", random_state=seed)
        return make_pipeline(Standardiser(), svm)


class Tree(ClassifierBaseline):
    max_depth: PositiveInt | None = None
    min_samples_leaf: PositiveInt = 1

    def build(self, directions: list[int], seed: int) -> Classifier:
        return make_pipeline(Ranker(), DecisionTreeClassifier(**dict(self), random_state=seed))


class AdaBoost(ClassifierBaseline):
    rounds: PositiveInt = 100
    max_depth: PositiveInt = 1
    learning_rate: PositiveFloat = 1.0

    def build(self, directions: list[int], seed: int) -> Classifier:
        booster = AdaBoostClassifier(
            DecisionTreeClassifier(max_depth=self.max_depth),
            n_estimators=self.rounds,
            learning_rate=self.learning_rate,
            random_state=seed,
        )
        return make_pipeline(Ranker(), booster)


class PMSVM(ClassifierBaseline):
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


CLASSIFIERS: dict[str, type[ClassifierBaseline]] = {
    "linear_svm": LinearSVM,
    "gaussian_svm": GaussianSVM,
    "tree": Tree,
    "adaboost": AdaBoost,
    "pm_svm": PMSVM,
    "monotone_lightgbm": MonotoneLightGBM,
}
