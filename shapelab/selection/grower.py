"""Grow multitask trees: the tasks share each node's feature, and choose their own thresholds."""

from collections import deque

import numpy as np

from shapelab.core.compiled import Floats, Ints
from shapelab.selection.binning import BinnedTasks
from shapelab.selection.histogram import on_exact_grid
from shapelab.selection.predictor import LEAF, NODE
from shapelab.selection.settings import BoUTSSettings
from shapelab.selection.splitting import maximin_split, partition


class Grower:
    """Grows successive trees for some tasks, and remembers the features that they have paid for.

    With one task, these are the penalised trees of gradient-boosted feature selection.

    Parameters
    ----------
    ranking : array of feature positions
        All features, in the order in which they win ties.
    used : list of feature positions
        The features that are free from the start.
    """

    def __init__(
        self,
        binned: BinnedTasks,
        tasks: list[int],
        ranking: Ints,
        used: list[int],
        penalty: float,
        settings: BoUTSSettings,
    ) -> None:
        self.binned, self.tasks, self.penalty, self.settings = binned, tasks, penalty, settings
        self.n_bins = binned.n_bins[tasks]
        self.usable = ranking[(self.n_bins[:, ranking] > 1).all(axis=0)]
        self.used = list(used)
        self._order_candidates()

    def grow(self, residuals: Floats) -> list[np.ndarray]:
        """Fit a tree per task, level by level, and subtract it from the task's `residuals`."""
        binned, settings = self.binned, self.settings
        parts = [binned.rows(task) for task in self.tasks]
        rows = np.concatenate([np.arange(part.start, part.stop) for part in parts])
        targets = np.concatenate([on_exact_grid(residuals[part]) for part in parts])
        ends = np.cumsum([0, *(part.stop - part.start for part in parts)])

        trees: list[list[tuple]] = [[] for _ in self.tasks]
        waiting = deque([(np.column_stack([ends[:-1], ends[1:]]), 0)])
        while waiting:
            spans, depth = waiting.popleft()
            feature, gains, cuts, blanks_left = maximin_split(
                binned.codes,
                self.n_bins,
                rows,
                targets,
                spans,
                self.candidates if depth < settings.max_depth else self.candidates[:0],
                len(self.used),
                self.penalty,
                settings.min_samples_leaf,
            )
            if feature == LEAF:
                for tree, (begin, end) in zip(trees, spans, strict=True):
                    value = settings.learning_rate * targets[begin:end].sum() / (end - begin)
                    residuals[rows[begin:end]] -= value
                    tree.append((LEAF, 0.0, False, 0, value, 0.0))
                continue

            if feature not in self.used:
                self.used.append(feature)
                self._order_candidates()
            left_child = len(trees[0]) + len(waiting) + 1
            middles = np.empty(len(spans), dtype=np.int64)
            for at, (begin, end) in enumerate(spans):
                cut, side = cuts[at], blanks_left[at]
                threshold = binned.edges[self.tasks[at], feature, cut]
                trees[at].append((feature, threshold, side, left_child, 0.0, gains[at]))
                middles[at] = begin + partition(
                    binned.codes[feature], cut, side, rows[begin:end], targets[begin:end]
                )
            waiting.append((np.column_stack([spans[:, 0], middles]), depth + 1))
            waiting.append((np.column_stack([middles, spans[:, 1]]), depth + 1))
        return [np.array(tree, dtype=NODE) for tree in trees]

    def _order_candidates(self) -> None:
        unused = self.usable[~np.isin(self.usable, self.used)]
        self.candidates = np.concatenate([np.array(self.used, dtype=np.int64), unused])
