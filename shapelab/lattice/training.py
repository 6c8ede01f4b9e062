"""One score's training rows and goal: pose them as a problem, and read its solution."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from joblib import effective_n_jobs

from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError
from shapelab.lattice.axes import Axis
from shapelab.lattice.design import translation
from shapelab.lattice.design.layout import Lattice, lay_out
from shapelab.lattice.goals import Goal
from shapelab.lattice.rows import Rows
from shapelab.lattice.settings import ClassifierSettings, LatticeSettings
from shapelab.lattice.solvers.limited_qp import nearest_feasible
from shapelab.lattice.solvers.newton import solve_newton
from shapelab.lattice.solvers.passes import CHUNK, Passes, Sample
from shapelab.lattice.solvers.pegasos import solve_pegasos
from shapelab.lattice.solvers.problem import Problem, Solution, Strengths
from shapelab.lattice.terms import FittedScore, Term, evaluate, term_key


@dataclass(frozen=True)
class Training:
    rows: Rows
    goal: Goal
    settings: LatticeSettings

    @cached_property
    def weights(self) -> Floats:
        return self.rows.weights / self.rows.weights.sum()

    @property
    def n_observations(self) -> float:
        return float(self.rows.counts.sum())

    @cached_property
    def row_threads(self) -> int:
        """Threads share the rows of a large table, and the inner splits of a small one."""
        return effective_n_jobs(self.settings.n_jobs) if len(self.weights) > CHUNK else 1

    @property
    def pegasos(self) -> bool:
        return isinstance(self.settings, ClassifierSettings) and self.settings.solver == "pegasos"

    def pose(self, axes: list[Axis], lattices: list[Lattice], alpha: float = 1.0) -> Problem:
        """The problem with the goal's loss, this alpha for every block, and no smoothing."""
        targets, per_unit = self.goal.targets, 1 / self.goal.scale
        axes = [_with_slopes_times(axis, per_unit) for axis in axes]
        columns, prune, n_threads = self.rows.columns, self.settings.prune, self.row_threads
        layout, cells = lay_out(
            axes, lattices, columns, self.weights, len(targets), prune, n_threads
        )
        weights, groups = self.weights, np.arange(len(targets), dtype=np.uint8)
        if len(targets) > 1:
            weights = np.tile(weights / len(targets), len(targets))
        sample = Sample(cells, targets.ravel(), weights, groups.repeat(len(self.weights)))
        strengths = Strengths(np.full(len(layout.blocks), alpha), np.zeros(len(layout.blocks)))
        rows = Passes(sample, layout.n_coefficients, n_threads)
        return Problem(layout, rows, self.goal.loss, strengths)

    def explore(self, problem: Problem, start: Floats | Solution | None = None) -> Solution:
        """Solve a problem behind a choice, which needs less accuracy than the model does."""
        return solve_newton(problem, tol=10 * self.settings.tol, start=start)

    def solve(self, problem: Problem, start: Floats | Solution | None) -> Solution:
        settings = self.settings
        if not (isinstance(settings, ClassifierSettings) and self.pegasos):
            return solve_newton(problem, tol=settings.tol, max_iter=settings.max_iter, start=start)
        if problem.layout.limits:
            raise InputError("solver 'pegasos' takes no partial order; use solver 'newton'")
        return solve_pegasos(
            problem,
            tol=settings.tol,
            max_iter=settings.max_iter,
            batch_size=settings.batch_size,
            stepwise=settings.projection == "stepwise",
            random_state=settings.random_state,
        )

    def starting_point(self, problem: Problem, earlier: FittedScore) -> Floats:
        """The feasible point nearest to an earlier score, read at this problem's nodes."""
        layout, goal = problem.layout, self.goal
        earlier = earlier.mapped(1 / goal.scale, -goal.centre / goal.scale)
        parts, point = {term_key(part.axes): part for part in earlier.parts}, np.zeros(layout.size)
        for block, span in zip(layout.blocks, layout.spans, strict=True):
            part, pull = parts.get(term_key(block.axes)), point[span]
            if part is not None and _same_kinds(part.axes, block.axes):
                wanted = translation.coefficients_like(block, part)
                pull = wanted if block.basis is None else block.basis.T @ wanted
            point[span] = nearest_feasible(block, block.ridge, pull, point[span])
        alike = len(earlier.thresholds) == layout.n_intercepts
        level = earlier.intercept - problem.mean(problem.scores(point))
        point[layout.starts[-1] :] = level - (earlier.thresholds if alike else 0)
        return point

    def read(self, problem: Problem, solution: Solution, axes: list[Axis]) -> FittedScore:
        """The solution in the target's units, with each part centred on the training rows."""
        layout, goal = problem.layout, self.goal
        offsets = solution.point[layout.starts[-1] :]
        parts, intercept = [], float(offsets.mean())
        size = float(np.abs(layout.basis @ solution.point).max())
        for at, (block, span) in enumerate(zip(layout.blocks, layout.spans, strict=True)):
            part = translation.fitted_part(block, solution.point[span])
            if isinstance(part, Term):
                level = float(block.grids[0].masses @ part.nodes[block.grids[0].kept])
            else:
                level = float(np.einsum("i,i", self.weights, evaluate(part, self.rows.columns)))
            part, intercept = translation.centred(part, block, level), intercept + level
            if isinstance(part, Term):
                part = replace(part, axis=axes[at])
                if self.settings.prune:
                    part = translation.without_straight_knots(part, size)
            parts.append(part)
        # The optimum has its thresholds in order. A tie may fall either way within the tolerance.
        thresholds = np.maximum.accumulate(offsets.mean() - offsets)
        report = solution.status, solution.objective, solution.gap, solution.n_iter
        alphas, smoothings = problem.strengths
        score = FittedScore(
            intercept, tuple(parts), thresholds, alphas, smoothings, goal.width, *report
        )
        return score.mapped(goal.scale, goal.centre)


def _with_slopes_times(axis: Axis, factor: float) -> Axis:
    least, greatest = (None if bound is None else factor * bound for bound in axis.slopes)
    return replace(axis, slopes=(least, greatest))


def _same_kinds(first: tuple[Axis, ...], second: tuple[Axis, ...]) -> bool:
    return all(a.categorical == b.categorical for a, b in zip(first, second, strict=True))
