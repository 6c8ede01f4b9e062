"""The gains of splitting nodes on features, from histograms of one task's residuals.

A row's `pair` is its weighted residual and its weight. A histogram holds the sum of the pairs for
each code. A gain is the drop in the weighted sum of squared residuals, or 0 if no split is allowed.
"""

import math

import numpy as np

from shapelab.core.compiled import Floats, Ints, Mask, kernel, whole
from shapelab.selection.binning import BLANK, DENSE, BinnedTasks, Rows
from shapelab.selection.vectors import add_pair, drain

_N_CODES = BLANK + 1
_UNROLLED = 8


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
    floors: Floats,
    min_leaf: float,
) -> Floats:
    """Each feature's best gain in each node of a tree, from one pass over its column.

    The result has the shape of `floors`, (n_features, n_nodes). A gain below its floor may be
    given as 0, so an infinite floor skips the node. Rows are counted in the deepest node that
    holds them, and `totals` has the sum of the pairs in each node. A parent precedes its two
    children, which are neighbours, and the root's parent is -1.
    """
    n_nodes, begin, end = len(parents), binned.starts[task], binned.starts[task + 1]
    gains, histograms = np.zeros(floors.shape), np.zeros((n_nodes, _N_CODES, 2))
    # A parent takes over its right child's running sums, which keeps them all in the nearest cache.
    # Slot 0 is for levels in another order.
    lefts, slots = np.zeros((n_nodes + 1, 2, _N_CODES)), np.empty(n_nodes, np.uint64)
    needed, right_child = np.zeros(n_nodes, np.bool_), np.zeros(n_nodes, np.int64)
    for node in range(1, n_nodes):
        right_child[parents[node]] = node
    for node in range(n_nodes - 1, -1, -1):
        slots[node] = slots[right_child[node]] if right_child[node] > 0 else np.uint64(node + 1)
    for node in range(n_nodes):
        needed[node] = node > 0 and needed[parents[node]]
        for at in range(len(features)):
            needed[node] |= floors[at, node] < np.inf
    own_pairs, n_blocks = pairs[begin:end], (end - begin) // _UNROLLED
    firsts = np.empty(end - begin, np.uint32)  # Where each row's histogram begins.
    for row in range(end - begin):
        firsts[row] = node_of_row[begin + row] * _N_CODES
    for at in range(len(features)):
        feature = features[at]
        n_bins, usual = binned.n_bins[task, feature], binned.usual[task, feature]
        column = binned.codes[feature]
        if usual == DENSE:
            column = column[begin:end]
            for block in range(n_blocks):
                for step in range(_UNROLLED):
                    k = np.uint64(_UNROLLED * block + step)
                    add_pair(histograms, firsts[k] + column[k], own_pairs, k)
            for row in range(_UNROLLED * n_blocks, len(column)):
                add_pair(histograms, firsts[row] + column[row], own_pairs, row)
        else:
            span = binned.unusual_spans[task, feature]
            for listed in binned.unusual_rows[span[0] : span[1]]:
                add_pair(histograms, node_of_row[listed] * _N_CODES + column[listed], pairs, listed)

        for node in range(n_nodes - 1, -1, -1):
            if not needed[node]:
                continue
            total, weight, slot = totals[node, 0], totals[node, 1], slots[node]
            if right_child[node] > 0:
                other = slots[right_child[node] - 1]
                for part in range(2):
                    for code in range(n_bins):
                        lefts[slot, part, code] += lefts[other, part, code]
                    lefts[slot, part, BLANK] += lefts[other, part, BLANK]
            else:
                drain(histograms, node, n_bins, lefts, slot)
                if usual != DENSE:
                    _add_usual_rows(lefts, slot, n_bins, usual, total, weight)
            floor = floors[at, node]
            if floor < np.inf:
                if binned.categorical[feature]:
                    _reorder(lefts[slot], n_bins, histograms[node])
                    slot = np.uint64(0)
                    drain(histograms, node, n_bins, lefts, slot)
                gains[at, node] = _best_gain(lefts, slot, n_bins, total, weight, min_leaf, floor)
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
        add_pair(histogram, column[row], pairs, row)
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
def _reorder(lefts: Floats, n_levels: int, histogram: Floats) -> None:
    """Overwrite `histogram` with the levels of these running sums, in order of mean residual."""
    for part in range(2):
        for code in range(n_levels):
            histogram[code, part] = lefts[part, code] - (lefts[part, code - 1] if code else 0.0)
        histogram[BLANK, part] = lefts[part, BLANK]
    _sort_levels(histogram, n_levels)


@kernel
def _best_gain(
    lefts: Floats,
    slot: np.uint64,
    n_bins: int,
    total: float,
    weight: float,
    min_leaf: float,
    floor: float,
) -> float:
    """The gain that `best_split` finds, to the bit, by loops that compile to vector code.

    Division is the slow step, so it is left out until some cut is seen to reach the `floor`.
    """
    best, least = 0, floor * weight * (1 - 1e-9)
    for blanks_left in range(2 if lefts[slot, 1, BLANK] > 0 else 1):
        blank_sum, n_blank = (
            blanks_left * lefts[slot, 0, BLANK],
            blanks_left * lefts[slot, 1, BLANK],
        )
        n_reaching = int(floor <= 0)
        for code in range(0 if n_reaching else n_bins):
            left_sum, n_left = lefts[slot, 0, code] + blank_sum, lefts[slot, 1, code] + n_blank
            n_right = weight - n_left
            contrast = left_sum * n_right - (total - left_sum) * n_left
            n_reaching += contrast * contrast > n_left * n_right * least
        for code in range(n_bins if n_reaching else 0):
            left_sum, n_left = lefts[slot, 0, code] + blank_sum, lefts[slot, 1, code] + n_blank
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
def _add_usual_rows(
    lefts: Floats, slot: np.uint64, n_bins: int, usual: int, total: float, weight: float
) -> None:
    """Give the usual code what the listed rows leave of the node's totals."""
    for part in range(2):
        listed = lefts[slot, part, BLANK] + lefts[slot, part, n_bins - 1]
        rest = (weight if part else total) - listed
        if usual == BLANK:
            lefts[slot, part, BLANK] += rest
        for code in range(usual, n_bins):
            lefts[slot, part, code] += rest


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
