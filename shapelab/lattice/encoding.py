"""The lattice transformation of a table, stored as ten bytes a cell instead of as a matrix.

A cell with bucket `b` and fraction `t` stands for the weights `1 - t` on coefficient `b` and `t` on
coefficient `b + 1`. The coefficients of all terms are numbered in one sequence.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shapelab.core.compiled import Floats, kernel
from shapelab.lattice.shapes import Shape

Buckets = NDArray[np.uint16]


@dataclass(frozen=True)
class Axis:
    """A feature that varies, ready to be encoded.

    A linear feature has its extremes as its two knots. Its fraction is the standardised value,
    `(position between the knots - centre) / spread`, so that it is penalised as in a linear SVM.
    """

    column: int
    shape: Shape
    knots: Floats
    centre: float = 0.0
    spread: float = 1.0

    def knot_values(self, coefficients: Floats) -> Floats:
        if self.shape.linear:
            return coefficients[1] * (np.array([0.0, 1.0]) - self.centre) / self.spread
        return coefficients

    def coefficients(self, knot_values: Floats) -> Floats:
        if self.shape.linear:
            return (knot_values - knot_values[0]) * self.spread
        return knot_values


def linear_axis(X: np.ndarray, weights: Floats, column: int, shape: Shape, ends: Floats) -> Axis:
    # Moving to [0, 1] first keeps the squares from overflowing or losing a small spread.
    position = (X[:, column].astype(np.float64) - ends[0]) / (ends[1] - ends[0])
    centre = np.average(position, weights=weights)
    spread = np.sqrt(np.average((position - centre) ** 2, weights=weights))
    return Axis(column, shape, ends, float(centre), float(spread))


def encode(X: np.ndarray, axes: list[Axis]) -> tuple[Buckets, Floats]:
    """The buckets and fractions of X, each of shape (n_samples, n_axes)."""
    buckets = np.empty((len(X), len(axes)), dtype=np.uint16)
    fractions = np.empty((len(X), len(axes)))
    first = 0
    for index, axis in enumerate(axes):
        column = np.array(X[:, axis.column], dtype=np.float64)
        if not axis.shape.extrapolates:
            np.clip(column, axis.knots[0], axis.knots[-1], out=column)
        _encode_column(
            column, axis.knots, axis.centre, axis.spread, first, index, buckets, fractions
        )
        first += len(axis.knots)
    return buckets, fractions


@kernel
def _encode_column(
    column: Floats,
    knots: Floats,
    centre: float,
    spread: float,
    first: int,
    index: int,
    buckets: Buckets,
    fractions: Floats,
) -> None:
    """Overwrite column `index` of `buckets` and `fractions`."""
    for row in range(len(column)):
        x = column[row]
        bucket = 0
        for inner in range(1, len(knots) - 1):  # Counting has no branch to mispredict.
            bucket += x >= knots[inner]
        position = (x - knots[bucket]) / (knots[bucket + 1] - knots[bucket])
        buckets[row, index] = first + bucket
        fractions[row, index] = (position - centre) / spread


@kernel
def row_score(buckets: Buckets, fractions: Floats, row: int, coefficients: Floats) -> float:
    """One row's score, without the intercept."""
    total = 0.0
    for term in range(buckets.shape[1]):
        bucket = buckets[row, term]
        low = coefficients[bucket]
        total += low + fractions[row, term] * (coefficients[bucket + 1] - low)
    return total


@kernel
def add_row(buckets: Buckets, fractions: Floats, row: int, amount: float, total: Floats) -> None:
    """Add `amount` times one transformed row to `total`."""
    for term in range(buckets.shape[1]):
        bucket = buckets[row, term]
        upper = amount * fractions[row, term]
        total[bucket] += amount - upper
        total[bucket + 1] += upper


@kernel
def scores(buckets: Buckets, fractions: Floats, coefficients: Floats) -> Floats:
    """Every row's score, without the intercept."""
    result = np.empty(len(buckets))
    for row in range(len(buckets)):
        result[row] = row_score(buckets, fractions, row, coefficients)
    return result


@kernel
def sums_by_sign(buckets: Buckets, fractions: Floats, amounts: Floats, size: int) -> Floats:
    """Sum `amounts` times the rows, with a last column of ones for the intercept.

    The result has shape (2, size + 1): the sums over negative amounts, then over positive ones.
    """
    sums = np.zeros((2, size + 1))
    for row in range(len(buckets)):
        amount = amounts[row]
        if amount != 0.0:
            side = 1 if amount > 0.0 else 0
            add_row(buckets, fractions, row, amount, sums[side])
            sums[side, size] += amount
    return sums


@kernel
def weighted_gram(buckets: Buckets, fractions: Floats, amounts: Floats, size: int) -> Floats:
    """Sum `amounts` times each row's outer product, with the intercept last."""
    gram = np.zeros((size + 1, size + 1))
    for row in range(len(buckets)):
        amount = amounts[row]
        if amount == 0.0:
            continue
        add_row(buckets, fractions, row, amount, gram[size])
        gram[size, size] += amount
        for term in range(buckets.shape[1]):
            bucket = buckets[row, term]
            upper = amount * fractions[row, term]
            lower = amount - upper
            for earlier in range(term + 1):
                other, fraction = buckets[row, earlier], fractions[row, earlier]
                gram[bucket, other] += lower * (1.0 - fraction)
                gram[bucket, other + 1] += lower * fraction
                gram[bucket + 1, other] += upper * (1.0 - fraction)
                gram[bucket + 1, other + 1] += upper * fraction
    for i in range(size + 1):
        for j in range(i):
            gram[j, i] = gram[i, j]
    return gram
