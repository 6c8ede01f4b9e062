"""LightGBM, set up to repeat itself and to learn from small tasks.

Everything here takes arrays, because LightGBM rejects some characters in feature names.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from lightgbm import Booster, Dataset, record_evaluation, train

from shapelab.baselines.scaling import with_blanks
from shapelab.core.compiled import Floats, Ints

Predict = Callable[[Floats], Floats]

DEFAULT_ROUNDS = 100
DEFAULT_LEAVES = 31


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
    validation: tuple[Floats, Floats] | None = None,
    **chosen: int,
) -> tuple[Booster, list[float]]:
    """The model, and the mean squared error on the validation rows, if any, after each round."""
    parameters = _parameters(len(y), seed, objective="regression", **chosen)
    training = Dataset(with_blanks(X), y)
    if validation is None:
        return train(parameters, training, rounds), []
    held_out = training.create_valid(with_blanks(validation[0]), validation[1])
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
class MonotoneBooster:
    """A LightGBM classifier whose score follows each column's direction everywhere."""

    directions: list[int]
    rounds: int
    num_leaves: int
    learning_rate: float
    seed: int

    def fit(self, X: Floats, y: np.ndarray) -> Self:
        """Fit labels that are 0 or 1."""
        parameters = _parameters(
            len(y),
            self.seed,
            objective="binary",
            monotone_constraints=self.directions,
            num_leaves=self.num_leaves,
            learning_rate=self.learning_rate,
        )
        self.booster_ = train(parameters, Dataset(with_blanks(X), y), self.rounds)
        return self

    def probability(self, X: Floats) -> Floats:
        """The probability of label 1."""
        return predictor(self.booster_)(X)

    def predict(self, X: Floats) -> Ints:
        return (self.probability(X) > 0.5).astype(np.int64)
