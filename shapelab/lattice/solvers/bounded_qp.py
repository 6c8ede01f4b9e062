"""A warm-started active-set solver for dense quadratic programs with bounds on each variable."""

import numpy as np
from scipy.linalg.lapack import dpotrf

from shapelab.core.compiled import Floats, Ints, Mask, kernel, summing_kernel, whole

# Relative damping of each diagonal entry. Nearly equal columns, which close knots give, then still
# factorise. It acts on the step, so an optimal starting point stays where it is.
_DAMPING = 1e-14
# A bound is released only for a slope above this share of the largest slope at the start.
_NEGLIGIBLE_SLOPE = 1e-14


def bounded_step(
    hessian: Floats, gradient: Floats, start: Floats, lower: Floats, upper: Floats
) -> Floats:
    """Minimise `gradient @ step + step @ hessian @ step / 2` with `start + step` in its bounds.

    `start` must be feasible, and the bounds that it meets are the first guess at the active ones.
    The Cholesky factor of the free variables is updated as they come and go, so a good guess costs
    little more than one factorisation. Every iterate is feasible and lowers the objective.
    """
    size, inside = len(start), np.flatnonzero((lower < start) & (start < upper))
    # Dropping a variable rotates those after it, so the ones that never leave come first.
    inside = inside[np.argsort(np.isfinite(lower[inside]), kind="stable")]
    square = hessian.take(inside, axis=0).take(inside, axis=1)
    square.flat[:: len(inside) + 1] *= 1 + _DAMPING
    triangle, failed = dpotrf(square.T, clean=False, overwrite_a=True)
    factor, free = np.empty((size, size)), np.empty(size, np.int64)
    count = 0 if failed else len(inside)
    if count:
        factor[:count, :count], free[:count] = triangle.T, inside
    return _search(hessian, gradient, start, lower, upper, factor, free, count)


def sign_bounds(bounded: Mask) -> tuple[Floats, Floats]:
    return np.where(bounded, 0.0, -np.inf), np.full(len(bounded), np.inf)


@kernel
def minimise_blocks(
    matrix: Floats, pull: Floats, starts: Ints, bounded: Mask, point: Floats
) -> float:
    """The least `point @ matrix @ point / 2 - pull @ point` with `point[bounded] >= 0`.

    The matrix is block diagonal, and entries past the last block are passed over. `point` holds a
    feasible first guess, and is overwritten with the minimiser.
    """
    least = 0.0
    for block in range(len(starts) - 1):
        first, size = starts[block], starts[block + 1] - starts[block]
        own, square = point[first : first + size], np.empty((size, size))
        gradient, lower, upper = np.empty(size), np.empty(size), np.empty(size)
        for i in range(size):
            gradient[i] = -pull[first + i]
            lower[i], upper[i] = 0.0 if bounded[first + i] else -np.inf, np.inf
            for j in range(size):
                square[i, j] = matrix[first + i, first + j]
                gradient[i] += square[i, j] * own[j]
        factor, free = np.empty((size, size)), np.empty(size, np.int64)
        step = _search(square, gradient, own, lower, upper, factor, free, whole(0))
        for i in range(size):
            own[i] += step[i]
        for i in range(size):
            slope = 0.0
            for j in range(size):
                slope += square[i, j] * own[j]
            least += own[i] * (slope / 2 - pull[first + i])
    return least


@kernel
def _search(
    hessian: Floats,
    gradient: Floats,
    start: Floats,
    lower: Floats,
    upper: Floats,
    factor: Floats,
    free: Ints,
    count: int,
) -> Floats:
    """`factor` already covers the first `count` of `free`: none, or all inside their bounds."""
    size, factorised = len(start), count > 0
    step, slope, move = np.zeros(size), gradient.copy(), np.empty(size)
    # The direction in which a variable could leave the bound that holds it, or 0.
    held, negligible = np.zeros(size), 0.0
    for i in range(size):
        negligible = max(negligible, _NEGLIGIBLE_SLOPE * abs(slope[i]) / np.sqrt(hessian[i, i]))
        held[i] = 1.0 if start[i] <= lower[i] else -1.0 if start[i] >= upper[i] else 0.0
        if held[i] == 0.0 and not factorised:
            _append(factor, free, count, hessian, i)
            count += 1

    released = whole(-1)
    for _ in range(20 * size + 20):
        for k in range(count):
            move[k] = -slope[free[k]]
        _solve_lower(factor, count, move)
        _solve_upper(factor, count, move)

        length, blocking = 1.0, whole(-1)
        for k in range(count):
            i = free[k]
            room = start[i] + step[i] - lower[i] if move[k] < 0 else upper[i] - start[i] - step[i]
            if max(room, 0.0) < length * abs(move[k]):
                length, blocking = max(room, 0.0) / abs(move[k]), k
        for k in range(count):
            i, amount = free[k], length * move[k]
            step[i] += amount
            for j in range(size):
                slope[j] += amount * hessian[i, j]

        if blocking >= 0:
            i, falling = free[blocking], move[blocking] < 0
            step[i] = (lower[i] if falling else upper[i]) - start[i]
            # A bound that blocks as soon as it is released was released by rounding. It stays
            # out of the candidates, or the search would cycle.
            held[i] = 0.0 if i == released and length == 0.0 else 1.0 if falling else -1.0
            _remove(factor, free, count, blocking)
            count -= 1
            continue

        released, steepest = -1, negligible
        for i in range(size):
            if -held[i] * slope[i] > steepest * np.sqrt(hessian[i, i]):
                released, steepest = i, abs(slope[i]) / np.sqrt(hessian[i, i])
        if released < 0:
            break
        held[released] = 0.0
        _append(factor, free, count, hessian, released)
        count += 1

    for i in range(size):
        step[i] = min(max(step[i], lower[i] - start[i]), upper[i] - start[i])
    return step


@kernel
def _append(factor: Floats, free: Ints, count: int, hessian: Floats, index: int) -> None:
    """Extend `factor` and `free` by one coordinate."""
    row = factor[count]
    for k in range(count):
        row[k] = hessian[index, free[k]]
    _solve_lower(factor, count, row)
    pivot = hessian[index, index]
    for k in range(count):
        pivot -= row[k] * row[k]
    row[count] = np.sqrt(abs(pivot) + _DAMPING * hessian[index, index])
    free[count] = index


@kernel
def _remove(factor: Floats, free: Ints, count: int, position: int) -> None:
    """Drop one coordinate from `factor` and `free`, and rotate the factor back to a triangle."""
    for k in range(position, count - 1):
        free[k] = free[k + 1]
        for j in range(k + 2):
            factor[k, j] = factor[k + 1, j]
    for k in range(position, count - 1):
        radius = np.sqrt(factor[k, k] ** 2 + factor[k, k + 1] ** 2)
        cosine, sine = factor[k, k] / radius, factor[k, k + 1] / radius
        for j in range(np.uint64(k), np.uint64(count - 1)):
            left, right = factor[j, k], factor[j, k + 1]
            factor[j, k] = cosine * left + sine * right
            factor[j, k + 1] = cosine * right - sine * left


@summing_kernel
def _solve_lower(factor: Floats, count: int, vector: Floats) -> None:
    """Overwrite `vector` with `inverse(factor) @ vector`."""
    for k in range(count):
        known = 0.0
        for j in range(k):
            known += factor[k, j] * vector[j]
        vector[k] = (vector[k] - known) / factor[k, k]


@kernel
def _solve_upper(factor: Floats, count: int, vector: Floats) -> None:
    """Overwrite `vector` with `inverse(factor.T) @ vector`."""
    for back in range(count):
        k = np.uint64(count - 1 - back)
        solved = vector[k] / factor[k, k]
        vector[k] = solved
        for j in range(k):
            vector[j] -= factor[k, j] * solved
