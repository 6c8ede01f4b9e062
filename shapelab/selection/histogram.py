"""The gains of splitting nodes on features, from histograms of one task's residuals.

A row's `pair` is its weighted residual and its weight. A histogram holds the sum of the pairs for
each code. A gain is the drop in the weighted sum of squared residuals, or 0 if no split is allowed.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from shapelab.core.compiled import Floats, Ints, Mask, kernel, whole
from shapelab.selection.binning import BLANK, DENSE, BinnedTasks, Rows

_N_CODES = BLANK + 1


def on_exact_grid(values: Floats, total: float | None = None) -> Floats:
    """Round values so that any sum of them is exact.

    Their absolute values sum to at most `total`, which leaves so many bits for fractions. For a
    standardised task's residuals, that is the number of rows. With exact sums, two features that
    divide a node alike tie exactly, and the order of the rows cannot change a split.
    """
    scale = 2.0 ** (52 - math.frexp(len(values) if total is None else total)[1])
    return np.rint(values * scale) / scale


@kernel
def gain_table(
    binned: BinnedTasks,
    task: int,
    features: Ints,
    pairs: Floats,
    node_of_row: Rows,
    parents: Ints,
    totals: Floats,
    wanted: Mask,
    min_leaf: float,
) -> Floats:
    """Each feature's best gain in each `wanted` node of a tree, from one pass over its column.

    Rows are counted in the deepest node that holds them, and a wanted node's histogram is the sum
    of its children's. `totals` has the sum of the pairs in each node. A parent precedes its
    children, and the root's is -1. The result has shape (n_nodes, n_features).
    """
    n_nodes, begin, end = len(parents), binned.starts[task], binned.starts[task + 1]
    needed = wanted.copy()
    for node in range(1, n_nodes):
        needed[node] |= needed[parents[node]]
    gains, histograms = np.zeros((n_nodes, len(features))), np.zeros((n_nodes, _N_CODES, 2))
    flat, lefts = histograms.reshape(n_nodes, 2 * _N_CODES), np.empty((2, _N_CODES))
    own_pairs, own_nodes = pairs[begin:end], node_of_row[begin:end]
    for at in range(len(features)):
        feature = features[at]
        n_bins, usual = binned.n_bins[task, feature], binned.usual[task, feature]
        column = binned.codes[feature]
        if usual == DENSE:
            column = column[begin:end]
            for row in range(len(column)):
                _add_pair(histograms, own_nodes[row] * _N_CODES + column[row], own_pairs, row)
        else:
            span = binned.unusual_spans[task, feature]
            for listed in binned.unusual_rows[span[0] : span[1]]:
                _add_pair(
                    histograms, node_of_row[listed] * _N_CODES + column[listed], pairs, listed
                )

        for node in range(n_nodes - 1, -1, -1):
            if not needed[node]:
                continue
            own, histogram = flat[node], histograms[node]
            if node > 0 and needed[parents[node]]:
                above = flat[parents[node]]
                for cell in range(2 * n_bins):
                    above[cell] += own[cell]
                _add_pair(above, BLANK, own, BLANK)
            if wanted[node]:
                total, weight = totals[node, 0], totals[node, 1]
                if usual != DENSE:
                    _fill_usual_bin(histogram, n_bins, usual, total, weight)
                if binned.categorical[feature]:
                    _sort_levels(histogram, n_bins)
                gains[node, at] = _best_gain(histogram, n_bins, total, weight, min_leaf, lefts)
            for cell in range(2 * n_bins):
                own[cell] = 0.0
            own[2 * BLANK] = own[2 * BLANK + 1] = 0.0
    return gains


@kernel
def best_split(
    binned: BinnedTasks,
    task: int,
    feature: int,
    rows: Rows,
    pairs: Floats,
    min_leaf: float,
    goes_left: Mask,
) -> tuple[float, int]:
    """The largest gain in the node that holds `rows`, and the last ordered code that goes left.

    Overwrites `goes_left`, which has an entry for each code. Blanks, and levels that the node
    lacks, follow its larger side if it has no blank to learn from.
    """
    column, n_bins = binned.codes[feature], binned.n_bins[task, feature]
    histogram = np.zeros((_N_CODES, 2))
    for row in rows:
        _add_pair(histogram, column[row], pairs, row)
    blank_sum, n_blank = histogram[BLANK, 0], histogram[BLANK, 1]
    total, weight = blank_sum, n_blank
    for code in range(n_bins):
        total, weight = total + histogram[code, 0], weight + histogram[code, 1]
    order = _sort_levels(histogram, n_bins if binned.categorical[feature] else whole(0))

    best, cut, blanks_left = 0.0, 0, False
    left_sum, n_left = 0.0, 0.0
    for code in range(n_bins):
        if histogram[code, 1] == 0:
            continue
        left_sum, n_left = left_sum + histogram[code, 0], n_left + histogram[code, 1]
        gain = _gain(left_sum, n_left, total, weight, min_leaf)
        if gain > best:
            best, cut, blanks_left = gain, code, n_blank == 0 and 2 * n_left > weight
        if n_blank > 0:
            gain = _gain(left_sum + blank_sum, n_left + n_blank, total, weight, min_leaf)
            if gain > best:
                best, cut, blanks_left = gain, code, True
    for code in range(_N_CODES):
        goes_left[code] = code <= cut
    for place in range(len(order)):
        goes_left[order[place]] = place <= cut if histogram[place, 1] > 0 else blanks_left
    goes_left[BLANK] = blanks_left
    return best, cut


@kernel
def _best_gain(
    histogram: Floats, n_bins: int, total: float, weight: float, min_leaf: float, lefts: Floats
) -> float:
    """The gain that `best_split` finds, to the bit, by loops that compile to vector code."""
    left_sum, n_left = 0.0, 0.0
    for code in range(n_bins):
        left_sum, n_left = left_sum + histogram[code, 0], n_left + histogram[code, 1]
        lefts[0, code], lefts[1, code] = left_sum, n_left
    best = 0
    for blanks_left in range(2 if histogram[BLANK, 1] > 0 else 1):
        blank_sum, n_blank = blanks_left * histogram[BLANK, 0], blanks_left * histogram[BLANK, 1]
        for code in range(n_bins):
            left_sum, n_left = lefts[0, code] + blank_sum, lefts[1, code] + n_blank
            gain = _gain(left_sum, n_left, total, weight, min_leaf)
            # Floats from 0 up have the order of their bits, and only an integer maximum vectorises.
            best = max(best, np.float64(gain).view(np.int64))  # type: ignore[assignment]
    return np.int64(best).view(np.float64)


@kernel
def _gain(left_sum: float, n_left: float, total: float, weight: float, min_leaf: float) -> float:
    """Friedman's score, in a form that gives the same bits when the sides are swapped."""
    n_right = weight - n_left
    contrast = left_sum * n_right - (total - left_sum) * n_left
    gain = contrast * contrast / (n_left * n_right * weight)
    return gain if (n_left >= min_leaf) & (n_right >= min_leaf) else 0.0


@kernel
def _fill_usual_bin(
    histogram: Floats, n_bins: int, usual: int, total: float, weight: float
) -> None:
    """Give the usual code what the listed rows leave of the node's totals."""
    total, weight = total - histogram[BLANK, 0], weight - histogram[BLANK, 1]
    for code in range(n_bins):
        total, weight = total - histogram[code, 0], weight - histogram[code, 1]
    histogram[usual, 0], histogram[usual, 1] = total, weight


@kernel
def _sort_levels(histogram: Floats, n_levels: int) -> Ints:
    """Sort the bins by mean residual, and return their codes in that order.

    The best division of the levels into two sets is a cut in this order (Fisher, 1958).
    """
    order, means = np.empty(n_levels, np.int64), np.empty(n_levels)
    for code in range(n_levels):
        total, weight = histogram[code, 0], histogram[code, 1]
        mean, at = total / weight if weight > 0 else np.inf, code
        while at > 0 and means[at - 1] > mean:
            order[at], means[at] = order[at - 1], means[at - 1]
            histogram[at, 0], histogram[at, 1] = histogram[at - 1, 0], histogram[at - 1, 1]
            at -= 1
        order[at], means[at], histogram[at, 0], histogram[at, 1] = code, mean, total, weight
    return order


def _typed_add_pair(_: Any, sums: Any, cell: Any, pairs: Any, row: Any) -> Any:
    """Add pair `row` of `pairs` to pair `cell` of `sums`. Both are C-ordered float64 arrays.

    numba would emit two loads, additions and stores, which halves the speed of a histogram.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def address(at: int) -> Any:
            array = context.make_array(signature.args[at])(context, builder, arguments[at])
            first = builder.bitcast(array.data, ir.VectorType(ir.DoubleType(), 2).as_pointer())
            return builder.gep(first, [arguments[at + 1]])

        target = address(0)
        added = builder.fadd(builder.load(target, align=8), builder.load(address(2), align=8))
        builder.store(added, target, align=8)

    if all(array.layout == "C" and array.dtype == types.float64 for array in (sums, pairs)):
        return types.void(sums, types.intp, pairs, types.intp), generate
    return None


_add_pair: Any = intrinsic(_typed_add_pair)
