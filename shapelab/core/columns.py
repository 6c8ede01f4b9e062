"""How estimators name the columns of X, and find them again at prediction."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from shapelab.core.errors import InputError, listing

Feature = str | int
"""A column's name, or its position when the columns have no names."""


def feature_labels(estimator: BaseEstimator) -> list[Feature]:
    """The columns that the estimator was fitted on."""
    names = getattr(estimator, "feature_names_in_", None)
    return list(range(estimator.n_features_in_)) if names is None else names.tolist()


def restore_feature_labels(estimator: BaseEstimator, features: list[Feature]) -> None:
    """Make a loaded estimator expect these columns."""
    estimator.n_features_in_ = len(features)
    if all(isinstance(feature, str) for feature in features):
        estimator.feature_names_in_ = np.array(features, dtype=object)


def match_columns(estimator: BaseEstimator, X: Any) -> Any:
    """Take a data frame's columns by name, in training order. Other input stays positional."""
    names = getattr(estimator, "feature_names_in_", None)
    if names is None or not isinstance(X, pd.DataFrame):
        return X
    if missing := [name for name in names if name not in X.columns]:
        raise InputError(
            f"X lacks columns that the model was fitted on: {listing(missing)}. "
            f"It has {listing(X.columns)}; add or rename columns"
        )
    return X[names]


def feature_matrix(estimator: BaseEstimator, X: Any, *, reset: bool) -> np.ndarray:
    """X as a float matrix, which may hold NaN. `reset` records its columns, as `fit` must."""
    if not reset:
        X = match_columns(estimator, X)
    if isinstance(X, pd.DataFrame):
        _refuse_unusable_columns(X)
    return validate_data(
        estimator, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False
    )


def _refuse_unusable_columns(frame: pd.DataFrame) -> None:
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise InputError(f"X has more than one column named {listing(repeated)}; rename them")
    for name, dtype in frame.dtypes.items():
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = frame[name].dropna().astype(object)
            text = cells[pd.to_numeric(cells, errors="coerce").isna()]
            if len(text):
                raise InputError(
                    f"column {name!r} holds {text.iloc[0]!r} at index {text.index[0]}, which is "
                    "not a number; correct it, code the column as numbers or leave it out"
                )
