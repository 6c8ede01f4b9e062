"""Each model with its library's defaults, one thread, and the table's monotone directions.

A model takes `(X, y, directions)` and returns its scoring function. Libraries load on first use,
so that a run of some models does not need the others installed.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

Score = Callable[[pd.DataFrame], np.ndarray]
Fit = Callable[[pd.DataFrame, pd.Series, dict[str, int]], Score]

_PYGAM_SPLINES, _PYGAM_ORDER = 20, 3


def _fitted(model: Any, X: pd.DataFrame, y: pd.Series) -> Score:
    if is_bool_dtype(y):
        model.fit(X, y.astype(int))
        return lambda rows: model.predict_proba(rows)[:, 1]
    return model.fit(X, y).predict


def _text_columns(X: pd.DataFrame) -> list[str]:
    return [name for name in X if not is_numeric_dtype(X[name])]


def fit_ebm(X: pd.DataFrame, y: pd.Series, directions: dict[str, int]) -> Score:
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingClassifier if is_bool_dtype(y) else ExplainableBoostingRegressor
    model = kind(
        # Left to guess, EBM reads a number with two values as a category, which has no direction.
        feature_types=["nominal" if name in _text_columns(X) else "continuous" for name in X],
        interactions=0,
        monotone_constraints=[directions.get(name, 0) for name in X],
        n_jobs=1,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing values detected")  # It concerns EBM's plots.
        return _fitted(model, X, y)


def fit_lightgbm(X: pd.DataFrame, y: pd.Series, directions: dict[str, int]) -> Score:
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = (LGBMClassifier if is_bool_dtype(y) else LGBMRegressor)(
        monotone_constraints=[directions.get(name, 0) for name in X],
        deterministic=True,
        force_col_wise=True,
        n_jobs=1,
        verbosity=-1,
    )
    categories = dict.fromkeys(_text_columns(X), "category")
    score = _fitted(model, X.astype(categories), y)
    return lambda rows: score(rows.astype(categories))


def complete_numbers(rows: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """The table as pyGAM needs it, with no blank and no text.

    A blank number is the training median, with a column that marks it. Levels, a blank among
    them, are numbered from the commonest, which also stands for any unseen level.
    """
    columns = {}
    for name, known in training.items():
        if is_numeric_dtype(known):
            columns[name] = rows[name].fillna(known.median())
            if known.isna().any():
                columns[f"{name} is blank"] = rows[name].isna()
        else:
            levels = known.fillna("").value_counts().index
            columns[name] = np.maximum(levels.get_indexer(rows[name].fillna("")), 0)
    return pd.DataFrame(columns, index=rows.index, dtype=float)


def fit_pygam(X: pd.DataFrame, y: pd.Series, directions: dict[str, int]) -> Score:
    from pygam import LinearGAM, LogisticGAM, f, s
    from pygam.terms import TermList

    numbers, terms = complete_numbers(X, X), []
    for at, name in enumerate(numbers):
        if name not in X or name in _text_columns(X):
            terms.append(f(at))
            continue
        n_splines = int(np.clip(numbers[name].nunique(), 2, _PYGAM_SPLINES))
        constraint = {1: "monotonic_inc", -1: "monotonic_dec"}.get(directions.get(name, 0))
        terms.append(s(at, n_splines, min(_PYGAM_ORDER, n_splines - 1), constraints=constraint))
    model = (LogisticGAM if is_bool_dtype(y) else LinearGAM)(TermList(*terms))
    model.fit(numbers.to_numpy(), y.to_numpy(float))
    return lambda rows: model.predict_mu(complete_numbers(rows, X).to_numpy())


def fit_lattice(
    X: pd.DataFrame, y: pd.Series, directions: dict[str, int], **settings: Any
) -> Score:
    import shapelab

    kind = shapelab.LatticeClassifier if is_bool_dtype(y) else shapelab.LatticeRegressor
    shapes = {name: "increasing" if sign > 0 else "decreasing" for name, sign in directions.items()}
    return _fitted(kind(shapes=shapes, n_jobs=1, **settings), X, y)


MODELS: dict[str, Fit] = {
    "ebm": fit_ebm,
    "pygam": fit_pygam,
    "lattice": fit_lattice,
    "lightgbm": fit_lightgbm,
    "lattice_pairs": partial(fit_lattice, interactions=10),
}
