"""From a user's labels and weights to the signs and weights that the solvers take."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from shapelab.core.compiled import Floats, Ints
from shapelab.core.errors import InputError, listing, suggestion


def row_weights(sample_weight: Any, n_samples: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_samples)
    weights = np.array(sample_weight, dtype=np.float64)
    if weights.shape != (n_samples,):
        raise InputError(
            f"sample_weight has shape {weights.shape}; give {n_samples} weights, one per row"
        )
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise InputError(
            f"sample_weight[{bad[0]}] is {weights[bad[0]]}; use finite weights of 0 or more"
        )
    if not weights.any():
        raise InputError("every sample_weight is zero; give some rows a positive weight")
    return weights


def label_array(y: Any, n_samples: int) -> np.ndarray:
    if y is None:
        raise InputError("a classifier requires y to be passed, but the target y is None")
    labels = column_or_1d(np.asarray(y), warn=True)
    if len(labels) != n_samples:
        raise InputError(f"X has {n_samples} rows but y has {len(labels)}; give a label per row")
    if len(blank := np.flatnonzero(pd.isna(labels))):
        raise InputError(f"y[{blank[0]}] is missing (NaN); drop the rows without a label")
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise InputError("y holds infinity; drop the rows without a label")
    return labels


def two_classes(labels: np.ndarray) -> tuple[np.ndarray, Ints]:
    """The two classes in sorted order, and each row's position among them."""
    codes, classes = pd.factorize(labels, sort=True)
    if len(classes) == 1:
        raise InputError(f"y has only one class, {listing(classes.tolist())}; two are needed")
    if len(classes) > 2:
        check_classification_targets(labels)
        raise InputError(
            f"Only binary classification is supported. y has the labels "
            f"{listing(classes.tolist())}; group them into two classes"
        )
    return classes.astype(labels.dtype), codes


def class_factors(class_weight: Any, classes: np.ndarray, codes: Ints, weights: Floats) -> Floats:
    """What each class's row weights are multiplied by."""
    if not isinstance(class_weight, dict):
        return compute_class_weight(
            class_weight, classes=np.arange(2), y=codes, sample_weight=weights
        )
    known = classes.tolist()
    for label in class_weight:
        if label not in known:
            raise InputError(f"class_weight: {label!r} is not in y; {suggestion(label, known)}")
    return np.array([class_weight.get(label, 1.0) for label in known], dtype=np.float64)
