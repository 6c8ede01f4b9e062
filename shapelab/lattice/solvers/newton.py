"""The exact solver: Newton steps on a smoothed loss, stopped by the true problem's duality gap.

Each step makes one quadratic model from the rows, minimises it under the shapes, and searches along
the result on cached scores. With a cornered loss, only the rows near a corner enter the Hessian.
"""

import numpy as np

from shapelab.core.compiled import Floats
from shapelab.lattice.design.layout import Layout
from shapelab.lattice.solvers.bounded_qp import bounded_step, sign_bounds
from shapelab.lattice.solvers.limited_qp import limited_step, nearest_feasible, with_signs
from shapelab.lattice.solvers.losses import Loss
from shapelab.lattice.solvers.problem import Problem, Solution, relative_gap
from shapelab.lattice.terms import Status

DEFAULT_MAX_ITER = 2000
# The solver has stalled after this many steps that gain no more than rounding.
_PATIENCE = 20
_ROUNDING = 4 * np.finfo(np.float64).eps


def solve_newton(
    problem: Problem,
    *,
    tol: float,
    max_iter: int | None = None,
    start: Floats | Solution | None = None,
) -> Solution:
    """Minimise until the relative duality gap is at most `tol`, and return the best iterate.

    `start` is a feasible point near the optimum, or the solution of a problem with this layout.
    """
    max_iter, targets = max_iter or DEFAULT_MAX_ITER, problem.targets
    newton = _Newton(problem, start.multipliers if isinstance(start, Solution) else None)
    if start is None:
        loss, point = problem.loss, within_limits(problem.layout, np.zeros(problem.layout.size))
    else:
        loss = problem.loss.near_optimum()
        point = start.point if isinstance(start, Solution) else start
    scores = problem.scores(point)
    best, best_objective, bound = point, np.inf, 0.0
    n_iter = idle = 0
    gain = np.inf
    while True:
        duals, curvatures = loss.derivatives(targets, scores)
        pulls = problem.pulls(duals)
        objective = problem.objective(point, scores)
        latest_bound = problem.lower_bound(duals, pulls, point, newton.multipliers)
        noise = _ROUNDING * objective
        improved = objective < best_objective - noise or latest_bound > bound + noise
        idle = 0 if improved or gain > noise else idle + 1
        bound = max(bound, latest_bound)
        # A last step refines the point by more than the objective's digits can show.
        if objective < best_objective or relative_gap(objective, bound) <= tol:
            best, best_objective = point, objective
        # At least one step, so that a start fitted to other rows is never taken for the answer.
        solved = n_iter > 0 and relative_gap(best_objective, bound) <= tol
        if solved or n_iter == max_iter or idle == _PATIENCE:
            break

        # The gap is what smoothing costs plus what unfinished steps cost. Work on the larger.
        smoothing_cost = problem.mean(
            loss.value(targets, scores) - loss.dual_value(targets, duals) + duals * scores
        )
        if objective - latest_bound <= 2 * smoothing_cost or gain <= noise:
            loss = loss.sharpened(duals)
            duals, curvatures = loss.derivatives(targets, scores)
            pulls = problem.pulls(duals)

        step = newton.step(point, pulls, curvatures)
        change = problem.scores(step)
        length, gain = _search(problem, loss, point, step, scores, change)
        point = point + length * step
        scores = scores + length * change
        n_iter += 1

    if problem.layout.limits:
        best = within_limits(problem.layout, best)
        best_objective = problem.objective(best, problem.scores(best))
    gap = relative_gap(best_objective, bound)
    stopped = Status.MAX_ITER if n_iter == max_iter else Status.STALLED
    status = Status.OPTIMAL if gap <= tol else stopped
    return Solution(best, status, best_objective, gap, n_iter, newton.multipliers)


def within_limits(layout: Layout, point: Floats) -> Floats:
    """The nearest point that keeps the general limits to the last digits.

    A Newton step keeps them only as well as its Hessian's condition allows.
    """
    point = point.copy()
    for block, span in zip(layout.blocks, layout.spans, strict=True):
        if (limits := block.limits) is not None:
            slack = (limits.matrix @ point[span] - limits.floor)[np.isinf(limits.price)]
            if slack.min(initial=0) < -_ROUNDING * np.abs(point[span]).max():
                point[span] = nearest_feasible(
                    block, np.eye(len(block.bounded)), point[span], point[span]
                )
    return point


class _Newton:
    """Takes steps, and keeps the last one's multipliers for the next and for the bound."""

    def __init__(self, problem: Problem, multipliers: Floats | None) -> None:
        layout = problem.layout
        self.problem, self.bounds = problem, sign_bounds(layout.bounded)
        self.limits = with_signs(layout.limits, layout.bounded) if layout.limits else None
        self.multipliers = multipliers

    def step(self, point: Floats, pulls: Floats, curvatures: Floats) -> Floats:
        """The feasible step that minimises the objective's quadratic model at `point`."""
        problem = self.problem
        hessian = problem.hessian(curvatures) + problem.penalty
        # Where no row is in the band, a long step in the intercept brings the nearest one into it.
        idle = np.flatnonzero(hessian.diagonal() == 0)
        hessian[idle, idle] = 1e-3 * min(problem.strengths.alphas.min(), 1.0)
        gradient = problem.penalty @ point - pulls.sum(axis=0)
        if self.limits is None:
            return bounded_step(hessian, gradient, point, *self.bounds)
        guess = np.zeros(len(self.limits.floor)) if self.multipliers is None else self.multipliers
        step, self.multipliers = limited_step(hessian, gradient, point, self.limits, guess)
        return np.maximum(step, self.bounds[0] - point)


def _search(
    problem: Problem, loss: Loss, point: Floats, step: Floats, scores: Floats, change: Floats
) -> tuple[float, float]:
    """How much of `step` to take, at most all of it, and roughly what that gains.

    This finds the root of the smoothed objective's slope by Newton's method in a bracket. The
    cost of knots counts by its chord, which is never below it.
    """
    stiffness = problem.penalty @ step
    penalty_slope = float(stiffness @ point) + problem.cost(point + step) - problem.cost(point)
    penalty_curvature = float(stiffness @ step)

    def derivatives(length: float) -> tuple[float, float]:
        duals, curvatures = loss.derivatives(problem.targets, scores + length * change)
        slope = penalty_slope + length * penalty_curvature - problem.mean(duals * change)
        return slope, penalty_curvature + problem.mean(curvatures * change * change)

    descent = -derivatives(0.0)[0]
    low, high, length = 0.0, 1.0, 1.0
    for _ in range(60):
        slope, curvature = derivatives(length)
        if descent <= 0 or abs(slope) <= 1e-3 * descent or (slope < 0 and length == 1):
            break
        low, high = (length, high) if slope < 0 else (low, length)
        guess = length - slope / curvature if curvature > 0 else low
        length = guess if low < guess < high else (low + high) / 2
    return length, length * descent / 2
