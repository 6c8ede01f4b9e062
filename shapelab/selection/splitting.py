"""Equation 4 of the BoUTS paper: each node takes the feature whose smallest gain is largest."""

from typing import NamedTuple

import numpy as np

from shapelab.core.compiled import Floats, Ints, Mask, kernel
from shapelab.selection.binning import BLANK, BinnedTasks, Rows
from shapelab.selection.histogram import best_split, gain_table
from shapelab.selection.predictor import LEAF

# Targets have unit variance, so a smaller gain is rounding and must not select a feature.
LEAST_GAIN = 1e-12


class Workspace(NamedTuple):
    """Arrays with an entry for each binned row. A tree touches only the rows of its own tasks.

    `pairs` (see `histogram`) and the weighted `squares` of the residuals are input. Growing a tree
    overwrites the rest: `node_of_row` is the deepest node of each row that was open to a split.
    """

    pairs: Floats
    squares: Floats
    node_of_row: Rows
    leaf_of_row: Rows
    order: Rows
    spare: Rows

    @classmethod
    def of(cls, n_rows: int) -> "Workspace":
        rows = (np.empty(n_rows, dtype=np.uint32) for _ in range(4))
        return cls(np.empty((n_rows, 2)), np.empty(n_rows), *rows)


class Search(NamedTuple):
    """What a tree may split on.

    Attributes
    ----------
    tasks, min_leaf : arrays of shape (n_tasks,)
        The tasks, smallest first, and the least weight of a leaf in each.
    priority : array of shape (n_features,)
        The lower one wins a tie. A feature is free if its priority is below `n_features`.
    prices : array of shape (n_tasks, n_features)
        What any other feature pays for its first split.
    variances : array of shape (n_tasks,)
        Where not 0, the task's prices are multiples of this or the node's variance, if larger.
    """

    tasks: Ints
    min_leaf: Floats
    priority: Ints
    prices: Floats
    variances: Floats
    max_depth: int


class Opening(NamedTuple):
    """A split for the root of a one-task tree, which stands unless another beats its `score`."""

    feature: int = LEAF
    cut: int = 0
    score: float = LEAST_GAIN


class Tree(NamedTuple):
    """A multitask tree's nodes, level by level. The second axis, if any, is the search's tasks.

    A right child follows the `left` one. `score` is a split's smallest gain, less any price, and
    `priority` is what its feature had at the time. `totals` sums the pairs and the squares, and
    `price_scale` multiplies the prices.
    """

    feature: Ints
    left: Ints
    parent: Ints
    depth: Ints
    score: Floats
    priority: Ints
    gain: Floats
    cut: Ints
    goes_left: Mask
    totals: Floats
    price_scale: Floats


def grow_tree(
    binned: BinnedTasks, work: Workspace, search: Search, candidates: Ints, opening: Opening
) -> Tree:
    """The best tree on the `candidates`. A feature is free from its first split on."""
    smallest = binned.rows(search.tasks[0])
    size = min(2 ** (search.max_depth + 1), 2 * (smallest.stop - smallest.start))
    shape = size, len(search.tasks)
    tree = Tree(
        feature=np.full(size, LEAF),
        left=np.zeros(size, dtype=np.int64),
        parent=np.full(size, -1),
        depth=np.zeros(size, dtype=np.int64),
        score=np.full(size, LEAST_GAIN),
        priority=np.full(size, -1),
        gain=np.zeros(shape),
        cut=np.zeros(shape, dtype=np.int64),
        goes_left=np.zeros((*shape, BLANK + 1), dtype=bool),
        totals=np.zeros((*shape, 3)),
        price_scale=np.ones(shape),
    )
    if opening.feature != LEAF:
        tree.feature[0], tree.cut[0], tree.score[0] = opening
        tree.goes_left[0, 0, : opening.cut + 1] = True
    search = search._replace(priority=search.priority.copy())
    spans = np.empty((*shape, 2), dtype=np.int64)
    n_nodes = _grow(binned, work, search, candidates, tree, spans)
    return Tree._make(field[:n_nodes] for field in tree)


@kernel
def _grow(
    binned: BinnedTasks, work: Workspace, search: Search, candidates: Ints, tree: Tree, spans: Ints
) -> int:
    """Fill in `tree`, and count its nodes. A node's rows in a task are a span of `work.order`."""
    n_tasks, n_features = search.prices.shape
    order, node_of_row, leaf_of_row = work.order, work.node_of_row, work.leaf_of_row
    pairs, squares = work.pairs, work.squares
    for at in range(n_tasks):
        task = search.tasks[at]
        spans[0, at, 0], spans[0, at, 1] = binned.starts[task], binned.starts[task + 1]
        for row in range(spans[0, at, 0], spans[0, at, 1]):
            order[row] = row
    n_free = 0
    for feature in range(n_features):
        n_free += search.priority[feature] < n_features

    first, n_nodes = 0, 1
    while first < n_nodes:
        last, is_open = n_nodes, tree.depth[first] < search.max_depth
        floors, totals = np.zeros((len(candidates), last)), np.zeros((last, 2))
        for index in range(len(candidates)):
            for node in range(first):
                floors[index, node] = np.inf
        for node in range(first, last):
            for at in range(n_tasks):
                total, weight, square = 0.0, 0.0, 0.0
                for row in order[spans[node, at, 0] : spans[node, at, 1]]:
                    total, weight = total + pairs[row, 0], weight + pairs[row, 1]
                    square += squares[row]
                    leaf_of_row[row] = node
                    if is_open:
                        node_of_row[row] = node
                sums = tree.totals[node, at]
                sums[0], sums[1], sums[2] = total, weight, square
                if search.variances[at] > 0:
                    mean = total / weight
                    variance = square / weight - mean * mean
                    tree.price_scale[node, at] = max(variance, search.variances[at])
            totals[node, 0], totals[node, 1] = tree.totals[node, 0, 0], tree.totals[node, 0, 1]
        if not is_open:
            break
        bounds = gain_table(
            binned,
            search.tasks[0],
            candidates,
            pairs,
            node_of_row,
            tree.parent[:last],
            totals,
            floors,
            search.min_leaf[0],
        )
        for node in range(first, last):
            _choose_split(binned, work, search, candidates, bounds[:, node], tree, spans, node)
            feature = tree.feature[node]
            if feature == LEAF:
                continue
            if search.priority[feature] >= n_features:
                search.priority[feature], n_free = n_free, n_free + 1
            left = tree.left[node] = n_nodes
            n_nodes += 2
            for child in range(left, n_nodes):
                tree.parent[child], tree.depth[child] = node, tree.depth[node] + 1
            for at in range(n_tasks):
                begin, end = spans[node, at, 0], spans[node, at, 1]
                column, sides = binned.codes[feature], tree.goes_left[node, at]
                middle = begin + _partition(column, sides, order[begin:end], work.spare[begin:end])
                spans[left, at, 0], spans[left, at, 1] = begin, middle
                spans[left + 1, at, 0], spans[left + 1, at, 1] = middle, end
        first = last
    return n_nodes


@kernel
def _choose_split(
    binned: BinnedTasks,
    work: Workspace,
    search: Search,
    candidates: Ints,
    bounds: Floats,
    tree: Tree,
    spans: Ints,
    node: int,
) -> None:
    """Write the node's best split into `tree`, and overwrite `bounds`, the first task's gains.

    Those gains bound the scores, so candidates are tried in their order, and one is dropped as soon
    as a task's gain loses to the best so far. Neither can change the result.
    """
    n_tasks, n_features = search.prices.shape
    gains, cuts = np.zeros(n_tasks), np.zeros(n_tasks, np.int64)
    goes_left = np.zeros((n_tasks, BLANK + 1), np.bool_)
    for index in range(len(candidates)):
        if search.priority[candidates[index]] >= n_features:
            bounds[index] -= search.prices[0, candidates[index]] * tree.price_scale[node, 0]
    for _ in range(len(candidates)):
        top = 0
        for index in range(len(candidates)):
            if bounds[index] > bounds[top]:
                top = index
        feature, score, best = candidates[top], bounds[top], tree.score[node]
        if score < best:
            break
        bounds[top], priority = -np.inf, search.priority[feature]
        wins_tie, wins = priority < tree.priority[node], True
        for at in range(n_tasks + 1):
            wins = score > best or (score == best and wins_tie)
            if at == n_tasks or not wins:
                break
            rows = work.order[spans[node, at, 0] : spans[node, at, 1]]
            task, min_leaf = search.tasks[at], search.min_leaf[at]
            gains[at], cuts[at] = best_split(
                binned, task, feature, rows, work.pairs, min_leaf, goes_left[at]
            )
            price = search.prices[at, feature] * tree.price_scale[node, at]
            score = min(score, gains[at] - price if priority >= n_features else gains[at])
        if wins:
            tree.feature[node], tree.score[node], tree.priority[node] = feature, score, priority
            for at in range(n_tasks):
                tree.gain[node, at], tree.cut[node, at] = gains[at], cuts[at]
                for code in range(BLANK + 1):
                    tree.goes_left[node, at, code] = goes_left[at, code]


@kernel
def _partition(column: np.ndarray, goes_left: Mask, rows: Rows, spare: Rows) -> int:
    """Move the rows that go left to the front of `rows`, and count them.

    Each side keeps its order, so the children still read a column from start to end. Every row is
    written to both sides, because a branch here would be mispredicted half of the time.
    """
    n_left = 0
    for k in range(len(rows)):
        row = rows[k]
        rows[np.uint64(n_left)] = spare[np.uint64(k - n_left)] = row
        n_left += int(goes_left[column[row]])
    for k in range(len(rows) - n_left):
        rows[n_left + k] = spare[k]
    return n_left
