"""Sequential minimal optimisation for the dual of an SVM with extra linear constraints."""

from typing import NamedTuple

import numpy as np

from shapelab.core.compiled import Floats, kernel

# Equal rows give a pair no curvature. This floor sends such a step to a bound.
_LEAST_CURVATURE = 1e-12


class DualSolution(NamedTuple):
    """`violation` is the largest breach of the optimality conditions, in units of the score."""

    weights: Floats
    intercept: float
    violation: float
    n_iter: int


def solve_dual(gram: Floats, signs: Floats, C: float, tol: float, max_iter: int) -> DualSolution:
    """Minimise `w @ gram @ w / 2 - signs @ w[:n]`, where `n = len(signs)`.

    The first `n` weights belong to the rows: `0 <= signs * w[:n] <= C` and `sum(w[:n]) = 0`. The
    others belong to the constraints, and may not be negative. Both signs must occur.
    """
    weights = np.zeros(len(gram))
    lower, upper = np.minimum(C * signs, 0.0), np.maximum(C * signs, 0.0)
    pull = np.concatenate([signs, np.zeros(len(gram) - len(signs))])
    intercept, violation, n_iter = _descend(
        gram, gram.diagonal().copy(), lower, upper, weights, pull, tol, max_iter
    )
    return DualSolution(weights, intercept, violation, n_iter)


@kernel
def _descend(
    gram: Floats,
    diagonal: Floats,
    lower: Floats,
    upper: Floats,
    weights: Floats,
    pull: Floats,
    tol: float,
    max_iter: int,
) -> tuple[float, float, int]:
    """Overwrite `weights` and `pull`, which is minus the gradient.

    Each step moves weight between two rows, or changes one constraint's weight, whichever promises
    more. The second row is chosen by its gain under the pair's curvature.
    """
    n_rows, n_iter = len(lower), 0
    while True:
        rising, highest = 0, -np.inf
        for i in range(n_rows):
            if pull[i] > highest and weights[i] < upper[i]:
                rising, highest = i, pull[i]

        falling, lowest, best, step = 0, np.inf, 0.0, 0.0
        first = gram[rising]
        for i in range(n_rows):
            if weights[i] > lower[i]:
                lowest = min(lowest, pull[i])
                slope = highest - pull[i]
                if slope > 0:
                    curvature = max(diagonal[rising] + diagonal[i] - 2 * first[i], _LEAST_CURVATURE)
                    if slope * slope > best * curvature:
                        falling, best, step = i, slope * slope / curvature, slope / curvature

        single, violation = -1, max(highest - lowest, 0.0)
        for i in range(n_rows, len(weights)):
            if pull[i] > 0 or weights[i] > 0:
                violation = max(violation, abs(pull[i]))
                if pull[i] ** 2 > best * diagonal[i]:
                    single, best = i, pull[i] ** 2 / diagonal[i]

        if violation <= tol or n_iter == max_iter:
            return (highest + lowest) / 2, violation, n_iter
        n_iter += 1

        if single >= 0:
            step = max(pull[single] / diagonal[single], -weights[single])
            weights[single] += step
            first = gram[single]
            for i in range(len(pull)):
                pull[i] -= step * first[i]
            continue

        room_up, room_down = upper[rising] - weights[rising], weights[falling] - lower[falling]
        step = min(step, room_up, room_down)
        # A weight that reaches its bound is set to it, so that rounding cannot leave it free.
        weights[rising] = upper[rising] if step == room_up else weights[rising] + step
        weights[falling] = lower[falling] if step == room_down else weights[falling] - step
        second = gram[falling]
        for i in range(len(pull)):
            pull[i] -= step * (first[i] - second[i])
