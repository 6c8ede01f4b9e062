"""MultiBoost (Chapelle and others, 2011): a round adds one tree, for all tasks or for one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapelab.baselines.ranking import ranked_selection
from shapelab.baselines.scaling import standardised
from shapelab.baselines.trees import FittedTree, fit_tree
from shapelab.core.compiled import Floats, Ints
from shapelab.core.selection import Selection
from shapelab.selection.binning import Codes, bin_tasks

POOLED = -1
"""The owner of a tree that serves every task. Other owners are the tasks' positions."""


@dataclass(frozen=True)
class BoostingData:
    """The standardised targets, one task after another, and each owner's codes and rows of them.

    The lists hold the tasks and then, last, `POOLED`. Codes have shape (n_rows, n_features).
    """

    codes: list[Codes]
    rows: list[slice]
    targets: Floats


class Round(NamedTuple):
    """A tree's owner, its splits' features and gains, and the squared error that it removes."""

    owner: int
    features: list[int]
    gains: list[float]
    drop: float


def bin_for_boosting(
    X: Floats, task_rows: list[Ints], targets: list[Floats], max_bins: int
) -> BoostingData:
    """A pooled tree has one threshold for all tasks, so it sees each task standardised."""
    separate = bin_tasks(X, task_rows, max_bins)
    parts = [separate.rows(task) for task in range(len(task_rows))]
    stacked = np.empty((separate.starts[-1], X.shape[1]))
    for part, rows in zip(parts, task_rows, strict=True):
        own = X[rows]
        stacked[part] = np.where(np.isfinite(own), standardised(own), np.nan)
    pooled = bin_tasks(stacked, [np.arange(len(stacked))], max_bins)
    by_column = [*(separate.codes[:, part] for part in parts), pooled.codes]
    return BoostingData(
        [np.ascontiguousarray(codes.T) for codes in by_column],
        [*parts, slice(None)],
        np.concatenate([standardised(y) for y in targets]),
    )


def boost_rounds(
    data: BoostingData, n_rounds: int, max_depth: int, learning_rate: float, min_leaf: int
) -> list[Round]:
    """The tree that each round keeps. Boosting ends early once no tree lowers the error."""
    residuals, owners = np.array(data.targets), range(POOLED, len(data.rows) - 1)

    def offer(owner: int) -> tuple[float, FittedTree]:
        tree = fit_tree(data.codes[owner], residuals[data.rows[owner]], max_depth, min_leaf)
        # A leaf's value is its mean residual, which gives the drop in closed form.
        return learning_rate * (2 - learning_rate) * float(np.sum(tree.fitted**2)), tree

    offers: dict[int, tuple[float, FittedTree]] = {}
    rounds, stale = [], list(owners)
    for _ in range(n_rounds):
        offers |= {owner: offer(owner) for owner in stale}
        winner = max(owners, key=lambda owner: offers[owner][0])
        drop, tree = offers[winner]
        if drop == 0:
            break
        rounds.append(Round(winner, tree.features, tree.gains, drop))
        residuals[data.rows[winner]] -= learning_rate * tree.fitted
        # One task's tree leaves the other tasks' residuals, and so their offers, as they are.
        stale = list(owners) if winner == POOLED else [POOLED, winner]
    return rounds


def used_features(data: BoostingData, rounds: list[Round]) -> Selection:
    """A feature is universal if a pooled tree or every task uses it. The most gain comes first."""
    gains = np.zeros((len(data.codes), data.codes[POOLED].shape[1]))
    for each in rounds:
        for feature, gain in zip(each.features, each.gains, strict=True):
            gains[each.owner, feature] += gain
    used = gains > 0
    universal = used[POOLED] | used[:POOLED].all(axis=0)
    return ranked_selection(universal, used[:POOLED], gains.sum(axis=0))
