"""Each task's features as one byte a cell."""

from typing import NamedTuple

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

from shapelab.core.compiled import Floats, Ints, Mask, kernel
from shapelab.core.threads import in_threads

Codes = NDArray[np.uint8]
Rows = NDArray[np.uint32]
"""Unsigned, so that numba adds no test for negative indices."""

BLANK = 255
"""The code of a cell that is NaN or infinite. Other cells have codes from 0 to 254."""
DENSE = -1

_CELLS_PER_BLOCK = 500_000
# A narrower block would use only part of each cache line that it reads from X.
_LEAST_BLOCK_WIDTH = 8
# Listing a row takes four bytes, so the lists add at most two thirds of a byte a cell.
_SPARSE_SHARE = 1 / 6


class BinnedTasks(NamedTuple):
    """The rows of all tasks, one task after another. Each task has its own bins.

    Attributes
    ----------
    codes : array of shape (n_features, n_rows)
    starts : array of shape (n_tasks + 1,)
        Task `t` owns the rows `starts[t]:starts[t + 1]`.
    n_bins : array of shape (n_tasks, n_features)
        0 where a feature is wholly blank in a task, and 1 where it is constant.
    edges : array of shape (n_tasks, n_features, 255)
        A value has at most code `b` exactly when it is at most edge `b`. A categorical feature's
        edge `b` is the level that has code `b`.
    categorical : array of shape (n_features,)
    usual : array of shape (n_tasks, n_features)
        The code that nearly all of a task's rows have, or `DENSE`.
    unusual_rows, unusual_spans : arrays of shape (n_listed,) and (n_tasks, n_features, 2)
        The other rows of each such column, and where each column's list begins and ends.
    """

    codes: Codes
    starts: Ints
    n_bins: Ints
    edges: Floats
    categorical: Mask
    usual: Ints
    unusual_rows: Rows
    unusual_spans: Ints

    def rows(self, task: int) -> slice:
        return slice(self.starts[task], self.starts[task + 1])

    def take(self, kept: Mask) -> "BinnedTasks":
        """Some of the rows, in the same bins."""
        starts = np.concatenate([[0], np.cumsum(kept)])[self.starts]
        codes = self.codes.compress(kept, axis=1)
        return _with_sparse_lists(codes, starts, self.n_bins, self.edges, self.categorical)


def bin_tasks(
    X: np.ndarray,
    task_rows: list[Ints],
    max_bins: int,
    n_jobs: int | None = 1,
    weights: list[Floats] | None = None,
    categorical: Mask | None = None,
) -> BinnedTasks:
    """Bin `X[rows]` for each task. Up to `max_bins` distinct values each get their own bin.

    A `categorical` column holds level numbers below 255, and each level gets its own bin.
    """
    n_tasks, n_features = len(task_rows), X.shape[1]
    starts = np.cumsum([0, *map(len, task_rows)], dtype=np.int64)
    codes = np.empty((n_features, starts[-1]), dtype=np.uint8)
    n_bins = np.empty((n_tasks, n_features), dtype=np.int64)
    edges = np.full((n_tasks, n_features, BLANK), np.finfo(np.float64).max)
    is_level = np.zeros(n_features, dtype=bool) if categorical is None else categorical
    # One compiled form then serves both writable arrays and read-only ones.
    readable = np.asarray(X).view()
    readable.flags.writeable = False

    def bin_block(task: int, block: slice) -> None:
        columns = np.empty((len(is_level[block]), len(task_rows[task])))
        _gather(readable, task_rows[task], block.start, columns)
        if weights is None:
            below = np.arange(columns.shape[1] + 1.0)[None]
        else:
            below = np.zeros((len(columns), columns.shape[1] + 1))
            np.cumsum(weights[task][np.argsort(columns)], axis=1, out=below[:, 1:])
        own_edges, own_bins = edges[task, block], n_bins[task, block]
        _find_edges(np.sort(columns), below, max_bins, own_edges, own_bins)
        for at in np.flatnonzero(is_level[block]):
            levels = np.unique(columns[at][~np.isnan(columns[at])])
            own_edges[at, : len(levels)], own_bins[at] = levels, len(levels)
        own_codes = np.empty(columns.shape, dtype=np.uint8)
        _assign_codes(columns, own_edges, own_codes)
        codes[block, starts[task] : starts[task + 1]] = own_codes

    # Blocks of columns keep the float copies small, whatever the size of X.
    widths = [max(_CELLS_PER_BLOCK // len(rows), _LEAST_BLOCK_WIDTH) for rows in task_rows]
    blocks = [
        (task, slice(first, first + width))
        for task, width in enumerate(widths)
        for first in range(0, n_features, width)
    ]
    in_threads(lambda block: bin_block(*block), blocks, effective_n_jobs(n_jobs))
    return _with_sparse_lists(codes, starts, n_bins, edges, is_level)


def _with_sparse_lists(
    codes: Codes, starts: Ints, n_bins: Ints, edges: Floats, categorical: Mask
) -> BinnedTasks:
    usual, sizes = np.full(n_bins.shape, DENSE), np.zeros(n_bins.shape, dtype=np.int64)
    _find_usual_codes(codes, starts, usual, sizes)
    ends = np.cumsum(sizes).reshape(sizes.shape)
    spans, listed = np.stack([ends - sizes, ends], axis=2), np.empty(sizes.sum(), dtype=np.uint32)
    for task, feature in np.argwhere(sizes):
        column = codes[feature, starts[task] : starts[task + 1]]
        begin, end = spans[task, feature]
        listed[begin:end] = starts[task] + np.flatnonzero(column != int(usual[task, feature]))
    return BinnedTasks(codes, starts, n_bins, edges, categorical, usual, listed, spans)


@kernel
def _gather(X: np.ndarray, rows: Ints, first: int, columns: Floats) -> None:
    """Overwrite `columns` with these `rows` of the columns from `first` on, infinity as NaN."""
    for begin in range(0, len(columns), _LEAST_BLOCK_WIDTH):
        end = min(begin + _LEAST_BLOCK_WIDTH, len(columns))
        for at in range(len(rows)):
            for column in range(begin, end):
                value = X[np.uint64(rows[at]), np.uint64(first + column)]
                columns[np.uint64(column), at] = value if np.isfinite(value) else np.nan


@kernel
def _find_usual_codes(codes: Codes, starts: Ints, usual: Ints, n_unusual: Ints) -> None:
    """Overwrite the entries of `usual` and `n_unusual` that belong to sparse columns."""
    for task in range(len(usual)):
        for feature in range(len(codes)):
            column, counts = codes[feature, starts[task] : starts[task + 1]], np.zeros(BLANK + 1)
            for row in range(len(column)):
                counts[column[row]] += 1
            for code in range(BLANK + 1):
                if len(column) - counts[code] <= _SPARSE_SHARE * len(column):
                    usual[task, feature] = code
                    n_unusual[task, feature] = len(column) - counts[code]


@kernel
def _find_edges(ordered: Floats, below: Floats, max_bins: int, edges: Floats, n_bins: Ints) -> None:
    """Overwrite `edges` and `n_bins` from one sorted column per row of `ordered`, NaN last.

    `below` is the weight of the values before each place, for each column or once for all.

    Each bin aims at an equal share of the weight that is left, so a very common value, such as the
    zero of a sparse count, takes one bin and leaves the others to the rest.
    """
    for feature in range(len(ordered)):
        values, before = ordered[feature], below[feature % len(below)]
        size = len(values)
        while size > 0 and np.isnan(values[size - 1]):
            size -= 1
        gaps_left = 0
        for k in range(1, size):
            gaps_left += values[k] > values[k - 1]
        count, binned = 0, 0.0
        for k in range(1, size):
            if values[k] == values[k - 1]:
                continue
            bins_left = max_bins - count
            full = (before[k] - binned) * bins_left >= before[size] - binned
            if bins_left > 1 and (gaps_left < bins_left or full):
                middle = values[k - 1] / 2 + values[k] / 2
                # Between neighbouring floats, the middle can round up to the higher one.
                edges[feature, count] = middle if middle < values[k] else values[k - 1]
                count, binned = count + 1, before[k]
            gaps_left -= 1
        n_bins[feature] = count + 1 if size > 0 else 0


@kernel
def _assign_codes(columns: Floats, edges: Floats, codes: Codes) -> None:
    """Overwrite `codes`. Unused edges are the largest float, so every search has eight steps."""
    for feature in range(len(columns)):
        own = edges[feature]
        for row in range(columns.shape[1]):
            value, code = columns[feature, row], 0
            for power in range(7, -1, -1):
                code += (value > own[code + (1 << power) - 1]) << power
            codes[feature, row] = BLANK if np.isnan(value) else code
