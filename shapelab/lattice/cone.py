"""The coefficients that satisfy every term's shape, and the exact projection onto them."""

from typing import NamedTuple

import numpy as np

from shapelab.core.compiled import Floats, Ints, Mask, kernel
from shapelab.lattice.bounded_qp import bounded_step
from shapelab.lattice.encoding import Axis
from shapelab.lattice.shapes import cone_basis


class Cone(NamedTuple):
    """The set `basis @ coordinates` with `coordinates[bounded] >= 0`, as arrays for the kernels.

    Both matrices are block diagonal. Term `j` owns the coefficients `starts[j]:starts[j + 1]`, and
    has one coordinate fewer than it has coefficients.
    """

    basis: Floats
    gram: Floats
    bounded: Mask
    starts: Ints


def build_cone(axes: list[Axis]) -> Cone:
    starts = np.cumsum([0, *(len(axis.knots) for axis in axes)], dtype=np.int64)
    size = starts[-1] - len(axes)
    cone = Cone(np.zeros((starts[-1], size)), np.zeros((size, size)), np.zeros(size, bool), starts)
    for term, axis in enumerate(axes):
        own = slice(starts[term] - term, starts[term + 1] - term - 1)
        basis, cone.bounded[own] = cone_basis(axis.shape, axis.knots)
        cone.basis[starts[term] : starts[term + 1], own] = basis
        cone.gram[own, own] = basis.T @ basis
    return cone


@kernel
def project(cone: Cone, point: Floats, coordinates: Floats) -> Floats:
    """The point of the cone nearest to `point`, in Euclidean distance.

    `coordinates` holds a feasible first guess, and is overwritten with the result's coordinates.
    """
    nearest = np.zeros(len(point))
    for term in range(len(cone.starts) - 1):
        begin, end = cone.starts[term], cone.starts[term + 1]
        first, size = begin - term, end - begin - 1
        own = coordinates[first : first + size]
        gram, gradient = np.empty((size, size)), np.zeros(size)
        for i in range(size):
            for j in range(size):
                gram[i, j] = cone.gram[first + i, first + j]
                gradient[i] += gram[i, j] * own[j]
            for k in range(begin, end):
                gradient[i] -= cone.basis[k, first + i] * point[k]
        step = bounded_step(gram, gradient, own, cone.bounded[first : first + size])
        for i in range(size):
            own[i] += step[i]
            for k in range(begin, end):
                nearest[k] += cone.basis[k, first + i] * own[i]
    return nearest
