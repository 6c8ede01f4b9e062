"""The exact solver: Newton steps on a smoothed loss, stopped by the true problem's duality gap.

Each step makes one quadratic model from the rows, minimises it over the cone, and searches along
the result on cached margins. With the hinge, only the rows near the margin enter the Hessian.
"""

import numpy as np
from scipy import sparse

from shapelab.core.compiled import Floats
from shapelab.lattice.bounded_qp import bounded_step
from shapelab.lattice.encoding import weighted_gram
from shapelab.lattice.losses import Loss
from shapelab.lattice.problem import Problem, Solution, Status, relative_gap

DEFAULT_MAX_ITER = 2000
# The solver has stalled after this many steps that gain no more than rounding.
_PATIENCE = 20
_ROUNDING = 4 * np.finfo(np.float64).eps


def solve_newton(
    problem: Problem, *, tol: float, max_iter: int | None = None, start: Floats | None = None
) -> Solution:
    """Minimise until the relative duality gap is at most `tol`, and return the best iterate.

    `start` is a feasible point near the optimum: the cone's coordinates, then the intercept.
    """
    max_iter = max_iter or DEFAULT_MAX_ITER
    newton = _Newton(problem)
    loss = problem.loss if start is None else problem.loss.near_optimum()
    point = np.zeros(len(newton.bounded)) if start is None else start
    margins = problem.margins(*newton.expand(point))
    best, best_objective, bound = point, np.inf, 0.0
    n_iter = idle = 0
    gain = np.inf
    while True:
        duals, curvatures = loss.derivatives(margins)
        pulls = problem.pulls(duals)
        objective = problem.objective(newton.expand(point)[0], margins)
        latest_bound = problem.lower_bound(duals, pulls)
        noise = _ROUNDING * objective
        improved = objective < best_objective - noise or latest_bound > bound + noise
        idle = 0 if improved or gain > noise else idle + 1
        if objective < best_objective:
            best, best_objective = point, objective
        bound = max(bound, latest_bound)
        gap = relative_gap(best_objective, bound)
        if gap <= tol or n_iter == max_iter or idle == _PATIENCE:
            break

        # The gap is what smoothing costs plus what unfinished steps cost. Work on the larger.
        smoothing_cost = problem.mean(
            loss.value(margins) - loss.dual_value(duals) + duals * margins
        )
        if objective - latest_bound <= 2 * smoothing_cost or gain <= noise:
            loss = loss.sharpened(duals)
            duals, curvatures = loss.derivatives(margins)
            pulls = problem.pulls(duals)

        step = newton.step(point, pulls, curvatures)
        change = problem.margins(*newton.expand(step))
        length, gain = newton.search(loss, point, step, margins, change)
        point = point + length * step
        margins = margins + length * change
        n_iter += 1

    stopped = Status.MAX_ITER if n_iter == max_iter else Status.STALLED
    status = Status.OPTIMAL if gap <= tol else stopped
    return Solution(*newton.expand(best), status, best_objective, gap, n_iter)


class _Newton:
    """The parts of a step. A point is the cone's coordinates, then the intercept."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.basis = sparse.block_diag([sparse.csr_array(problem.cone.basis), [[1.0]]], "csr")
        self.transposed = self.basis.T.tocsr()
        self.penalty = np.pad(problem.alpha * problem.cone.gram, (0, 1))
        self.bounded = np.append(problem.cone.bounded, False)

    def expand(self, point: Floats) -> tuple[Floats, float]:
        """A point's coefficients and intercept."""
        expanded = self.basis @ point
        return expanded[:-1], float(expanded[-1])

    def step(self, point: Floats, pulls: Floats, curvatures: Floats) -> Floats:
        """The feasible step that minimises the objective's quadratic model at `point`."""
        problem = self.problem
        amounts = problem.weights * curvatures
        gram = weighted_gram(problem.buckets, problem.fractions, amounts, problem.n_coefficients)
        hessian = self.transposed @ (self.transposed @ gram).T + self.penalty
        if hessian[-1, -1] == 0:
            # No row is in the band. A long step in the intercept brings the nearest one into it.
            hessian[-1, -1] = 1e-3 * min(problem.alpha, 1.0)
        gradient = np.einsum("ij,j", self.penalty, point) - self.transposed @ pulls.sum(axis=0)
        return bounded_step(np.ascontiguousarray(hessian), gradient, point, self.bounded)

    def search(
        self, loss: Loss, point: Floats, step: Floats, margins: Floats, change: Floats
    ) -> tuple[float, float]:
        """How much of `step` to take, at most all of it, and roughly what that gains.

        This finds the root of the smoothed objective's slope by Newton's method in a bracket.
        """
        problem = self.problem
        coefficients, direction = self.expand(point)[0], self.expand(step)[0]
        penalty_slope = problem.alpha * float(coefficients @ direction)
        penalty_curvature = problem.alpha * float(direction @ direction)

        def derivatives(length: float) -> tuple[float, float]:
            duals, curvatures = loss.derivatives(margins + length * change)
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
