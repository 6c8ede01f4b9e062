"""From a user's targets and weights to the codes, numbers and weights that a fit takes."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from shapelab.core.cells import MAX_CLASSES
from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError, listing, suggestion

Codes = NDArray[np.uint8]


def target_array(y: Any, n_samples: int) -> np.ndarray:
    if y is None:
        raise InputError("a lattice model requires y to be passed, but the target y is None")
    targets = column_or_1d(np.asarray(y), warn=True)
    if len(targets) != n_samples:
        raise InputError(f"X has {n_samples} rows but y has {len(targets)}; give a target per row")
    if len(blank := np.flatnonzero(pd.isna(targets))):
        raise InputError(f"y[{blank[0]}] is missing (NaN); drop the rows without a target")
    if targets.dtype.kind == "f" and np.isinf(targets).any():
        raise InputError("y holds infinity; drop the rows without a target")
    return targets


def class_codes(labels: np.ndarray, order: list[Any] | None) -> tuple[np.ndarray, Codes]:
    """The classes that occur, sorted or in the given order, and each row's position among them."""
    codes, classes = pd.factorize(labels, sort=True)
    if len(classes) == 1:
        raise InputError(f"y has only one class, {listing(classes.tolist())}; two are needed")
    if len(classes) > 2 and labels.dtype.kind == "f" and order is None:
        check_classification_targets(labels)
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES}; group them or, for "
            "numbers, use LatticeRegressor"
        )
    if order is None:
        return classes.astype(labels.dtype), codes.astype(np.uint8)
    if unlisted := [label for label in classes.tolist() if label not in order]:
        raise InputError(f"class_order lacks {listing(unlisted)}; list every class, lowest first")
    ranking = np.argsort([order.index(label) for label in classes.tolist()])
    return classes.astype(labels.dtype)[ranking], np.argsort(ranking).astype(np.uint8)[codes]


def class_factors(class_weight: Any, classes: np.ndarray, codes: Codes, weights: Floats) -> Floats:
    """What each class's row weights are multiplied by."""
    if not isinstance(class_weight, dict):
        return compute_class_weight(
            class_weight, classes=np.arange(len(classes)), y=codes, sample_weight=weights
        )
    known = classes.tolist()
    for label in class_weight:
        if label not in known:
            raise InputError(f"class_weight: {label!r} is not in y; {suggestion(label, known)}")
    return np.array([class_weight.get(label, 1.0) for label in known], dtype=np.float64)
