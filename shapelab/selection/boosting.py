"""The two stages of BoUTS: multitask trees, then each task's own trees on what is left."""

import math
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats, Ints
from shapelab.selection.binning import BinnedTasks, bin_tasks
from shapelab.selection.grower import Grower
from shapelab.selection.histogram import on_exact_grid
from shapelab.selection.predictor import Ensemble
from shapelab.selection.settings import BoUTSSettings
from shapelab.selection.splitting import root_gains


@dataclass(frozen=True)
class TaskFit:
    """One task's model. Features are positions, and `entered` is in order of first use."""

    ensemble: Ensemble
    entered: list[int]
    constant: list[int]
    undefined: list[int]


def boost(
    X: np.ndarray,
    task_rows: list[Ints],
    targets: list[Floats],
    features: list[Feature],
    settings: BoUTSSettings,
) -> list[TaskFit]:
    """Fit `targets[t]` from `X[task_rows[t]]`, for every task `t`."""
    binned = bin_tasks(X, task_rows, settings.max_bins, settings.n_jobs)
    means, scales, standardised = zip(*map(_standardise, targets), strict=True)
    residuals = np.concatenate(standardised)
    ranking = _tie_ranking(binned, residuals, features)
    tasks = list(range(len(targets)))

    shared = Grower(binned, tasks, ranking, [], settings.penalty, settings)
    shared_rounds = _run_rounds(shared, residuals, settings.n_universal_rounds)
    penalty = settings.penalty if settings.specific_penalty is None else settings.specific_penalty

    def finish(task: int) -> TaskFit:
        own = Grower(binned, [task], ranking, shared.used, penalty, settings)
        own_rounds = _run_rounds(own, residuals, settings.n_specific_rounds)
        trees = [each[task] for each in shared_rounds] + [each[0] for each in own_rounds]
        return TaskFit(
            Ensemble(means[task], scales[task], trees),
            entered=own.used,
            constant=np.flatnonzero(binned.n_bins[task] == 1).tolist(),
            undefined=np.flatnonzero(binned.n_bins[task] == 0).tolist(),
        )

    # Tasks own separate slices of the residuals, so their threads never write to the same place.
    return Parallel(settings.n_jobs, require="sharedmem")(delayed(finish)(task) for task in tasks)


def _run_rounds(grower: Grower, residuals: Floats, n_rounds: int) -> list[list[np.ndarray]]:
    rounds = []
    for _ in range(n_rounds):
        trees = grower.grow(residuals)
        if len(trees[0]) == 1:  # No split pays, and every later round would find the same.
            break
        rounds.append(trees)
    return rounds


def _standardise(target: Floats) -> tuple[float, float, Floats]:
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
