"""The best threshold of one feature in one node of one task, from a histogram of its residuals."""

import numpy as np

from shapelab.core.compiled import Floats, Ints, kernel
from shapelab.selection.binning import BLANK, Codes


def on_exact_grid(residuals: Floats) -> Floats:
    """Round a standardised task's residuals so that any sum of them is exact.

    Their absolute values sum to at most the number of rows, which leaves this many bits for
    fractions. With exact sums, two features that divide a node alike tie exactly, and the order of
    the rows cannot change a split.
    """
    scale = 2.0 ** (52 - len(residuals).bit_length())
    return np.rint(residuals * scale) / scale


@kernel
def best_threshold(
    codes: Codes, n_bins: int, rows: Ints, residuals: Floats, min_leaf: int, histogram: Floats
) -> tuple[float, int, bool]:
    """The largest gain, the last code that goes left, and whether blanks go left.

    The gain is the drop in the sum of squared residuals, and 0 if no split is allowed. `codes` is
    the feature's whole column, and `residuals[k]` belongs to `rows[k]`. `histogram` is work space
    of shape (256, 2).
    """
    for code in range(n_bins):
        histogram[code, 0] = histogram[code, 1] = 0.0
    histogram[BLANK, 0] = histogram[BLANK, 1] = 0.0
    total, count = 0.0, float(len(rows))
    for k in range(len(rows)):
        code = codes[np.uint64(rows[k])]  # Unsigned, so numba adds no test for negative indices.
        histogram[code, 0] += residuals[k]
        histogram[code, 1] += 1.0
        total += residuals[k]

    blank_sum, n_blank = histogram[BLANK, 0], histogram[BLANK, 1]
    best, best_code, blanks_left = 0.0, 0, False
    left_sum, n_left = 0.0, 0.0
    for code in range(n_bins):
        if histogram[code, 1] == 0:
            continue
        left_sum += histogram[code, 0]
        n_left += histogram[code, 1]
        gain = _gain(left_sum, n_left, total, count, min_leaf)
        if gain > best:
            # With no blank to learn from, a future one follows the larger side.
            best, best_code, blanks_left = gain, code, n_blank == 0 and 2 * n_left > count
        if n_blank > 0:
            gain = _gain(left_sum + blank_sum, n_left + n_blank, total, count, min_leaf)
            if gain > best:
                best, best_code, blanks_left = gain, code, True
    return best, best_code, blanks_left


@kernel
def _gain(left_sum: float, n_left: float, total: float, count: float, min_leaf: int) -> float:
    """Friedman's score, in a form that gives the same bits when the sides are swapped."""
    n_right = count - n_left
    if n_left < min_leaf or n_right < min_leaf:
        return 0.0
    return (left_sum * n_right - (total - left_sum) * n_left) ** 2 / (n_left * n_right * count)
