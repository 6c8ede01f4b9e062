"""Score predictions of classes or numbers. Every metric respects the rows' weights."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from shapelab.core.compiled import Floats
from shapelab.tables.dataset import Dataset

# A tree can be certain and wrong, which would make its log loss infinite.
_LEAST_PROBABILITY = 1e-15
_HIGHER_IS_BETTER = ("accuracy", "balanced_accuracy", "auc", "r2")


class Prediction(NamedTuple):
    """`values` are numbers or class codes. `scores` and `probabilities` have a column per class."""

    values: np.ndarray
    scores: Floats | None = None
    probabilities: Floats | None = None


def predict(model: Any, X: Any, n_classes: int = 0) -> Prediction:
    """All that a model fitted on class codes, or on numbers, can say of these rows."""
    values = model.predict(X)
    if not n_classes:
        return Prediction(values)
    if hasattr(model, "predict_proba"):
        # A task need not have every class of a target that it shares with others.
        probabilities = np.zeros((len(values), n_classes))
        known = getattr(model, "classes_", np.arange(n_classes)).astype(int)
        probabilities[:, known] = model.predict_proba(X)
        return Prediction(values, probabilities, probabilities)
    scores = model.decision_function(X)
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    return Prediction(values, scores if scores.shape[1] == n_classes else None)


def count_classes(data: Dataset) -> int:
    return 0 if data.classes is None else len(data.classes.labels)


def as_numbers(data: Dataset) -> Floats:
    """The target as one column, or an indicator for each class."""
    if data.classes is None:
        return data.y[:, None].astype(float)
    return (data.y[:, None] == np.arange(count_classes(data))).astype(float)


def explained(found: Prediction, data: Dataset, *, centred: bool = False) -> float:
    """R2 or, if the errors are `centred`, explained variance. For classes, of the indicators."""
    targets = as_numbers(data)
    fitted = found.values[:, None] if data.classes is None else found.probabilities
    if fitted is None or not np.ptp(data.y):
        return np.nan
    errors = targets - fitted
    if centred:
        errors = errors - np.average(errors, axis=0, weights=data.weights)
    total = sum(variance(column, data.weights) for column in targets.T)
    return 1 - float(np.average(np.sum(errors**2, axis=1), weights=data.weights)) / total


def sign(metric: str) -> int:
    """1 if a higher value is better, and -1 if it is worse."""
    return 1 if metric in _HIGHER_IS_BETTER else -1


def by_row(metric: str, found: Prediction, y: np.ndarray, quantile: float = 0.5) -> Floats:
    """The values whose mean is the metric."""
    if metric == "accuracy":
        return (found.values == y).astype(float)
    if metric in ("log_loss", "hinge_loss"):
        assert found.scores is not None
        own = found.scores[np.arange(len(y)), y.astype(int)]
        if metric == "hinge_loss":
            return np.maximum(1 - own, 0)
        return -np.log(np.maximum(own, _LEAST_PROBABILITY))
    error = y - found.values
    if metric == "pinball_loss":
        return np.maximum(quantile * error, (quantile - 1) * error)
    return {"mae": np.abs, "mse": np.square}[metric](error)


def measure(metric: str, found: Prediction, data: Dataset, quantile: float = 0.5) -> float:
    """NaN if the metric is undefined on these rows, or needs more than the model gives."""
    y, weights = data.y, np.ones(len(data.y)) if data.weights is None else data.weights
    if metric == "auc":
        return _auc(found, y, weights)
    if metric == "r2":
        return explained(found, data)
    if metric == "balanced_accuracy":
        right = found.values == y
        recalls = [np.average(right[y == c], weights=weights[y == c]) for c in np.unique(y)]
        return float(np.mean(recalls))
    if metric == "log_loss" and found.probabilities is None:
        return np.nan
    averaged = "mse" if metric == "rmse" else metric
    mean = float(np.average(by_row(averaged, found, y, quantile), weights=weights))
    return mean**0.5 if metric == "rmse" else mean


def variance(values: Floats, weights: Floats | None) -> float:
    return float(np.average((values - np.average(values, weights=weights)) ** 2, weights=weights))


def _auc(found: Prediction, y: np.ndarray, weights: Floats) -> float:
    """For several classes, the mean over those present of each one against the rest."""
    present = np.unique(y).astype(int)
    if found.scores is None or len(present) < 2:
        return np.nan
    codes = [1] if found.scores.shape[1] == 2 else present
    areas = [roc_auc_score(y == c, found.scores[:, c], sample_weight=weights) for c in codes]
    return float(np.mean(areas))
