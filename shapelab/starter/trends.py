"""Suggest a shape for each numeric feature, from a quick fit with one step per decile."""

import numpy as np
import pandas as pd
from scipy.stats import chi2
from sklearn.isotonic import isotonic_regression
from sklearn.linear_model import Ridge
from sklearn.preprocessing import OneHotEncoder

from shapelab.core.compiled import Floats, Ints

_ROWS = 20_000
_STEPS = 10
_SIGNIFICANCE = 0.01
# With many rows, even a slight wobble is significant. This share of a trend is let pass.
_WOBBLE = 0.02
# Deciles of an exact copy of the target leave 1% of its ranks' variance.
_UNEXPLAINED = 0.02


def suggest_shapes(X: pd.DataFrame, y: np.ndarray) -> dict[str, str]:
    """The other features are held fixed, since a trend that they cause would be the wrong shape."""
    rows = np.random.default_rng(0).permutation(len(y))[:_ROWS]
    X, y = X.iloc[rows], y[rows].astype(np.float64)
    steps = np.column_stack([_steps(X[name]) for name in X])
    encoder = OneHotEncoder()
    design = encoder.fit_transform(steps)
    fit = Ridge(alpha=1.0, solver="lsqr", tol=1e-6).fit(design, y)
    residuals = y - fit.predict(design)
    spare_rows = len(y) - (design.shape[1] - X.shape[1]) - 1
    shapes = dict.fromkeys(X.select_dtypes("number"), "free")
    if spare_rows < _STEPS or not y.std():
        return shapes
    noise = max(residuals @ residuals / spare_rows, 1e-12 * y.var())
    heights = np.split(fit.coef_, np.cumsum([len(each) for each in encoder.categories_])[:-1])
    for at, name in enumerate(X):
        if name in shapes:
            found, sizes = np.unique(steps[:, at], return_counts=True)
            shapes[name] = _shape(heights[at][found >= 0], sizes[found >= 0] / noise)
    return shapes


def find_giveaways(X: pd.DataFrame, y: np.ndarray) -> list[str]:
    """Features that predict nearly perfectly on their own, as one recorded after the event does."""
    target, found = pd.Series(y, X.index).rank(), []
    for name in X if target.std() and len(y) >= 5 * _STEPS else []:
        steps = _steps(X[name])
        left = target - target.groupby(steps).transform("mean")
        if len(y) >= 5 * len(set(steps)) and left.var() < _UNEXPLAINED * target.var():
            found.append(name)
    return found


def _steps(column: pd.Series) -> Ints:
    """Each row's level or decile, or -1 for a blank."""
    if column.dtype == "category":
        return column.cat.codes.to_numpy(np.int64)
    ranks = column.rank(method="dense") - 1
    if ranks.max() >= _STEPS:
        ranks = (column.rank() - 1) * _STEPS // column.count()
    return ranks.fillna(-1).to_numpy(np.int64)


def _shape(heights: Floats, precisions: Floats) -> str:
    """The plainest shape from which the steps do not stray by more than chance."""
    if len(heights) < 2:
        return "free"

    def misfit(part: slice, rising: bool) -> float:
        own, weights = heights[part], precisions[part]
        fitted = isotonic_regression(own, sample_weight=weights, increasing=rising)
        return float(weights @ (own - fitted) ** 2)

    trend = precisions @ (heights - np.average(heights, weights=precisions)) ** 2
    chance = chi2.isf(_SIGNIFICANCE, len(heights) - 1)
    straight = {"increasing": misfit(slice(None), True), "decreasing": misfit(slice(None), False)}
    turning = {
        name: min(
            misfit(slice(at), rising) + misfit(slice(at, None), not rising)
            for at in range(1, len(heights))
        )
        for name, rising in [("peak", True), ("valley", False)]
    }
    for misfits in (straight, turning):
        best = min(misfits, key=misfits.__getitem__)
        left = misfits[best]
        if trend - left > chance and left < max(min(chance, trend / 4), _WOBBLE * trend):
            return best
    return "free"
