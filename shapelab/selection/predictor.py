"""One task's fitted trees as a flat array of records, which is all that prediction needs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, softmax

from shapelab.core.compiled import Floats, Ints, kernel

LEAF = -1
NODE = np.dtype(
    [
        ("feature", np.int64),  # LEAF in a leaf
        ("threshold", np.float64),  # Numbers up to this go left.
        ("left", np.int64),  # The left child's place in its tree. The right child follows it.
        ("gain", np.float64),
        ("blanks_left", np.bool_),
        ("by_level", np.bool_),
        ("levels", np.uint8, 32),  # A bit for each level that goes left, from `np.packbits`
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Output `k` is `means[k] + scale * (sum of the trees)`.

    Each tree is an array of `NODE` records, and has `values` of shape (n_outputs, n_nodes).
    """

    means: list[float]
    scale: float
    trees: list[np.ndarray]
    values: list[Floats]

    def outputs(self, X: np.ndarray) -> Floats:
        """An array of shape (n_samples, n_outputs)."""
        nodes = self._nodes()
        splits = nodes["feature"] != LEAF
        used, nodes["feature"][splits] = np.unique(nodes["feature"][splits], return_inverse=True)
        roots = np.cumsum([0, *map(len, self.trees)], dtype=np.int64)[:-1]
        values = np.hstack([np.empty((len(self.means), 0)), *self.values]).T.copy()
        columns = np.ascontiguousarray(X[:, used], dtype=np.float64)
        return self.means + self.scale * _sum_trees(nodes, values, roots, columns)

    def probabilities(self, X: np.ndarray) -> Floats:
        """A column per class, from outputs that are log-odds against the other classes."""
        odds = self.outputs(X)
        if len(self.means) == 1:
            return expit(np.hstack([-odds, odds]))
        return softmax(log_expit(odds), axis=1)

    def gains(self, n_features: int) -> Floats:
        """Each feature's gain, summed over its splits."""
        nodes = self._nodes()
        splits = nodes[nodes["feature"] != LEAF]
        return np.bincount(splits["feature"], splits["gain"], n_features).astype(np.float64)

    def _nodes(self) -> np.ndarray:
        return np.concatenate([np.empty(0, NODE), *self.trees], dtype=NODE)


@kernel
def _sum_trees(nodes: np.ndarray, values: Floats, roots: Ints, X: Floats) -> Floats:
    sums = np.zeros((len(X), values.shape[1]))
    for row in range(len(X)):
        for root in roots:
            at = root
            while nodes[at]["feature"] != LEAF:
                node = nodes[at]
                cell = X[row, node["feature"]]
                if not np.isfinite(cell):
                    left = node["blanks_left"]
                elif node["by_level"]:
                    left = (node["levels"][int(cell) >> 3] & (128 >> (int(cell) & 7))) > 0
                else:
                    left = cell <= node["threshold"]
                at = root + node["left"] + (0 if left else 1)
            for output in range(values.shape[1]):
                sums[row, output] += values[at, output]
    return sums
