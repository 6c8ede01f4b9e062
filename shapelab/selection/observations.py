"""A task's rows in an order that their content decides, for shuffling and for sampling."""

from dataclasses import dataclass

import numpy as np

from shapelab.core.compiled import Floats, Ints, kernel
from shapelab.selection.binning import BinnedTasks, Codes

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF_WIDTH = np.uint64(32)
_LEAST_DISTINCT_SHARE = 0.25


@dataclass(frozen=True)
class Observations:
    """Row `r` is observation `of_row[r]`, and `rows` holds one row of each observation.

    Observations are numbered by a hash of their content, so a seed draws the same ones whatever
    the order of the rows and columns.
    """

    of_row: Ints
    rows: Ints


def find_observations(
    binned: BinnedTasks, task: int, ranking: Ints, target: Floats
) -> Observations:
    """Copies of a row, as in a bootstrap sample, are one observation, and no further evidence.

    In a table of a few discrete columns, rows are alike by chance, and each one counts.
    """
    hashes = (target + 0.0).view(np.uint64)
    _mix_in(binned.codes, binned.starts[task], ranking, hashes)
    _, firsts, of_row = np.unique(hashes, return_index=True, return_inverse=True)
    n_rows, log_possible_rows = len(target), np.log(np.maximum(binned.n_bins[task], 1)).sum()
    if log_possible_rows > 3 * np.log(n_rows) and len(firsts) > _LEAST_DISTINCT_SHARE * n_rows:
        return Observations(of_row, firsts)
    order = np.argsort(hashes)
    return Observations(np.argsort(order), order)


@kernel
def _mix_in(codes: Codes, begin: int, features: Ints, hashes: np.ndarray) -> None:
    for feature in features:
        column = codes[feature, begin : begin + len(hashes)]
        for row in range(len(hashes)):
            mixed = (hashes[row] + column[row]) * _MULTIPLIER
            hashes[row] = mixed ^ (mixed >> _HALF_WIDTH)
