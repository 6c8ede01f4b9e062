"""Each task's features as one byte a cell."""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from shapelab.core.compiled import Floats, Ints, kernel

Codes = NDArray[np.uint8]

BLANK = 255
"""The code of a cell that is NaN or infinite. Other cells have codes from 0 to 254."""

_CELLS_PER_BLOCK = 500_000


@dataclass(frozen=True)
class BinnedTasks:
    """The rows of all tasks, one task after another. Each task has its own bins.

    Attributes
    ----------
    codes : array of shape (n_features, n_rows)
    starts : array of shape (n_tasks + 1,)
        Task `t` owns the rows `starts[t]:starts[t + 1]`.
    n_bins : array of shape (n_tasks, n_features)
        0 where a feature is wholly blank in a task, and 1 where it is constant.
    edges : array of shape (n_tasks, n_features, 255)
        A value has at most code `b` exactly when it is at most edge `b`.
    """

    codes: Codes
    starts: Ints
    n_bins: Ints
    edges: Floats

    def rows(self, task: int) -> slice:
        return slice(self.starts[task], self.starts[task + 1])


def bin_tasks(
    X: np.ndarray, task_rows: list[Ints], max_bins: int, n_jobs: int | None = 1
) -> BinnedTasks:
    """Bin `X[rows]` for each task. Up to `max_bins` distinct values each get their own bin."""
    n_tasks, n_features = len(task_rows), X.shape[1]
    starts = np.cumsum([0, *map(len, task_rows)], dtype=np.int64)
    binned = BinnedTasks(
        np.empty((n_features, starts[-1]), dtype=np.uint8),
        starts,
        np.empty((n_tasks, n_features), dtype=np.int64),
        np.full((n_tasks, n_features, BLANK), np.finfo(np.float64).max),
    )

    def bin_block(task: int, block: slice) -> None:
        columns = np.ascontiguousarray(X[task_rows[task], block].T, dtype=np.float64)
        columns[np.isinf(columns)] = np.nan
        edges, codes = binned.edges[task, block], np.empty(columns.shape, dtype=np.uint8)
        _find_edges(np.sort(columns), max_bins, edges, binned.n_bins[task, block])
        _assign_codes(columns, edges, codes)
        binned.codes[block, binned.rows(task)] = codes

    # Blocks of columns keep the float copies small, whatever the size of X.
    widths = [max(_CELLS_PER_BLOCK // len(rows), 1) for rows in task_rows]
    Parallel(n_jobs, require="sharedmem")(
        delayed(bin_block)(task, slice(first, first + width))
        for task, width in enumerate(widths)
        for first in range(0, n_features, width)
    )
    return binned


@kernel
def _find_edges(ordered: Floats, max_bins: int, edges: Floats, n_bins: Ints) -> None:
    """Overwrite `edges` and `n_bins` from one sorted column per row of `ordered`, NaN last.

    Each bin aims at an equal share of the rows that are left, so a very common value, such as the
    zero of a sparse count, takes one bin and leaves the others to the rest.
    """
    for feature in range(len(ordered)):
        values = ordered[feature]
        size = len(values)
        while size > 0 and np.isnan(values[size - 1]):
            size -= 1
        gaps_left = 0
        for k in range(1, size):
            gaps_left += values[k] > values[k - 1]
        count, bin_start = 0, 0
        for k in range(1, size):
            if values[k] == values[k - 1]:
                continue
            bins_left = max_bins - count
            if gaps_left < bins_left or (k - bin_start) * bins_left >= size - bin_start:
                middle = values[k - 1] / 2 + values[k] / 2
                # Between neighbouring floats, the middle can round up to the higher one.
                edges[feature, count] = middle if middle < values[k] else values[k - 1]
                count, bin_start = count + 1, k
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
