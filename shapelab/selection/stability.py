"""How far repeated selections agree (Nogueira, Sechidis and Brown, JMLR 2018)."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from shapelab.core.errors import InputError


class Comparison(NamedTuple):
    """A two-sided test that two stabilities are equal. Positive values favour the first."""

    statistic: float
    p_value: float
    cohens_d: float


@dataclass(frozen=True)
class Stability:
    """The estimate is 1 for identical selections, and near 0 for random ones of the same sizes.

    Every number is NaN when it is undefined: if no run selects anything, or all select everything.
    """

    value: float
    variance: float
    interval: tuple[float, float]

    def compare(self, other: "Stability") -> Comparison:
        """Equations 7 and 8 of the BoUTS paper. NaN if either is undefined, or neither varies."""
        spread = math.sqrt(self.variance + other.variance)
        statistic = (self.value - other.value) / spread if spread > 0 else math.nan
        return Comparison(statistic, float(2 * ndtr(-abs(statistic))), math.sqrt(2) * statistic)


def selection_stability(masks: Any, confidence: float = 0.95, *, clusters: Any = None) -> Stability:
    """Nogueira's stability, with its asymptotic variance and normal interval.

    Parameters
    ----------
    masks : array of shape (n_runs, n_features)
        True or 1 where a run selected a feature. Include the features that no run selected.
    confidence : float, default=0.95
        The interval's level.
    clusters : array of shape (n_features,), optional
        A label per feature. The stability is then that of the clusters, and a run selects a
        cluster if it selects any member.
    """
    chosen = np.asarray(masks)
    if chosen.ndim != 2 or len(chosen) < 2 or not chosen.shape[1]:
        raise InputError(
            f"masks has shape {chosen.shape}; give a row for each of at least two runs, and a "
            "column per feature"
        )
    if not np.isin(chosen, (0, 1)).all():
        raise InputError("masks must hold only 0 and 1, or booleans, not positions or names")
    if not 0 < confidence < 1:
        raise InputError(f"confidence={confidence}; give a level between 0 and 1, such as 0.95")
    if clusters is not None:
        if np.shape(clusters) != chosen.shape[1:]:
            raise InputError(
                f"clusters has shape {np.shape(clusters)}; give a label for each of the "
                f"{chosen.shape[1]} features"
            )
        labels = np.unique(clusters, return_inverse=True)[1]
        chosen = np.array([np.bincount(labels, run.astype(bool)) > 0 for run in chosen])
    chosen = chosen.astype(np.float64)
    n_runs, frequencies, sizes = len(chosen), chosen.mean(axis=0), chosen.mean(axis=1)
    size = float(chosen.mean())  # Sizes are shares of the features.
    by_chance = size * (1 - size)
    if by_chance == 0:
        return Stability(math.nan, math.nan, (math.nan, math.nan))

    value = 1 - float(chosen.var(axis=0, ddof=1).mean()) / by_chance
    overlap = (chosen * frequencies).mean(axis=1) - sizes * size
    influence = (overlap + value / 2 * (2 * sizes * size - sizes - size + 1)) / by_chance
    # Measured from the first run, so that identical runs give exactly 0.
    variance = 4 / n_runs * float(np.var(influence - influence[0]))
    reach = float(ndtri((1 + confidence) / 2)) * math.sqrt(variance)
    return Stability(value, variance, (value - reach, value + reach))
