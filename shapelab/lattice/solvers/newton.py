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
from shapelab.lattice.solvers.passes import Passes
from shapelab.lattice.solvers.problem import Problem, Solution, relative_gap
from shapelab.lattice.terms import Status

DEFAULT_MAX_ITER = 2000
# The solver has stalled after this many steps that gain no more than rounding.
_PATIENCE = 20
_ROUNDING = 4 * np.finfo(np.float64).eps
# The band that rounds a corner: its first width from afar or from nearby, and how it narrows.
_COLD_WIDTH, _WARM_WIDTHS, _SHRINK, _NARROWEST = 2.0, (0.015, 0.2), 0.5, 1e-7
# Within those limits, a warm band holds some rows for each coefficient.
_WARM_SPREAD = 40
# A problem with this many rows for each coefficient starts from a rough fit to a share of them.
_ROWS_WORTH_SAMPLING, _SAMPLED_SHARE, _ROUGH_TOL, _ROUGH_STEPS = 150, 1 / 16, 1e-2, 30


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
    max_iter, layout, rows = max_iter or DEFAULT_MAX_ITER, problem.layout, problem.rows
    start = _rough_start(problem) if start is None else start
    newton = _Newton(problem, start.multipliers if isinstance(start, Solution) else None)
    point, loss = start.point if isinstance(start, Solution) else start, problem.loss
    if point is None:
        point = within_limits(layout, np.zeros(layout.size))
    if loss.has_corners:
        warm = float(np.clip(_WARM_SPREAD * layout.size / rows.n_rows, *_WARM_WIDTHS))
        loss = loss._replace(width=_COLD_WIDTH if start is None else warm)
        rows.anchor(loss, afresh=True)
    rows.move_to(layout.basis @ point)
    tally = rows.tally(loss)
    best, best_objective, bound = point, np.inf, 0.0
    n_iter = idle = 0
    gain = np.inf
    while True:
        objective = problem.penalties(point) + tally.loss
        latest_bound = problem.lower_bound(tally, point, newton.multipliers)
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

        # The gap is what smoothing costs plus what unfinished steps cost. A narrower band
        # lowers the first, and needs only a tenth of the gap to be worth it.
        worth_narrowing = tally.smoothing >= 0.1 * (objective - latest_bound) or gain <= noise
        if loss.has_corners and worth_narrowing:
            loss = loss._replace(width=max(loss.width * _SHRINK, _NARROWEST))
            rows.anchor(loss, afresh=False)
            tally = rows.tally(loss)

        pull = layout.transposed @ tally.pulls.sum(axis=0)
        step = newton.step(point, pull, loss)
        rows.aim(layout.basis @ step)
        length, gain = _search(problem, loss, point, step, float(pull @ step))
        point, tally = point + length * step, rows.tally(loss, length)
        n_iter += 1

    if layout.limits:
        best = within_limits(layout, best)
        best_objective = problem.objective(best)
    gap = relative_gap(best_objective, bound)
    stopped = Status.MAX_ITER if n_iter == max_iter else Status.STALLED
    status = Status.OPTIMAL if gap <= tol else stopped
    return Solution(best, status, best_objective, gap, n_iter, newton.multipliers)


def _rough_start(problem: Problem) -> Solution | None:
    rows, layout = problem.rows, problem.layout
    if rows.n_rows < _ROWS_WORTH_SAMPLING * max(layout.size, 100):
        return None
    drawn = np.random.default_rng(0).random(rows.n_rows, np.float32) < _SAMPLED_SHARE
    sample = rows.sample.take(np.flatnonzero(drawn))
    for group in range(layout.n_intercepts):  # Without both classes, its intercept has no optimum.
        own = sample.targets[sample.groups == group]
        if (own == own[:1]).all():
            return None
    rough = problem.with_rows(Passes(sample, rows.size, rows.n_threads))
    return solve_newton(rough, tol=_ROUGH_TOL, max_iter=_ROUGH_STEPS)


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

    def step(self, point: Floats, pull: Floats, loss: Loss) -> Floats:
        """The feasible step that minimises the objective's quadratic model at `point`."""
        problem = self.problem
        hessian = problem.hessian(loss) + problem.penalty
        # Where no row is in the band, a long step in the intercept brings the nearest one into it.
        idle = np.flatnonzero(hessian.diagonal() <= 0)
        hessian[idle, idle] = 1e-3 * min(problem.strengths.alphas.min(), 1.0)
        gradient = problem.penalty @ point - pull
        if self.limits is None:
            return bounded_step(hessian, gradient, point, *self.bounds)
        guess = np.zeros(len(self.limits.floor)) if self.multipliers is None else self.multipliers
        step, self.multipliers = limited_step(hessian, gradient, point, self.limits, guess)
        return np.maximum(step, self.bounds[0] - point)


def _search(
    problem: Problem, loss: Loss, point: Floats, step: Floats, pull: float
) -> tuple[float, float]:
    """How much of `step` to take, at most all of it, and roughly what that gains.

    This finds the root of the smoothed objective's slope by Newton's method in a bracket. The
    cost of knots counts by its chord, which is never below it. `pull` is how fast the loss falls
    at the start.
    """
    stiffness = problem.penalty @ step
    penalty_slope = float(stiffness @ point) + problem.cost(point + step) - problem.cost(point)
    penalty_curvature = float(stiffness @ step)

    descent = pull - penalty_slope
    low, high, length = 0.0, 1.0, 1.0
    for _ in range(60):
        slope, curvature = problem.rows.derivatives_along(loss, length)
        slope += penalty_slope + length * penalty_curvature
        curvature += penalty_curvature
        # A gentle upward slope may lie far past the root, on a rare class's straight stretch.
        near = abs(slope) <= 0.1 * descent and slope <= 0.1 * length * curvature
        if descent <= 0 or near or (slope < 0 and length == 1):
            break
        low, high = (length, high) if slope < 0 else (low, length)
        guess = length - slope / curvature if curvature > 0 else low
        length = guess if low < guess < high else (low + high) / 2
    return length, length * descent / 2
