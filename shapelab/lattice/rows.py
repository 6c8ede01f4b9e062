"""From a user's table, weights and splits to the training rows of one score."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from shapelab.core.cells import as_levels
from shapelab.core.columns import (
    Feature,
    column_numbers,
    feature_labels,
    feature_matrix,
    match_columns,
    refuse_repeated_columns,
)
from shapelab.core.compiled import Floats, Mask
from shapelab.core.errors import InputError
from shapelab.core.threads import in_threads
from shapelab.lattice.axes import Column

Columns = dict[Feature, Column]
Split = tuple[Mask, Mask]

_BLOCK = 8192


@dataclass(frozen=True)
class Rows:
    """`weights` are positive, and `splits` mark the training and test rows behind each "auto".

    `unbalanced` are the weights before any class's factor, and `counts` say how many observations
    each row stands for.
    """

    columns: Columns
    targets: np.ndarray
    weights: Floats
    unbalanced: Floats
    counts: Floats
    splits: list[Split]

    def take(self, kept: Mask) -> Self:
        if kept.all():
            return self
        return replace(
            self,
            columns={name: column[kept] for name, column in self.columns.items()},
            targets=self.targets[kept],
            weights=self.weights[kept],
            unbalanced=self.unbalanced[kept],
            counts=self.counts[kept],
            splits=[(train[kept], test[kept]) for train, test in self.splits],
        )


def observation_counts(weights: Floats) -> Floats:
    """Whole-number weights stand for repeated rows. Other weights only compare rows."""
    return weights if (weights == np.rint(weights)).all() else np.sign(weights)


def contiguous(columns: Columns, room: Floats, n_threads: int) -> Columns:
    """The same columns, of which those from a table stored by rows are copied to `room`'s lines.

    Copying a block of rows at a time reads that table from memory once, not once a column.
    """
    strided = {
        name: line
        for (name, column), line in zip(columns.items(), room, strict=True)
        if isinstance(column, np.ndarray) and not column.flags.contiguous
    }

    def copy(first: int) -> None:
        for name, line in strided.items():
            line[first : first + _BLOCK] = columns[name][first : first + _BLOCK]

    in_threads(copy, range(0, room.shape[1], _BLOCK), n_threads)
    return columns | strided


def read_columns(
    estimator: BaseEstimator, X: Any, categorical: Collection[Feature], *, reset: bool
) -> Columns:
    """X by feature. `reset` records its columns as `fit` must, and takes text as levels.

    `categorical` has the names or positions of the columns that hold levels, whatever their type.
    """
    if not reset:
        X = match_columns(estimator, X)
    if not isinstance(X, pd.DataFrame) and not categorical:
        matrix = feature_matrix(estimator, X, reset=reset)
        columns: Columns = dict(zip(feature_labels(estimator), matrix.T, strict=True))
        if not np.isinf(matrix).any():  # One pass in the order of memory is far quicker.
            return columns
    else:
        columns = _read_frame(estimator, X, categorical, reset)
    for name, column in columns.items():
        if isinstance(column, np.ndarray) and np.isinf(column).any():
            raise InputError(
                f"column {name!r} holds infinity in row {np.isinf(column).argmax()} (counting "
                "from 0); make it a number, a blank (NaN) or a special code"
            )
    return columns


def _read_frame(
    estimator: BaseEstimator, X: Any, categorical: Collection[Feature], reset: bool
) -> Columns:
    if not isinstance(X, pd.DataFrame):
        cells = np.array(X, dtype=object) if isinstance(X, list) else X
        frame = pd.DataFrame(
            validate_data(estimator, cells, reset=reset, dtype=None, ensure_all_finite=False)
        )
    elif X.empty:
        raise InputError(f"X has shape {X.shape}; give at least one row and one column")
    else:
        refuse_repeated_columns(X)
        frame = validate_data(estimator, X, reset=reset, skip_check_array=True)
    columns: Columns = {}
    for at, name in enumerate(feature_labels(estimator)):
        cells = frame.iloc[:, at]
        if name in categorical or at in categorical or (reset and _holds_levels(cells)):
            columns[name] = _levels(cells)
        else:
            way_out = "correct it or, if the column holds levels, list it in `categories`"
            columns[name] = column_numbers(cells, name, way_out)
    return columns


def _holds_levels(cells: pd.Series) -> bool:
    """Mostly numbers with a stray word are not levels, and are refused as numbers."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return True
    if cells.dtype.kind != "O":
        return False
    tally = cells.value_counts()
    words = pd.isna(pd.to_numeric(tally.index.to_numpy(object), errors="coerce"))
    return bool(2 * tally[words].sum() > tally.sum())


def _levels(cells: pd.Series) -> pd.Categorical:
    column = as_levels(cells)
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
        return column.set_categories(as_levels(cells.dtype.categories).categories, ordered=True)
    return column
