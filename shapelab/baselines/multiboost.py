"""MultiBoost (Chapelle and others, 2011): a round adds one tree, for all tasks or for one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapelab.baselines.ranking import ranked_selection
from shapelab.baselines.scaling import standardised
from shapelab.core.compiled import Floats, Ints
from shapelab.core.selection import Selection
from shapelab.selection.binning import BinnedTasks, bin_tasks
from shapelab.selection.grower import Grower
from shapelab.selection.predictor import LEAF
from shapelab.selection.settings import BoUTSSettings

POOLED = -1
"""The owner of a tree that serves every task."""


@dataclass(frozen=True)
class BoostingData:
    """The same rows binned task by task and as one pooled task, with standardised targets."""

    separate: BinnedTasks
    pooled: BinnedTasks
    targets: Floats


class Round(NamedTuple):
    """A tree's task or `POOLED`, its splits as `NODE` records, and the squared error it removes."""

    owner: int
    splits: np.ndarray
    drop: float


def bin_for_boosting(
    X: Floats, task_rows: list[Ints], targets: list[Floats], max_bins: int
) -> BoostingData:
    """A pooled tree has one threshold for all tasks, so it sees each task standardised."""
    separate = bin_tasks(X, task_rows, max_bins)
    stacked = np.empty((separate.starts[-1], X.shape[1]))
    for task, rows in enumerate(task_rows):
        own = X[rows]
        stacked[separate.rows(task)] = np.where(np.isfinite(own), standardised(own), np.nan)
    pooled = bin_tasks(stacked, [np.arange(len(stacked))], max_bins)
    return BoostingData(separate, pooled, np.concatenate([standardised(y) for y in targets]))


def boost_rounds(data: BoostingData, n_rounds: int, settings: BoUTSSettings) -> list[Round]:
    """Each round's best tree. Only the settings that shape a single tree apply."""
    residuals = np.array(data.targets)
    owners = [POOLED, *range(len(data.separate.n_bins))]
    offers: dict[int, tuple[Round, Floats]] = {}
    rounds: list[Round] = []
    for _ in range(n_rounds):
        for owner in owners:
            if owner not in offers:
                offers[owner] = _offer(data, owner, residuals, settings)
        best, after = max((offers[owner] for owner in owners), key=lambda offer: offer[0].drop)
        if best.drop <= 0:
            break
        rounds.append(best)
        residuals[_rows(data, best.owner)] = after
        # One task's tree leaves the other tasks' residuals, and so their offers, as they are.
        for owner in owners if best.owner == POOLED else [POOLED, best.owner]:
            del offers[owner]
    return rounds


def used_features(data: BoostingData, rounds: list[Round]) -> Selection:
    """A feature is universal if a pooled tree or every task uses it. The most gain comes first."""
    n_tasks, n_features = data.separate.n_bins.shape
    gains = np.zeros((n_tasks + 1, n_features))  # The last row is that of POOLED.
    for owner, splits, _ in rounds:
        np.add.at(gains[owner], splits["feature"], splits["gain"])
    used = gains > 0
    universal = used[POOLED] | used[:POOLED].all(axis=0)
    return ranked_selection(universal, used[:POOLED], gains.sum(axis=0))


def _rows(data: BoostingData, owner: int) -> slice:
    return slice(None) if owner == POOLED else data.separate.rows(owner)


def _offer(
    data: BoostingData, owner: int, residuals: Floats, settings: BoUTSSettings
) -> tuple[Round, Floats]:
    """The owner's next tree, and the residuals that it would leave in the owner's rows."""
    binned, task = (data.pooled, 0) if owner == POOLED else (data.separate, owner)
    trial, rows = residuals.copy(), _rows(data, owner)
    # With one task and no penalty, BoUTS grows an ordinary regression tree.
    (tree,) = Grower(binned, [task], np.arange(len(binned.codes)), [], 0.0, settings).grow(trial)
    drop = float(np.sum(residuals[rows] ** 2 - trial[rows] ** 2))
    return Round(owner, tree[tree["feature"] != LEAF], drop), trial[rows]
