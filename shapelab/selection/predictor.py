"""One task's fitted trees as a flat array of records, which is all that prediction needs."""

from dataclasses import dataclass

import numpy as np

from shapelab.core.compiled import Floats, Ints, kernel

LEAF = -1
NODE = np.dtype(
    [
        ("feature", np.int64),  # LEAF in a leaf
        ("threshold", np.float64),  # Values up to this go left.
        ("blanks_left", np.bool_),
        ("left", np.int64),  # The left child's place in its tree. The right child follows it.
        ("value", np.float64),  # What a leaf adds to the standardised prediction
        ("gain", np.float64),
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Predicts `mean + scale * (sum of the trees)`. Each tree is an array of `NODE` records."""

    mean: float
    scale: float
    trees: list[np.ndarray]

    def predict(self, X: np.ndarray) -> Floats:
        nodes = self._nodes()
        splits = nodes["feature"] != LEAF
        used, nodes["feature"][splits] = np.unique(nodes["feature"][splits], return_inverse=True)
        roots = np.cumsum([0, *map(len, self.trees)], dtype=np.int64)[:-1]
        columns = np.ascontiguousarray(X[:, used], dtype=np.float64)
        return self.mean + self.scale * _sum_trees(nodes, roots, columns)

    def gains(self, n_features: int) -> Floats:
        """Each feature's gain, summed over its splits."""
        nodes = self._nodes()
        splits = nodes[nodes["feature"] != LEAF]
        return np.bincount(splits["feature"], splits["gain"], n_features).astype(np.float64)

    def _nodes(self) -> np.ndarray:
        return np.concatenate([np.empty(0, NODE), *self.trees], dtype=NODE)


@kernel
def _sum_trees(nodes: np.ndarray, roots: Ints, X: Floats) -> Floats:
    sums = np.zeros(len(X))
    for row in range(len(X)):
        for root in roots:
            node = nodes[root]
            while node["feature"] != LEAF:
                value = X[row, node["feature"]]
                left = value <= node["threshold"] if np.isfinite(value) else node["blanks_left"]
                node = nodes[root + node["left"] + (0 if left else 1)]
            sums[row] += node["value"]
    return sums
