"""The two stages of BoUTS: multitask trees, then each task's own trees on what is left."""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from shapelab.core.compiled import Floats
from shapelab.selection.grower import Grower
from shapelab.selection.predictor import Ensemble
from shapelab.selection.preparation import PreparedTasks
from shapelab.selection.settings import BoUTSSettings


@dataclass(frozen=True)
class TaskFit:
    """One task's model. Features are positions, and `entered` is in order of first use."""

    ensemble: Ensemble
    entered: list[int]
    constant: list[int]
    undefined: list[int]


def boost(prepared: PreparedTasks, settings: BoUTSSettings) -> list[TaskFit]:
    stages = _Stages(prepared, settings)
    return Parallel(settings.n_jobs, require="sharedmem")(map(delayed(stages.finish), stages.tasks))


def universal_set(prepared: PreparedTasks, settings: BoUTSSettings) -> set[int]:
    """The universal features that `boost` would find, usually in a fraction of its time.

    The second stage adds only features that every task picks. So it runs from the smallest task
    up, and ends when those tasks have no new feature in common.
    """
    stages = _Stages(prepared, settings)
    common = set(range(len(prepared.ranking)))
    for task in np.argsort(np.diff(prepared.binned.starts), kind="stable").tolist():
        common &= set(stages.finish(task).entered)
        if len(common) == len(stages.universal):
            break
    return common


class _Stages:
    """Runs the first stage at once, and a task's second stage on request."""

    def __init__(self, prepared: PreparedTasks, settings: BoUTSSettings) -> None:
        self.prepared, self.settings = prepared, settings
        self.residuals = prepared.targets.copy()
        self.tasks = list(range(len(prepared.means)))
        shared = Grower(
            prepared.binned, self.tasks, prepared.ranking, [], settings.penalty, settings
        )
        self.shared_rounds = _run_rounds(shared, self.residuals, settings.n_universal_rounds)
        self.universal = shared.used

    def finish(self, task: int) -> TaskFit:
        """Each task owns its slice of the residuals, so threads may finish tasks side by side."""
        prepared, settings = self.prepared, self.settings
        penalty = (
            settings.penalty if settings.specific_penalty is None else settings.specific_penalty
        )
        own = Grower(prepared.binned, [task], prepared.ranking, self.universal, penalty, settings)
        own_rounds = _run_rounds(own, self.residuals, settings.n_specific_rounds)
        trees = [each[task] for each in self.shared_rounds] + [each[0] for each in own_rounds]
        return TaskFit(
            Ensemble(prepared.means[task], prepared.scales[task], trees),
            entered=own.used,
            constant=np.flatnonzero(prepared.binned.n_bins[task] == 1).tolist(),
            undefined=np.flatnonzero(prepared.binned.n_bins[task] == 0).tolist(),
        )


def _run_rounds(grower: Grower, residuals: Floats, n_rounds: int) -> list[list[np.ndarray]]:
    rounds = []
    for _ in range(n_rounds):
        trees = grower.grow(residuals)
        if len(trees[0]) == 1:  # No split pays, and every later round would find the same.
            break
        rounds.append(trees)
    return rounds
