"""The work on the data that does not depend on the penalty, so that a whole path can share it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats, Ints
from shapelab.selection.binning import BinnedTasks, bin_tasks
from shapelab.selection.histogram import on_exact_grid
from shapelab.selection.settings import BoUTSSettings
from shapelab.selection.splitting import root_gains


@dataclass(frozen=True)
class PreparedTasks:
    """`targets` are standardised by task, in the order of the binned rows.

    `ranking` lists the features in the order in which they win ties.
    """

    binned: BinnedTasks
    targets: Floats
    means: Sequence[float]
    scales: Sequence[float]
    ranking: Ints


def prepare_tasks(
    X: np.ndarray,
    task_rows: list[Ints],
    targets: list[Floats],
    features: list[Feature],
    settings: BoUTSSettings,
) -> PreparedTasks:
    """Task `t` is to predict `targets[t]` from `X[task_rows[t]]`."""
    binned = bin_tasks(X, task_rows, settings.max_bins, settings.n_jobs)
    means, scales, standardised = zip(*map(standardise, targets), strict=True)
    stacked = np.concatenate(standardised)
    return PreparedTasks(binned, stacked, means, scales, _tie_ranking(binned, stacked, features))


def standardise(target: Floats) -> tuple[float, float, Floats]:
    """The mean, standard deviation and standardised values, whatever the order of the rows."""
    if target.min() == target.max():
        return float(target[0]), 1.0, np.zeros(len(target))
    mean = math.fsum(target / len(target))
    reach = float(np.abs(target - mean).max())  # Dividing by it keeps the squares in range.
    scale = reach * math.sqrt(math.fsum(((target - mean) / reach) ** 2) / len(target))
    return mean, scale, (target - mean) / scale


def _tie_ranking(binned: BinnedTasks, residuals: Floats, features: list[Feature]) -> Ints:
    """Features by the gain of one split on each whole task, then by name.

    Many features divide a small node alike. This order settles such ties without regard to column
    position, and trying strong features first lets the search drop the others sooner.
    """
    strength = np.zeros(len(features))
    for task, n_bins in enumerate(binned.n_bins):
        part = binned.rows(task)
        rows = np.arange(part.start, part.stop)
        strength += root_gains(binned.codes, n_bins, rows, on_exact_grid(residuals[part]))
    return np.array(sorted(range(len(features)), key=lambda at: (-strength[at], features[at])))
