"""The work on the data that does not depend on the penalty, so that a whole path can share it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats, Ints, Mask
from shapelab.selection.binning import BinnedTasks, bin_tasks
from shapelab.selection.histogram import gain_table
from shapelab.selection.levels import Levels
from shapelab.selection.observations import Observations, find_observations
from shapelab.selection.responses import ClassResponse, Response
from shapelab.selection.settings import BoUTSSettings
from shapelab.selection.targets import Targets


@dataclass(frozen=True)
class PreparedTasks:
    """The lists have an entry per task, and each task's rows are in the order of the binned rows.

    `ranking` lists the features in the order in which they win ties.
    """

    tasks: list[Any]
    features: list[Feature]
    binned: BinnedTasks
    targets: list[Floats]
    responses: list[Response]
    ranking: Ints

    @cached_property
    def observations(self) -> list[Observations]:
        return [
            find_observations(self.binned, task, self.ranking, target)
            for task, target in enumerate(self.targets)
        ]

    def by_size(self) -> list[int]:
        """The tasks, smallest first. Labels settle ties, so that their order changes nothing."""
        sizes = np.diff(self.binned.starts)
        return sorted(range(len(sizes)), key=lambda task: (sizes[task], str(self.tasks[task])))

    def take(self, kept: list[Mask]) -> Self:
        """Some rows of each task, in the same bins and on the same scale."""
        return replace(
            self,
            binned=self.binned.take(np.concatenate(kept)),
            targets=[target[own] for target, own in zip(self.targets, kept, strict=True)],
            responses=[each.take(own) for each, own in zip(self.responses, kept, strict=True)],
        )


def prepare_tasks(
    X: np.ndarray,
    targets: Targets,
    features: list[Feature],
    levels: Levels,
    settings: BoUTSSettings,
) -> PreparedTasks:
    """The columns of X that have `levels` hold level numbers."""
    responses = [
        (Response if classes is None else ClassResponse)(values, weights)
        for values, weights, classes in zip(
            targets.values, targets.weights, targets.classes, strict=True
        )
    ]
    weighted = any(response.weighted for response in responses)
    binned = bin_tasks(
        X,
        targets.rows,
        settings.max_bins,
        settings.n_jobs,
        [response.weights for response in responses] if weighted else None,
        np.isin(np.arange(len(features)), list(levels)),
    )
    ranking = _tie_ranking(binned, responses, features)
    return PreparedTasks(
        targets.labels.tolist(), features, binned, targets.values, responses, ranking
    )


def root_gains(
    binned: BinnedTasks, task: int, features: Ints, pairs: Floats, min_leaf: float
) -> Floats:
    """Each feature's best gain on the whole of one task. `pairs` has a row for each binned row."""
    own, in_root = pairs[binned.rows(task)], np.zeros(len(pairs), dtype=np.uint32)
    totals = np.array([[own[:, 0].sum(), own[:, 1].sum()]])
    parents, floors = np.array([-1]), np.zeros((len(features), 1))
    return gain_table(binned, task, features, pairs, in_root, parents, totals, floors, min_leaf)[
        :, 0
    ]


def _tie_ranking(binned: BinnedTasks, responses: list[Response], features: list[Feature]) -> Ints:
    """Features by the gain of one split on each whole task, then by name.

    Many features divide a small node alike. This order settles such ties without regard to column
    position.
    """
    pairs, everything = np.empty((binned.starts[-1], 2)), np.arange(len(features))
    gains = []
    for task, response in enumerate(responses):
        pairs[binned.rows(task), 0] = response.times_weights(response.residuals(0))
        pairs[binned.rows(task), 1] = response.weights
        gains.append(root_gains(binned, task, everything, pairs, response.leaf_weight(1)))
    strength = np.sort(gains, axis=0).sum(axis=0)
    return np.array(sorted(everything, key=lambda at: (-strength[at], features[at])))
