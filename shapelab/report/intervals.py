"""95% intervals for the difference between two models that were scored on the same rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

N_RESAMPLES = 2000
_ROUNDING = 1e-12


class Difference(NamedTuple):
    mean: float
    low: float
    high: float
    p_value: float = np.nan


def corrected_t(differences: ArrayLike, folds: int) -> Difference:
    """Nadeau and Bengio's corrected t interval for the mean of per-fold differences.

    Folds share training rows, so the variance of the mean is `s^2 (1/n + n_test/n_train)` and not
    `s^2 / n`. In k-fold cross-validation that ratio is `1 / (k - 1)`.
    """
    values = np.asarray(differences, dtype=float)
    n, mean = len(values), float(values.mean())
    if n < 2:
        return Difference(mean, np.nan, np.nan)
    error = values.std(ddof=1) * np.sqrt(1 / n + 1 / (max(folds, n) - 1))
    half = stdtrit(n - 1, 0.975) * error
    p_value = 2 * stdtr(n - 1, -abs(mean) / error) if error > _ROUNDING else np.nan
    return Difference(mean, mean - half, mean + half, p_value)


def group_bootstrap(
    first: pd.DataFrame, second: pd.DataFrame, seed: int
) -> tuple[Difference, Difference]:
    """Percentile intervals for first minus second, in R2 and in normalised absolute error.

    Both are one task's rows of `predictions.csv`. Rows of a group are not independent, so whole
    groups are drawn, and each draw serves both models.
    """
    both = first.merge(second[["row", "prediction", "error"]], on="row", suffixes=("", "_2"))
    target, weights = both["target"], both["weight"]
    centred = target - np.average(target, weights=weights)
    parts = {
        "rows": 1.0,
        "sum": centred,
        "squares": centred**2,
        "gain": (target - both["prediction_2"]) ** 2 - (target - both["prediction"]) ** 2,
        "error": both["error"].abs() - both["error_2"].abs(),
    }
    weighted = pd.DataFrame(parts).mul(weights, axis=0)
    by_group = weighted.groupby(both["group"], sort=False).sum().to_numpy()
    n, rng = len(by_group), np.random.default_rng(seed)
    counts = (np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(N_RESAMPLES))
    totals = [by_group.sum(axis=0), *(drawn @ by_group for drawn in counts if n > 1)]

    rows, total, squares, gain, error = np.array(totals).T
    with np.errstate(invalid="ignore"):
        spread = squares - total**2 / rows
        # R2 is undefined for a draw whose targets are all the same.
        r2 = gain / np.where(spread > _ROUNDING * squares, spread, np.nan)
        return _percentiles(r2), _percentiles(error / rows)


def _percentiles(values: np.ndarray) -> Difference:
    observed, drawn = values[0], values[1:][np.isfinite(values[1:])]
    low, high = np.quantile(drawn, [0.025, 0.975]) if drawn.size else (np.nan, np.nan)
    return Difference(observed, low, high)
