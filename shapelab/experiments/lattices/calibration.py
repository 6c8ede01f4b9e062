"""Set held-out predictions against what happened, in bins of about equal size."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from shapelab.core.compiled import Floats
from shapelab.experiments.lattices.curves import class_names
from shapelab.experiments.metrics import Prediction, variance
from shapelab.tables.dataset import Dataset

_BINS = 10
_FEWEST_ROWS_IN_A_BIN = 20
_Z = ndtri(0.975)


def calibration_table(found: list[Prediction], held: Dataset, of_quantile: bool) -> pd.DataFrame:
    """`held` has the predictions' rows in order. Scores that are not probabilities give no rows.

    A quantile is checked by the share of the targets that are not above it.
    """
    if held.classes is None:
        values = np.concatenate([each.values for each in found])
        cases = {held.task_names[0]: (values, held.y <= values if of_quantile else held.y)}
    else:
        known = [each.probabilities for each in found if each.probabilities is not None]
        columns = np.vstack(known).T if known else np.empty(0)
        cases = {
            name: (column, held.y == code)
            for code, (name, column) in enumerate(zip(class_names(held), columns, strict=False))
            if code or len(columns) > 2
        }
    weights = np.ones(len(held.y)) if held.weights is None else held.weights
    rows = [
        (label, own.sum(), *_summary(predicted[own], observed[own], weights[own]))
        for label, (predicted, observed) in cases.items()
        for own in _bins(predicted)
    ]
    return pd.DataFrame(rows, columns=["label", "rows", "predicted", "observed", "low", "high"])


def _bins(predicted: Floats) -> list[np.ndarray]:
    n_bins = np.clip(len(predicted) // _FEWEST_ROWS_IN_A_BIN, 2, _BINS)
    number = np.searchsorted(np.quantile(predicted, np.arange(1, n_bins) / n_bins), predicted)
    return [number == each for each in np.unique(number)]


def _summary(predicted: Floats, observed: np.ndarray, weights: Floats) -> tuple[float, ...]:
    """Both means, and an interval for the observed one: Wilson's if it is a share."""
    mean, size = np.average(observed, weights=weights), weights.sum() ** 2 / np.sum(weights**2)
    if observed.dtype == bool:
        middle = (size * mean + _Z**2 / 2) / (size + _Z**2)
        half = _Z * np.sqrt(size * mean * (1 - mean) + _Z**2 / 4) / (size + _Z**2)
    else:
        middle, half = mean, _Z * np.sqrt(variance(observed, weights) / max(size - 1, 1))
    return np.average(predicted, weights=weights), mean, middle - half, middle + half
