"""The regressor that measures how much a set of features can predict."""

from collections.abc import Callable

import numpy as np
from lightgbm import Dataset, train

from shapelab.core.compiled import Floats


def fit_lightgbm(X: Floats, y: Floats, seed: int) -> Callable[[Floats], Floats]:
    """Fit LightGBM with its defaults, and return its prediction function.

    It takes arrays because LightGBM rejects some characters in feature names. With no feature that
    varies, it predicts the mean.
    """
    if not (X[:1] != X).any():
        return lambda rows: np.full(len(rows), y.mean())
    parameters = {
        "objective": "regression",
        # The defaults, 20 and 3, allow no split at all on 40 rows or fewer.
        "min_data_in_leaf": int(np.clip(len(y) // 10, 1, 20)),
        "min_data_in_bin": 3 if len(y) >= 200 else 1,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "seed": seed,
        "verbosity": -1,
    }
    # LightGBM holds targets in single precision, which would lose a small spread on a large mean.
    mean, scale = y.mean(), y.std() or 1.0
    booster = train(parameters, Dataset(X, (y - mean) / scale))
    return lambda rows: mean + scale * np.asarray(booster.predict(rows, num_threads=1))
