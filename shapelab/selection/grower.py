"""Grow multitask trees: the tasks share each node's feature, and choose their own thresholds."""

import numpy as np
from sklearn.utils import gen_even_slices

from shapelab.core.compiled import Floats, Ints
from shapelab.core.threads import in_threads
from shapelab.selection.binning import BinnedTasks
from shapelab.selection.histogram import gain_table
from shapelab.selection.splitting import Opening, Search, Tree, Workspace, grow_tree

# Below this, handing columns to another thread takes longer than reading them.
CELLS_WORTH_THREADS = 1_000_000
# A few runners-up often win further down the changed tree, which saves checking it once more.
_CHALLENGERS_PER_NODE = 4
_ROUNDING = 1e-6


class Grower:
    """Grows successive trees for some tasks, and remembers the features that they have paid for.

    Most trees use no new feature. So a tree is first grown on the used features alone, and every
    other feature is then checked against all of its nodes in one pass over the rows. Those that
    would have won a node join the candidates, and the tree is grown again. Once none would, it is
    the tree that a search of every feature at every node gives.

    The caller writes each round's residuals into `work`, and its prices into `search`.

    Parameters
    ----------
    tasks, min_leaf : arrays
        As in `Search`.
    allowed : array of feature positions
        The features that may enter, in the order in which they win ties.
    used : list of feature positions
        The features that are free from the start.
    """

    def __init__(
        self,
        binned: BinnedTasks,
        tasks: Ints,
        min_leaf: Floats,
        allowed: Ints,
        used: list[int],
        max_depth: int,
        n_threads: int = 1,
    ) -> None:
        n_features, n_rows = binned.codes.shape
        self.binned, self.n_threads, self.work = binned, n_threads, Workspace.of(n_rows)
        priority = np.full(n_features, 2 * n_features)
        priority[allowed] = n_features + np.arange(len(allowed))
        prices = np.zeros((len(tasks), n_features))
        self.search = Search(tasks, min_leaf, priority, prices, np.zeros(len(tasks)), max_depth)
        self.used: list[int] = []
        self.unused = allowed[(binned.n_bins[tasks][:, allowed] > 1).all(axis=0)]
        self.admit(used)

    def admit(self, features: list[int]) -> None:
        for feature in features:
            if feature not in self.used:
                self.search.priority[feature] = len(self.used)
                self.used.append(feature)
                self.unused = self.unused[self.unused != feature]

    def grow(self, opening: Opening) -> Tree:
        """The next tree. Its new features are not admitted yet."""
        candidates, others = np.array(self.used, dtype=np.int64), self.unused
        while True:
            tree = grow_tree(self.binned, self.work, self.search, candidates, opening)
            if not len(challengers := self._challengers(tree, others)):
                return tree
            candidates = np.concatenate([candidates, challengers])
            others = others[~np.isin(others, challengers)]

    def _challengers(self, tree: Tree, features: Ints) -> Ints:
        """The best of the features that would have won a node, checked task by task."""
        if not len(features):
            return features
        search, n_open = self.search, np.count_nonzero(tree.depth < self.search.max_depth)
        total, weight, square = tree.totals[:n_open].transpose(2, 0, 1)
        best, priority = tree.score[:n_open], tree.priority[:n_open]
        # No gain exceeds a node's sum of squares, which rules out most small nodes.
        spread = square - total * total / weight + _ROUNDING * weight
        cheapest = search.prices.take(features, axis=1).min(axis=1) * tree.price_scale[:n_open]
        wanted = (spread - cheapest >= best[:, None]).all(axis=1)
        if not wanted.any():
            return features[:0]
        scores, bar = np.full((len(features), n_open), np.inf), np.where(wanted, best, np.inf)
        for at in range(len(search.tasks)):
            prices = search.prices[at, features, None] * tree.price_scale[:n_open, at]
            gains = self._gains(tree, at, features, bar + prices)
            if not len(alive := np.flatnonzero(gains) // n_open):
                return features[:0]
            alive = np.unique(alive)
            features, scores = features[alive], np.minimum(scores[alive], (gains - prices)[alive])
            wins_ties = search.priority[features, None] < priority
            wins = (scores > best) | ((scores == best) & wins_ties)
            scores, bar = np.where(wins, scores, -np.inf), np.where(wins, best, np.inf)
        leaders = np.argsort(-scores, axis=0, kind="stable")[:_CHALLENGERS_PER_NODE]
        return features[np.unique(leaders[np.take_along_axis(wins, leaders, axis=0)])]

    def _gains(self, tree: Tree, at: int, features: Ints, floors: Floats) -> Floats:
        binned, work, task = self.binned, self.work, self.search.tasks[at]
        n_open, min_leaf = floors.shape[1], self.search.min_leaf[at]
        nodes = work.node_of_row, tree.parent[:n_open], tree.totals[:n_open, at, :2].copy()

        def table(share: slice) -> Floats:
            some, own_floors = features[share], floors[share]
            return gain_table(binned, task, some, work.pairs, *nodes, own_floors, min_leaf)

        n_cells = len(features) * (binned.starts[task + 1] - binned.starts[task])
        if self.n_threads == 1 or n_cells < CELLS_WORTH_THREADS:
            return table(slice(None))
        shares = list(gen_even_slices(len(features), self.n_threads))
        return np.vstack(in_threads(table, shares, self.n_threads))
