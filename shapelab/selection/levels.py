"""Categorical columns as level numbers, in the float matrix that the trees read."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from shapelab.core.cells import as_levels, row_weights
from shapelab.core.columns import Feature, feature_labels, feature_matrix, match_columns
from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError
from shapelab.selection.binning import BLANK
from shapelab.selection.rules import feature_positions

Levels = dict[int, list[str]]
"""The levels of each categorical column, by its position. Any other level counts as blank."""


def holds_labels(cells: pd.Series, what: str, way_out: str) -> bool:
    """Whether these are categories or text. Text among numbers is taken for a mistake."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return True
    if not (pd.api.types.is_object_dtype(cells) or pd.api.types.is_string_dtype(cells)):
        return False
    given = cells.dropna().astype(object)
    text = given[pd.to_numeric(given, errors="coerce").isna()]
    if 0 < 2 * len(text) < len(given):
        raise InputError(
            f"{what} holds {text.iloc[0]!r} at index {text.index[0]}, among numbers; correct it, "
            f"or {way_out}"
        )
    return len(text) > 0


def find_levels(X: Any, declared: list[Any] | None, sample_weight: Any) -> Levels:
    """The levels of the `declared` columns, and of a data frame's text and category columns.

    A column keeps its 255 heaviest levels, in sorted order.
    """
    if not declared and not isinstance(X, pd.DataFrame):
        return {}
    frame = pd.DataFrame(X, copy=False)
    named = all(isinstance(name, str) for name in frame.columns)
    features: list[Feature] = list(frame.columns) if named else list(range(frame.shape[1]))
    positions = set(feature_positions("categorical_features", declared or [], features))
    for at, dtype in enumerate(frame.dtypes):
        if at not in positions and not pd.api.types.is_numeric_dtype(dtype):
            way_out = "list the column in categorical_features"
            if holds_labels(frame.iloc[:, at], f"column {features[at]!r}", way_out):
                positions.add(at)
    levels = {}
    for at in sorted(positions):
        shares = pd.Series(row_weights(sample_weight, len(frame)))
        totals = shares.groupby(as_levels(frame.iloc[:, at]), observed=True).sum()
        heaviest = sorted(totals[totals > 0].items(), key=lambda item: (-item[1], item[0]))
        levels[at] = sorted(str(level) for level, _ in heaviest[:BLANK])
    return levels


def with_level_numbers(X: Any, levels: Levels) -> Any:
    """X with each categorical column as floats. Without such columns, X itself."""
    if not levels:
        return X
    frame = pd.DataFrame(X).copy(deep=False)
    for at, known in levels.items():
        frame.isetitem(at, _level_numbers(frame.iloc[:, at], known))
    return frame if isinstance(X, pd.DataFrame) else frame.to_numpy()


def prediction_matrix(estimator: BaseEstimator, X: Any, levels: Levels) -> np.ndarray:
    """New rows as the trees read them. A data frame's columns are matched by name."""
    X = match_columns(estimator, X)
    if levels and (np.ndim(X) != 2 or np.shape(X)[1] != len(feature_labels(estimator))):
        validate_data(estimator, X, reset=False, dtype=None, ensure_all_finite=False)  # Says why.
    return feature_matrix(estimator, with_level_numbers(X, levels), reset=False)


def _level_numbers(cells: pd.Series, known: list[str]) -> Floats:
    column = as_levels(cells)
    numbers = pd.Index(known, dtype=object).get_indexer(column.categories)
    return np.append(np.where(numbers < 0, np.nan, numbers), np.nan)[column.codes]
