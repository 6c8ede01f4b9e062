"""The lattice transformation of a table, stored as ten bytes a cell instead of as a matrix.

A cell with bucket `b` and fraction `t` stands for the weights `1 - t` on coefficient `b` and `t` on
coefficient `b + 1`. The coefficients of all terms are numbered in one sequence, which ends with a
spare one. A term has one cell a row, and so has the intercept. An interaction has up to four, each
multiplied by its scale.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapelab.core.compiled import Floats, Ints, kernel


class Cells(NamedTuple):
    """Arrays of shape (n_samples, n_cells). `scales` covers the last cells; the others have 1."""

    buckets: NDArray[np.uint16]
    fractions: Floats
    scales: Floats

    def take(self, rows: np.ndarray) -> "Cells":
        return Cells(*(array[rows] for array in self))


@kernel
def _scale(cells: Cells, row: int, cell: int) -> float:
    scaled = cell - (cells.buckets.shape[1] - cells.scales.shape[1])
    return cells.scales[row, scaled] if scaled >= 0 else 1.0


@kernel
def row_score(cells: Cells, row: int, coefficients: Floats) -> float:
    total = 0.0
    for cell in range(cells.buckets.shape[1]):
        bucket = cells.buckets[row, cell]
        low = coefficients[bucket]
        value = low + cells.fractions[row, cell] * (coefficients[bucket + 1] - low)
        total += _scale(cells, row, cell) * value
    return total


@kernel
def add_row(cells: Cells, row: int, amount: float, total: Floats) -> None:
    """Add `amount` times one transformed row to `total`."""
    for cell in range(cells.buckets.shape[1]):
        bucket, both = cells.buckets[row, cell], amount * _scale(cells, row, cell)
        upper = both * cells.fractions[row, cell]
        total[bucket] += both - upper
        total[bucket + 1] += upper


@kernel
def scores(cells: Cells, coefficients: Floats) -> Floats:
    result = np.empty(len(cells.buckets))
    for row in range(len(result)):
        result[row] = row_score(cells, row, coefficients)
    return result


@kernel
def sums_by_side(cells: Cells, amounts: Floats, sides: Ints, n_sides: int, size: int) -> Floats:
    """Sum `amounts` times the rows, apart for each side, into shape (n_sides, size)."""
    sums = np.zeros((n_sides, size))
    for row in range(len(amounts)):
        if amounts[row] != 0.0:
            add_row(cells, row, amounts[row], sums[sides[row]])
    return sums


@kernel
def weighted_gram(cells: Cells, amounts: Floats, size: int) -> Floats:
    """Sum `amounts` times each row's outer product."""
    gram, n_cells = np.zeros((size, size)), cells.buckets.shape[1]
    at, entries = np.empty(2 * n_cells, np.uint32), np.empty(2 * n_cells)
    for row in range(len(amounts)):
        if amounts[row] == 0.0:
            continue
        # Levels, and values on a knot, have one entry. Leaving out the zeros saves the most here.
        count = 0
        for cell in range(n_cells):
            both = _scale(cells, row, cell)
            upper = both * cells.fractions[row, cell]
            at[count], entries[count] = cells.buckets[row, cell], both - upper
            count += both != upper
            at[count], entries[count] = cells.buckets[row, cell] + 1, upper
            count += upper != 0.0
        for i in range(count):
            line, amount = gram[at[i]], amounts[row] * entries[i]
            for j in range(i + 1):
                line[at[j]] += amount * entries[j]
    for i in range(size):
        for j in range(i):
            gram[i, j] = gram[j, i] = gram[i, j] + gram[j, i]
    return gram
