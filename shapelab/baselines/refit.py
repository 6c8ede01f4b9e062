"""The regressors that measure how much a set of features can predict.

Each takes `(X, y, seed)` and perhaps row weights, and returns its prediction function. With no
feature that varies, it predicts the mean.
"""

import math
import warnings
from collections.abc import Callable
from functools import wraps

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline

from shapelab.baselines.boosters import (
    DEFAULT_LEAVES,
    DEFAULT_ROUNDS,
    Predict,
    Validation,
    default_leaf_size,
    predictor,
    train_regressor,
)
from shapelab.baselines.classifiers import fit_weighted
from shapelab.baselines.gaussian import (
    check_kernel_rows,
    default_gamma,
    gaussian_kernel,
    kernel_sum,
)
from shapelab.baselines.scaling import Ranker, Standardiser, varying
from shapelab.core.compiled import Floats
from shapelab.core.threads import one_thread

Refit = Callable[..., Predict]

_MAX_TUNED_ROUNDS = 300
_MAX_SPLIT_CANDIDATES = 50
_BATCH_SIZE = 200
_LEAST_NETWORK_STEPS = 2000


def _units(y: Floats, weights: Floats | None) -> tuple[float, float]:
    """The target's mean and scale.

    Default penalties and step sizes assume a standardised target, and LightGBM's single precision
    would lose a small spread on a large mean.
    """
    return float(np.average(y, weights=weights)), float(y.std()) or 1.0


def _relative(weights: Floats | None) -> Floats | None:
    """With a mean of 1, the weights' unit does not act as a penalty."""
    return None if weights is None else weights / weights.mean()


def _learnable(X: Floats) -> bool:
    """Whether any column tells two rows apart, by value or by being blank in only one."""
    known = np.isfinite(X)
    return bool(varying(X).any() or (known != known[:1]).any())


def _in_units(predict: Predict, mean: float, scale: float) -> Predict:
    def predict_in_units(rows: Floats) -> Floats:
        if not len(rows):
            return np.empty(0)
        with one_thread():
            return mean + scale * predict(rows)

    return predict_in_units


def _refit(fit: Refit) -> Refit:
    """Run `fit` on one thread and a standardised target, if there is anything to learn from."""

    @wraps(fit)
    def guarded(X: Floats, y: Floats, seed: int, weights: Floats | None = None) -> Predict:
        X, (mean, scale) = np.asarray(X, dtype=np.float64), _units(y, weights)
        if not _learnable(X):
            return lambda rows: np.full(len(rows), mean)
        with one_thread():
            return _in_units(fit(X, (y - mean) / scale, seed, _relative(weights)), mean, scale)

    return guarded


@_refit
def fit_lightgbm(X: Floats, y: Floats, seed: int, weights: Floats | None) -> Predict:
    """LightGBM with its defaults, but with smaller leaves on a small task."""
    return predictor(train_regressor(X, y, seed, weights=weights)[0])


@_refit
def fit_ridge(X: Floats, y: Floats, seed: int, weights: Floats | None) -> Predict:
    return fit_weighted(make_pipeline(Standardiser(), Ridge()), X, y, weights).predict


@_refit
def fit_kernel_ridge(X: Floats, y: Floats, seed: int, weights: Floats | None) -> Predict:
    """A Gaussian kernel and a penalty of 1, solved in place to hold one kernel matrix only."""
    check_kernel_rows(len(X), "kernel_ridge", "use fewer rows or another refit")
    scaler = Standardiser().fit(X)
    centres, gamma = scaler.transform(X), default_gamma(X)
    system = gaussian_kernel(centres, centres, gamma)
    system[np.diag_indices(len(X))] += 1.0 if weights is None else 1 / weights
    # The transpose is the same matrix, in the memory order that LAPACK can overwrite.
    factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
    duals = cho_solve(factor, y, check_finite=False)
    return lambda rows: kernel_sum(scaler.transform(rows), centres, duals, gamma)


@_refit
def fit_nearest_neighbours(X: Floats, y: Floats, seed: int, weights: Floats | None) -> Predict:
    """Five neighbours, or fewer on a task so small that five would be much of it. No weights."""
    model = KNeighborsRegressor(n_neighbors=int(np.clip(len(y) // 4, 1, 5)))
    return make_pipeline(Standardiser(), model).fit(X, y).predict


@_refit
def fit_random_forest(X: Floats, y: Floats, seed: int, weights: Floats | None) -> Predict:
    """The default forest, with a cap on each split's candidates to keep wide tables quick."""
    candidates = min(X.shape[1], _MAX_SPLIT_CANDIDATES)
    model = RandomForestRegressor(max_features=candidates, random_state=seed)
    return fit_weighted(make_pipeline(Ranker(), model), X, y, weights).predict


@_refit
def fit_neural_network(X: Floats, y: Floats, seed: int, weights: Floats | None) -> Predict:
    """The default network. A small task gets more epochs, as each of its epochs has few steps."""
    epochs = max(200, _LEAST_NETWORK_STEPS // math.ceil(len(y) / _BATCH_SIZE))
    model = MLPRegressor(batch_size=min(_BATCH_SIZE, len(y)), max_iter=epochs, random_state=seed)
    with warnings.catch_warnings():
        # The epochs are a budget that limits overfitting, so using them all is no failure.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return fit_weighted(make_pipeline(Standardiser(), model), X, y, weights).predict


REFITS: dict[str, Refit] = {
    "lightgbm": fit_lightgbm,
    "ridge": fit_ridge,
    "kernel_ridge": fit_kernel_ridge,
    "nearest_neighbours": fit_nearest_neighbours,
    "random_forest": fit_random_forest,
    "neural_network": fit_neural_network,
}


def tune_lightgbm(
    X: Floats, y: Floats, validation: Validation, seed: int, weights: Floats | None = None
) -> tuple[Predict, dict[str, int]]:
    """The training rows' model with the least squared error on the validation rows.

    Each tree size is trained once, and its validation curve gives the number of rounds. The grid
    holds the model of `fit_lightgbm`, which is also the answer when there is nothing to choose by.
    """
    X, leaf = np.asarray(X, dtype=np.float64), default_leaf_size(len(y))
    grid = [
        {"num_leaves": num_leaves, "min_data_in_leaf": size}
        for num_leaves, size in [(DEFAULT_LEAVES, leaf), (7, leaf), (15, max(leaf // 4, 1))]
    ]
    if not (_learnable(X) and len(validation.y)):
        return fit_lightgbm(X, y, seed, weights), grid[0] | {"rounds": DEFAULT_ROUNDS}
    mean, scale = _units(y, weights)
    target, validation = (y - mean) / scale, validation._replace(y=(validation.y - mean) / scale)
    runs = [
        train_regressor(X, target, seed, _MAX_TUNED_ROUNDS, validation, _relative(weights), **own)
        for own in grid
    ]
    best = int(np.argmin([min(curve) for _, curve in runs]))
    booster, curve = runs[best]
    rounds = int(np.argmin(curve)) + 1
    return _in_units(predictor(booster, rounds), mean, scale), grid[best] | {"rounds": rounds}
