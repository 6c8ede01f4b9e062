"""A warm-started active-set solver for small, dense quadratic programs with sign bounds."""

import numpy as np

from shapelab.core.compiled import Floats, Ints, Mask, kernel, whole

# Relative damping of each diagonal entry. Nearly equal columns, which close knots give, then still
# factorise. It acts on the step, so an optimal starting point stays where it is.
_DAMPING = 1e-14
# A bound is released only for a slope above this share of the largest slope at the start.
_NEGLIGIBLE_SLOPE = 1e-14


@kernel
def bounded_step(hessian: Floats, gradient: Floats, start: Floats, bounded: Mask) -> Floats:
    """Minimise `gradient @ step + step @ hessian @ step / 2` with `(start + step)[bounded] >= 0`.

    `start` must be feasible, and its zeros are the first guess at the active bounds. The Cholesky
    factor of the free coordinates is updated as they come and go, so a good guess costs little
    more than one factorisation. Every iterate is feasible and lowers the objective.
    """
    size = len(start)
    step, slope, move = np.zeros(size), gradient.copy(), np.empty(size)
    factor, free = np.empty((size, size)), np.empty(size, np.int64)
    held = np.zeros(size, np.bool_)
    count, negligible = whole(0), 0.0
    for i in range(size):
        negligible = max(negligible, _NEGLIGIBLE_SLOPE * abs(slope[i]) / np.sqrt(hessian[i, i]))
        held[i] = bounded[i] and start[i] == 0.0
        if not held[i]:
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
            room = max(start[free[k]] + step[free[k]], 0.0)
            if bounded[free[k]] and room < -length * move[k]:
                length, blocking = room / -move[k], k
        for k in range(count):
            i, amount = free[k], length * move[k]
            step[i] += amount
            for j in range(size):
                slope[j] += amount * hessian[i, j]

        if blocking >= 0:
            i = free[blocking]
            step[i] = -start[i]
            # A bound that blocks as soon as it is released was released by rounding. It stays
            # out of the candidates, or the search would cycle.
            held[i] = not (i == released and length == 0.0)
            _remove(factor, free, count, blocking)
            count -= 1
            continue

        released, steepest = -1, negligible
        for i in range(size):
            if held[i] and -slope[i] > steepest * np.sqrt(hessian[i, i]):
                released, steepest = i, -slope[i] / np.sqrt(hessian[i, i])
        if released < 0:
            break
        held[released] = False
        _append(factor, free, count, hessian, released)
        count += 1

    for i in range(size):
        if bounded[i]:
            step[i] = max(step[i], -start[i])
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
        for j in range(k, count - 1):
            left, right = factor[j, k], factor[j, k + 1]
            factor[j, k] = cosine * left + sine * right
            factor[j, k + 1] = cosine * right - sine * left


@kernel
def _solve_lower(factor: Floats, count: int, vector: Floats) -> None:
    """Overwrite `vector` with `inverse(factor) @ vector`."""
    for k in range(count):
        rest = vector[k]
        for j in range(k):
            rest -= factor[k, j] * vector[j]
        vector[k] = rest / factor[k, k]


@kernel
def _solve_upper(factor: Floats, count: int, vector: Floats) -> None:
    """Overwrite `vector` with `inverse(factor.T) @ vector`."""
    for k in range(count - 1, -1, -1):
        solved = vector[k] / factor[k, k]
        vector[k] = solved
        for j in range(k):
            vector[j] -= factor[k, j] * solved
