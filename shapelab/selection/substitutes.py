"""Features that order the rows alike, and so can stand in for each other."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from shapelab.core.compiled import Floats, Ints, kernel
from shapelab.selection.binning import BLANK, Codes
from shapelab.selection.preparation import PreparedTasks

LEAST_CORRELATION = 0.9
# The error of a correlation of 0.9 is then about 0.003.
_MOST_ROWS = 4000

Substitutes = dict[int, dict[int, float]]
"""For each selected feature, the others and their absolute correlation with it, highest first."""


def near_substitutes(prepared: PreparedTasks, selected: list[list[int]]) -> Substitutes:
    """A substitute must correlate with the feature in every task that selects the feature."""
    least: dict[int, Floats] = {}
    everything = list(range(len(prepared.features)))
    for task, own in enumerate(selected):
        if own:
            for at, row in zip(own, correlations(prepared, task, own, everything), strict=True):
                least[at] = np.minimum(least.get(at, row), row)
    ranking, found = prepared.ranking, {}
    for at, row in least.items():
        near = ranking[(row[ranking] >= LEAST_CORRELATION) & (ranking != at)]
        near = near[np.argsort(-row[near], kind="stable")]
        found[at] = dict(zip(near.tolist(), row[near].tolist(), strict=True))
    return found


def feature_clusters(prepared: PreparedTasks) -> Ints:
    """A label per feature. Clusters merge while their mean correlation is that of substitutes.

    Two features' correlation is its mean over the tasks in which both vary.
    """
    ranking = prepared.ranking
    if len(ranking) == 1:
        return np.zeros(1, dtype=np.int64)
    total, varies = np.zeros((len(ranking), len(ranking))), prepared.binned.n_bins[:, ranking] > 1
    for task in range(len(prepared.tasks)):
        total += correlations(prepared, task, ranking.tolist(), ranking.tolist())
    distances = 1 - total / np.maximum(varies.T.astype(float) @ varies, 1)
    tree = linkage(squareform(np.maximum(distances, 0), checks=False), "average")
    labels = np.empty(len(ranking), dtype=np.int64)
    labels[ranking] = fcluster(tree, 1 - LEAST_CORRELATION, "distance")
    return labels


def correlations(prepared: PreparedTasks, task: int, some: list[int], among: list[int]) -> Floats:
    """The absolute Spearman correlations of `some` of the features `among` with all of those.

    They come from one task's bins. A blank has the middle rank, and levels are ranked by their
    mean target.
    """
    binned, observations = prepared.binned, prepared.observations[task]
    rows = observations.rows[:_MOST_ROWS]
    weights = np.bincount(observations.of_row, prepared.responses[task].weights)[:_MOST_ROWS]
    codes = np.array([binned.codes[at, binned.rows(task)].take(rows) for at in among])
    products = weights * prepared.responses[task].residuals(0)[rows]
    for at in np.flatnonzero(binned.categorical[among]):
        sums, sizes = (np.bincount(codes[at], each, BLANK + 1) for each in (products, weights))
        order = np.argsort(sums[:BLANK] / np.maximum(sizes[:BLANK], weights.min()), kind="stable")
        codes[at] = np.append(np.argsort(order), BLANK)[codes[at]]
    ranks = _unit_ranks(codes, weights)
    return np.abs(ranks[[among.index(at) for at in some]] @ ranks.T).round(4)


@kernel
def _unit_ranks(codes: Codes, weights: np.ndarray) -> Floats:
    """Centred ranks, scaled so that the product of two features' rows is their correlation."""
    ranks, roots = np.zeros(codes.shape), np.sqrt(weights)
    for feature in range(len(codes)):
        sizes, middles = np.zeros(BLANK + 1), np.zeros(BLANK + 1)
        for row in range(len(weights)):
            sizes[codes[feature, row]] += weights[row]
        below, square = -sizes[:BLANK].sum() / 2, 0.0
        for code in range(BLANK):
            middles[code] = below + sizes[code] / 2
            below, square = below + sizes[code], square + sizes[code] * middles[code] ** 2
        if square > 0:
            scale = 1 / np.sqrt(square)
            for row in range(len(weights)):
                ranks[feature, row] = middles[codes[feature, row]] * scale * roots[row]
    return ranks
