"""Quadratic programs with general limits, solved through their duals.

Lattices, partial orders, bounds on slopes and pruning have no coordinates in which they are
bounds. Their multipliers do have plain bounds, so the dual suits `bounded_step`. It also does not
mind that a flat lattice meets more limits than it has nodes.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve, solve_triangular
from scipy.linalg.lapack import dpotrf

from shapelab.core.compiled import Floats, Mask
from shapelab.lattice.design.blocks import Block, Limits, join_limits
from shapelab.lattice.solvers.bounded_qp import bounded_step, sign_bounds

# Damping acts on the change in the multipliers, so each further round removes most of its bias.
_DUAL_DAMPING = 1e-11
_ROUNDING = 1e-15
_MOST_ROUNDS = 50


def with_signs(limits: Limits, bounded: Mask) -> Limits:
    """`limits`, followed by a row for each coordinate that must not be negative."""
    signs = sparse.eye_array(len(bounded), format="csr")[np.flatnonzero(bounded)]
    return join_limits([limits, Limits.of(signs)], shared=True)


def limited_step(
    hessian: Floats, gradient: Floats, start: Floats, limits: Limits, multipliers: Floats
) -> tuple[Floats, Floats]:
    """Minimise `gradient @ step + step @ hessian @ step / 2` plus the cost of `start + step`.

    `multipliers` is a first guess, and the final ones are returned after the step. Only the limits
    that have one, or that a round breaks, enter the dual. The step keeps them up to rounding.
    """
    factor, multipliers = factorise(hessian), multipliers.copy()
    matrix, priced = limits.matrix, np.isfinite(limits.price)
    lower, upper = np.where(priced, -limits.price, 0.0), limits.price
    force = matrix.T @ multipliers - gradient
    step = cho_solve((factor, True), force, check_finite=False)
    working, directions = np.empty(0, int), np.empty((len(start), 0))
    dual, last_error = np.empty((0, 0)), np.inf
    for _ in range(_MOST_ROUNDS):
        slack = matrix @ (start + step) - limits.floor
        errors = np.maximum(slack * (multipliers > lower), -slack * (multipliers < upper))
        noise = _ROUNDING * max(np.abs(start).max(), np.abs(step).max())
        joining = np.setdiff1d(np.flatnonzero((errors > noise) | (multipliers != 0)), working)
        if errors.max() <= noise or (not len(joining) and errors.max() > last_error / 4):
            break
        last_error = errors.max()
        if len(joining):
            rows = matrix[joining].toarray().T
            added = solve_triangular(factor, rows, lower=True, check_finite=False, overwrite_b=True)
            across, corner = directions.T @ added, added.T @ added
            corner[np.diag_indices(len(joining))] *= 1 + _DUAL_DAMPING
            dual = np.block([[dual, across], [across.T, corner]])
            working, directions = np.append(working, joining), np.hstack([directions, added])
        own, bounds = multipliers[working], (lower[working], upper[working])
        change = bounded_step(np.ascontiguousarray(dual), slack[working], own, *bounds)
        multipliers[working] = np.clip(own + change, *bounds)
        # Adding the change, not solving afresh, lets the next round correct this one's rounding.
        step = step + solve_triangular(
            factor, directions @ change, lower=True, trans="T", check_finite=False
        )
    return step, multipliers


def nearest_feasible(block: Block, metric: Floats, pull: Floats, guess: Floats) -> Floats:
    """The block's coordinates that minimise `x @ metric @ x / 2 - pull @ x`, without pruning."""
    point = np.where(block.bounded, np.maximum(guess, 0), guess)
    if not len(point):
        return point
    gradient = metric @ point - pull
    if block.limits is None or not (hard := np.isinf(block.limits.price)).any():
        return point + bounded_step(metric, gradient, point, *sign_bounds(block.bounded))
    limits = with_signs(Limits(*(each[hard] for each in block.limits)), block.bounded)
    step, _ = limited_step(metric, gradient, point, limits, np.zeros(len(limits.floor)))
    moved = point + step
    # What is left of a point that went to zero is rounding error, which has no shape.
    moved *= np.abs(moved).max() > 1e-12 * np.abs(step).max()
    return np.where(block.bounded, np.maximum(moved, 0), moved)


def factorise(hessian: Floats) -> Floats:
    """The lower Cholesky factor, with the least damping of the step that allows one."""
    for damping in 10.0 ** np.arange(-13, 1):
        damped = hessian.copy()
        damped[np.diag_indices(len(damped))] *= 1 + damping
        factor, failed = dpotrf(damped.T, lower=True, clean=False, overwrite_a=True)
        if not failed:
            break
    return factor
