"""The Gaussian kernel, `exp(-gamma * |a - b|^2)`, on standardised rows."""

import numpy as np
from scipy.spatial.distance import cdist

from shapelab.baselines.scaling import varying
from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError

MAX_KERNEL_ROWS = 16_000
"""A square matrix of this side takes 2 GB, in every worker that holds one."""

_CELLS_PER_BLOCK = 2_000_000


def check_kernel_rows(n_rows: int, model: str, way_out: str) -> None:
    """Refuse a kernel matrix that would exhaust the memory."""
    if n_rows > MAX_KERNEL_ROWS:
        raise InputError(
            f"{model} needs a kernel matrix of {n_rows:,} rows ({8e-9 * n_rows**2:.1f} GB), and "
            f"its limit is {MAX_KERNEL_ROWS:,}; {way_out}"
        )


def default_gamma(X: Floats) -> float:
    """What scikit-learn calls "scale", once the columns are standardised."""
    return 1 / max(int(varying(X).sum()), 1)


def gaussian_kernel(left: Floats, right: Floats, gamma: float) -> Floats:
    """The matrix of shape (len(left), len(right)), made with no second array of that size."""
    # Direct differences keep the digits that a close constraint pair depends on.
    # cdist is seven times slower on arrays stored by column, as a data frame's are.
    matrix = cdist(np.ascontiguousarray(left), np.ascontiguousarray(right), "sqeuclidean")
    matrix *= -gamma
    return np.exp(matrix, out=matrix)


def kernel_sum(rows: Floats, centres: Floats, weights: Floats, gamma: float) -> Floats:
    """`gaussian_kernel(rows, centres, gamma) @ weights`, a block of rows at a time."""
    sums, step = np.empty(len(rows)), max(_CELLS_PER_BLOCK // max(len(centres), 1), 1)
    for first in range(0, len(rows), step):
        block = slice(first, first + step)
        sums[block] = np.einsum("ij,j->i", gaussian_kernel(rows[block], centres, gamma), weights)
    return sums
