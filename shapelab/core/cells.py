"""Labels, levels and row weights, as every estimator reads them."""

from typing import Any

import numpy as np
import pandas as pd

from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError

MAX_CLASSES = 100


def plain(item: Any) -> Any:
    """A numpy scalar as its Python counterpart. Anything else stays as it is."""
    return item.item() if isinstance(item, np.generic) else item


def level_name(level: Any) -> str:
    """Levels are matched as text, so 1, "1" and the 1.0 that a blank turns them into are one."""
    if isinstance(level, float | np.floating) and float(level).is_integer():
        return str(int(level))
    return str(level)


def as_levels(cells: Any) -> pd.Categorical:
    codes, found = pd.factorize(pd.Series(cells))
    merged, names = pd.factorize(np.array([level_name(level) for level in found], dtype=object))
    return pd.Categorical.from_codes(np.append(merged, -1)[codes], pd.Index(names, dtype=object))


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
