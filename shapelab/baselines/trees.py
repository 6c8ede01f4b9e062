"""Plain regression trees on binned rows.

BoUTS reads one column at a time so that it can skip features. A tree with no penalty needs them
all, so it reads whole rows, and gets the larger child's histogram by subtraction.
"""

from typing import NamedTuple

import numpy as np

from shapelab.core.compiled import Floats, Ints, kernel
from shapelab.selection.binning import BLANK, Codes
from shapelab.selection.histogram import on_exact_grid
from shapelab.selection.splitting import LEAST_GAIN


class FittedTree(NamedTuple):
    """Each split's feature and drop in the sum of squares, and the mean of each row's leaf."""

    features: list[int]
    gains: list[float]
    fitted: Floats


def fit_tree(codes: Codes, residuals: Floats, max_depth: int, min_leaf: int) -> FittedTree:
    """`codes` has shape (n_rows, n_features), and `residuals` are those of a standardised task."""
    tree = FittedTree([], [], np.empty(len(codes)))
    targets, rows = on_exact_grid(residuals), np.arange(len(codes))
    waiting: list[tuple[Ints, Floats | None, int]] = [(rows, _histogram(codes, rows, targets), 0)]
    while waiting:
        rows, histogram, depth = waiting.pop()
        total, size = targets[rows].sum(), len(rows)
        if histogram is None or (split := _best_split(histogram, total, size, min_leaf))[0] < 0:
            tree.fitted[rows] = total / size
            continue
        feature, gain, cut, blanks_left = split
        tree.features.append(feature)
        tree.gains.append(gain)
        column = codes[rows, feature]
        left = np.where(column == BLANK, blanks_left, column <= cut)
        small, large = sorted([rows[left], rows[~left]], key=len)
        if depth + 1 == max_depth:
            waiting += [(small, None, max_depth), (large, None, max_depth)]
        else:
            part = _histogram(codes, small, targets)
            histogram -= part
            waiting += [(large, histogram, depth + 1), (small, part, depth + 1)]
    return tree


@kernel
def _histogram(codes: Codes, rows: Ints, targets: Floats) -> Floats:
    """The sum and count of the rows by feature and code, of shape (n_features, 256, 2)."""
    histogram = np.zeros((codes.shape[1], BLANK + 1, 2))
    for row in rows:
        own, target = codes[row], targets[row]
        for feature in range(len(own)):
            code = own[feature]
            histogram[feature, code, 0] += target
            histogram[feature, code, 1] += 1.0
    return histogram


@kernel
def _best_split(
    histogram: Floats, total: float, count: int, min_leaf: int
) -> tuple[int, float, int, bool]:
    """The feature or -1, its gain, the last code that goes left, and whether blanks go left."""
    best = (-1, LEAST_GAIN, 0, False)
    for feature in range(len(histogram)):
        blank_sum, n_blank = histogram[feature, BLANK, 0], histogram[feature, BLANK, 1]
        for blanks_left in range(2 if n_blank > 0 else 1):
            left_sum, n_left = blanks_left * blank_sum, blanks_left * n_blank
            for code in range(BLANK):
                if histogram[feature, code, 1] == 0:
                    continue
                left_sum += histogram[feature, code, 0]
                n_left += histogram[feature, code, 1]
                n_right = count - n_left
                if n_left >= min_leaf and n_right >= min_leaf:
                    contrast = left_sum * n_right - (total - left_sum) * n_left
                    gain = contrast * contrast / (n_left * n_right * count)
                    if gain > best[1]:
                        best = (feature, gain, code, blanks_left == 1)
    return best
