"""LightGBM, set up to repeat itself and to learn from small tasks.

Everything here takes arrays, because LightGBM rejects some characters in feature names.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from lightgbm import Booster, Dataset, record_evaluation, train

from shapelab.baselines.scaling import with_blanks
from shapelab.core.compiled import Floats, Ints

Predict = Callable[[Floats], Floats]

DEFAULT_ROUNDS = 100
DEFAULT_LEAVES = 31


class Validation(NamedTuple):
    X: Floats
    y: Floats
    weights: Floats | None = None


def default_leaf_size(n_rows: int) -> int:
    """LightGBM's 20, or less on a small task: 20 allows no split at all on 40 rows or fewer."""
    return int(np.clip(n_rows // 10, 1, 20))


def _parameters(n_rows: int, seed: int, **chosen: Any) -> dict[str, Any]:
    return {
        "min_data_in_leaf": default_leaf_size(n_rows),
        "min_data_in_bin": 3 if n_rows >= 200 else 1,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "seed": seed,
        "verbosity": -1,
    } | chosen


def train_regressor(
    X: Floats,
    y: Floats,
    seed: int,
    rounds: int = DEFAULT_ROUNDS,
    validation: Validation | None = None,
    weights: Floats | None = None,
    **chosen: int,
) -> tuple[Booster, list[float]]:
    """The model, and the mean squared error on the validation rows, if any, after each round."""
    parameters = _parameters(len(y), seed, objective="regression", **chosen)
    training = Dataset(with_blanks(X), y, weight=weights)
    if validation is None:
        return train(parameters, training, rounds), []
    held_out = training.create_valid(with_blanks(validation.X), validation.y, validation.weights)
    history: dict[str, Any] = {}
    booster = train(
        parameters, training, rounds, [held_out], ["held"], callbacks=[record_evaluation(history)]
    )
    return booster, history["held"]["l2"]


def predictor(booster: Booster, rounds: int | None = None) -> Predict:
    """The prediction function of the first `rounds` trees, or of them all."""
    return lambda rows: np.asarray(
        booster.predict(with_blanks(rows), num_iteration=rounds, num_threads=1)
    )


@dataclass(eq=False)
class _Monotone:
    """LightGBM whose score follows each column's direction everywhere."""

    directions: list[int]
    rounds: int
    num_leaves: int
    learning_rate: float
    seed: int

    def _train(self, X: Floats, y: np.ndarray, weights: Floats | None, **objective: Any) -> Booster:
        parameters = _parameters(
            len(y),
            self.seed,
            monotone_constraints=self.directions,
            num_leaves=self.num_leaves,
            learning_rate=self.learning_rate,
            **objective,
        )
        return train(parameters, Dataset(with_blanks(X), y, weight=weights), self.rounds)


class MonotoneRegressor(_Monotone):
    def fit(self, X: Floats, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        self.booster_ = self._train(X, y, sample_weight, objective="regression")
        return self

    def predict(self, X: Floats) -> Floats:
        return predictor(self.booster_)(X)


class MonotoneBooster(_Monotone):
    """Directions need ordered classes. They then hold for each P(y >= k), which has a booster."""

    def fit(self, X: Floats, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        """Fit labels that count from 0."""
        n_classes = int(y.max()) + 1
        if n_classes > 2 and not any(self.directions):
            softmax = self._train(X, y, sample_weight, objective="multiclass", num_class=n_classes)
            self.boosters_ = [softmax]
        else:
            self.boosters_ = [
                self._train(X, y >= level, sample_weight, objective="binary")
                for level in range(1, n_classes)
            ]
        return self

    def predict_proba(self, X: Floats) -> Floats:
        outputs = [predictor(booster)(X) for booster in self.boosters_]
        if outputs[0].ndim == 2:
            return outputs[0]
        at_least = np.minimum.accumulate(np.column_stack(outputs), axis=1)
        return -np.diff(at_least, axis=1, prepend=1.0, append=0.0)

    def predict(self, X: Floats) -> Ints:
        return self.predict_proba(X).argmax(axis=1)
