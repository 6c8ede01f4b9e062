"""A whole fit: from the prepared tasks to trees on the columns' own scales."""

from dataclasses import dataclass

import numpy as np

from shapelab.selection.binning import BLANK, BinnedTasks
from shapelab.selection.boosting import Boosted, boost
from shapelab.selection.consensus import agreed_rules
from shapelab.selection.predictor import LEAF, NODE, Ensemble
from shapelab.selection.preparation import PreparedTasks
from shapelab.selection.rules import Rules, read_rules
from shapelab.selection.settings import BoUTSSettings
from shapelab.selection.splitting import Tree
from shapelab.selection.substitutes import Substitutes, near_substitutes


@dataclass(frozen=True)
class TaskFit:
    """One task's model. Features are positions, and `entered` is in order of first use.

    `n_weakest` counts the universal splits at which this task had the smallest gain.
    """

    ensemble: Ensemble
    classes: np.ndarray | None
    entered: list[int]
    constant: list[int]
    undefined: list[int]
    n_weakest: int

    def predict(self, X: np.ndarray) -> np.ndarray:
        if self.classes is None:
            return self.ensemble.outputs(X)[:, 0]
        return self.classes[self.ensemble.probabilities(X).argmax(axis=1)]


@dataclass(frozen=True)
class Fit:
    tasks: list[TaskFit]
    universal: list[int]
    substitutes: Substitutes


def final_rules(prepared: PreparedTasks, settings: BoUTSSettings) -> Rules:
    """The rules for boosting all rows. A consensus leaves them no choice of features."""
    rules = read_rules(settings, prepared.tasks, prepared.features)
    return agreed_rules(prepared, rules, settings) if settings.consensus else rules


def fit_tasks(
    prepared: PreparedTasks, classes: list[np.ndarray | None], settings: BoUTSSettings
) -> Fit:
    boosted = boost(prepared, final_rules(prepared, settings), settings)
    shared, binned = boosted.shared, prepared.binned
    weakest = [at for tree in shared.trees for at in tree.gain[tree.feature != LEAF].argmin(axis=1)]
    tasks = [
        TaskFit(
            _ensemble(boosted, task, binned),
            classes[task],
            entered=stage.used,
            constant=np.flatnonzero(binned.n_bins[task] == 1).tolist(),
            undefined=np.flatnonzero(binned.n_bins[task] == 0).tolist(),
            n_weakest=weakest.count(shared.tasks.index(task)),
        )
        for task, stage in enumerate(boosted.own)
    ]
    return Fit(tasks, boosted.universal, near_substitutes(prepared, [t.entered for t in tasks]))


def _ensemble(boosted: Boosted, task: int, binned: BinnedTasks) -> Ensemble:
    trees, values = [], []
    for stage in (boosted.shared, boosted.own[task]):
        at = stage.tasks.index(task)
        trees += [_nodes(tree, at, task, binned) for tree in stage.trees]
        values += [by_task[at] for by_task in stage.values]
    response = boosted.own[task].responses[0]
    return Ensemble(response.means, response.scale, trees, values)


def _nodes(tree: Tree, at: int, task: int, binned: BinnedTasks) -> np.ndarray:
    nodes, splits = np.zeros(len(tree.feature), dtype=NODE), tree.feature != LEAF
    nodes["feature"], nodes["left"], nodes["gain"] = tree.feature, tree.left, tree.gain[:, at]
    nodes["blanks_left"] = tree.goes_left[:, at, BLANK]
    nodes["by_level"] = by_level = splits & binned.categorical[tree.feature]
    thresholds = binned.edges[task, tree.feature, tree.cut[:, at]]
    nodes["threshold"] = np.where(splits & ~by_level, thresholds, 0.0)
    for node in np.flatnonzero(by_level):
        feature, goes_left = tree.feature[node], tree.goes_left[node, at]
        n_levels, sides = binned.n_bins[task, feature], np.full(BLANK + 1, goes_left[BLANK])
        sides[binned.edges[task, feature, :n_levels].astype(np.int64)] = goes_left[:n_levels]
        nodes["levels"][node] = np.packbits(sides)
    return nodes
