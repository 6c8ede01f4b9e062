"""Equation 4 of the BoUTS paper: the feature whose smallest gain over the tasks is largest."""

import numpy as np

from shapelab.core.compiled import Floats, Ints, Mask, kernel, whole
from shapelab.selection.binning import BLANK, Codes
from shapelab.selection.histogram import best_threshold

# Targets have unit variance, so a smaller gain is rounding and must not select a feature.
LEAST_GAIN = 1e-12


@kernel
def maximin_split(
    codes: Codes,
    n_bins: Ints,
    rows: Ints,
    residuals: Floats,
    spans: Ints,
    candidates: Ints,
    n_used: int,
    penalty: float,
    min_leaf: int,
) -> tuple[int, Floats, Ints, Mask]:
    """The best feature, or -1, with each task's gain, last code on the left and side for blanks.

    The node is `rows[begin:end]` for each task's `(begin, end)` in `spans`. The first `n_used`
    candidates pay no penalty, and a tie goes to the earlier candidate.

    A feature is dropped as soon as one task's gain fails to beat the best so far, which cannot
    change the result. The smallest task goes first: it is the cheapest, and usually the weakest.
    """
    n_tasks = len(spans)
    by_size = np.empty(n_tasks, np.int64)
    for task in range(n_tasks):
        at, size = task, spans[task, 1] - spans[task, 0]
        while at > 0 and spans[by_size[at - 1], 1] - spans[by_size[at - 1], 0] > size:
            by_size[at] = by_size[at - 1]
            at -= 1
        by_size[at] = task

    histogram = np.empty((BLANK + 1, 2))
    gains, cuts, lefts = np.zeros(n_tasks), np.zeros(n_tasks, np.int64), np.zeros(n_tasks, np.bool_)
    best, best_score = (-1, gains.copy(), cuts.copy(), lefts.copy()), LEAST_GAIN
    for index in range(len(candidates)):
        feature, cost = candidates[index], 0.0 if index < n_used else penalty
        score = np.inf
        for at in range(n_tasks):
            task = whole(by_size[at])
            begin, end = spans[task, 0], spans[task, 1]
            gains[task], cuts[task], lefts[task] = best_threshold(
                codes[feature],
                n_bins[task, feature],
                rows[begin:end],
                residuals[begin:end],
                min_leaf,
                histogram,
            )
            score = min(score, gains[task] - cost)
            if score <= best_score:
                break
        if score > best_score:
            best, best_score = (feature, gains.copy(), cuts.copy(), lefts.copy()), score
    return best


@kernel
def partition(codes: Codes, cut: int, blanks_left: bool, rows: Ints, residuals: Floats) -> int:
    """Move the rows that go left to the front of `rows` and `residuals`, and count them.

    Each side keeps its order, so the children still read the column from start to end.
    """
    right_rows, right_residuals = np.empty(len(rows), np.int64), np.empty(len(rows))
    n_left = n_right = 0
    for k in range(len(rows)):
        code = codes[rows[k]]
        if blanks_left if code == BLANK else code <= cut:
            rows[n_left], residuals[n_left] = rows[k], residuals[k]
            n_left += 1
        else:
            right_rows[n_right], right_residuals[n_right] = rows[k], residuals[k]
            n_right += 1
    for k in range(n_right):
        rows[n_left + k], residuals[n_left + k] = right_rows[k], right_residuals[k]
    return n_left


@kernel
def root_gains(codes: Codes, n_bins: Ints, rows: Ints, residuals: Floats) -> Floats:
    """Each feature's best gain on the whole of one task."""
    gains, histogram = np.empty(len(codes)), np.empty((BLANK + 1, 2))
    for feature in range(len(codes)):
        found = best_threshold(
            codes[feature], n_bins[feature], rows, residuals, whole(1), histogram
        )
        gains[feature] = found[0]
    return gains
