"""How estimators name the columns of X, and find them again at prediction."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from shapelab.core.compiled import Floats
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
        refuse_repeated_columns(X)
        for name, dtype in X.dtypes.items():
            if not pd.api.types.is_numeric_dtype(dtype):
                column_numbers(X[name], name, "correct it, or leave the column out")
    return validate_data(
        estimator, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False
    )


def refuse_repeated_columns(frame: pd.DataFrame) -> None:
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise InputError(f"X has more than one column named {listing(repeated)}; rename them")


def column_numbers(cells: pd.Series, name: Feature, way_out: str) -> Floats:
    """A column as floats, with NaN for a blank. `way_out` ends the error for a stray word."""
    if cells.dtype.kind in "Mmc":
        raise InputError(
            f"column {name!r} has the type {cells.dtype}; turn it into real numbers, such as days"
        )
    if not pd.api.types.is_numeric_dtype(cells):
        given, cells = cells, pd.to_numeric(cells.astype(object), errors="coerce")
        if len(text := given[cells.isna().to_numpy() & given.notna().to_numpy()]):
            raise InputError(
                f"column {name!r} holds {text.iloc[0]!r} at index {text.index[0]}, which is not a "
                f"number; {way_out}"
            )
    return cells.to_numpy(np.float64, na_value=np.nan)
