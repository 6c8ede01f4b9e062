"""Settle the shapes that are "auto" or lack a turning point.

Both searches start from a fit that leaves those features free. Its quadratic model, with the other
features profiled out, prices a candidate shape by one small quadratic program.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.stats import chi2

from shapelab.core.compiled import Floats
from shapelab.lattice.axes import Axis
from shapelab.lattice.choices.pilot import Pilot
from shapelab.lattice.design.blocks import Block, term_block
from shapelab.lattice.design.layout import Layout
from shapelab.lattice.design.planning import LEVEL_SHAPES, coarser, suits_slopes, with_shape
from shapelab.lattice.shapes import AUTO, parse_shape
from shapelab.lattice.solvers.limited_qp import nearest_feasible
from shapelab.lattice.training import Training

# From the most restrictive to the least.
_TIERS = (
    ("linear",),
    ("convex increasing", "convex decreasing", "concave increasing", "concave decreasing"),
    ("convex", "concave", "s-shaped increasing", "s-shaped decreasing"),
    ("increasing", "decreasing"),
    ("peak", "valley"),
    ("free",),
)
_TEST_KNOTS = 13
_SIGNIFICANCE, _ALLOWANCE = 0.01, 1e-3
# The free fit is all but unpenalised, since a penalty would lend it a shape of its own.
_TEST_PRECISION = 0.02
_TURNS_REFITTED = 4


class _Candidate(NamedTuple):
    """`misfit` is the rise in deviance over the free fit, which has `freedom` more parameters."""

    misfit: float
    freedom: int
    shape: str


def find_shapes(training: Training, axes: list[Axis]) -> list[Axis]:
    """Give each "auto" axis the most restrictive shape that no looser one fits clearly better."""
    n = training.n_observations
    fixed = {"alpha": _TEST_PRECISION / n, "smoothing": 0.0, "prune": 0.0}
    plain = replace(training, settings=training.settings.model_copy(update=fixed))
    tested = [coarser(axis, _TEST_KNOTS) if axis.shape == AUTO else axis for axis in axes]
    pilot = Pilot.fit(plain, tested, [])
    problem, (duals, curvatures, inverse, dispersion) = pilot.problem, pilot.local
    # Half of the noise is taken as observed, which allows for uneven noise and class weights.
    relative = np.tile(training.rows.weights / training.rows.counts, problem.layout.n_intercepts)
    relative *= n / training.rows.weights.sum()
    amounts = problem.sample.weights * relative * (duals**2 + dispersion * curvatures) / 2
    noise = problem.layout.contract(problem.rows.outer_products(amounts))
    covariance = inverse @ (noise + dispersion * problem.penalty) @ inverse / n

    settled = list(axes)
    for at, (block, span) in enumerate(
        zip(problem.layout.blocks, problem.layout.spans, strict=True)
    ):
        if axes[at].shape == AUTO:
            free = _FreeFit(block, pilot.solution.point[span], covariance[span, span])
            settled[at] = with_shape(axes[at], free.tightest_shape())
    return settled


def find_turning_points(pilot: Pilot, axes: list[Axis]) -> tuple[list[Axis], Pilot]:
    """Turn each open shape at the knot with the least objective, of the few that promise most."""
    training, layout, prune = pilot.training, pilot.problem.layout, pilot.training.settings.prune
    inverse = pilot.local.inverse
    problem, point, settled = pilot.problem, pilot.solution.point, list(axes)
    for at, (block, span) in enumerate(zip(layout.blocks, layout.spans, strict=True)):
        if not parse_shape(axes[at].shape).open:
            continue
        free, trials = _FreeFit(block, pilot.solution.point[span], inverse[span, span]), []
        for candidate in sorted(free.candidates(axes[at].shape))[:_TURNS_REFITTED]:
            blocks, start = list(problem.layout.blocks), point.copy()
            blocks[at] = free.block_for(candidate.shape, prune)
            start[span] = free.nearest(blocks[at])[0]
            trial = problem.with_layout(Layout(blocks, layout.n_intercepts))
            solution = training.explore(replace(trial, loss=training.goal.loss), start)
            trials.append((solution, trial, candidate.shape))
        solution, problem, shape = min(trials, key=lambda each: each[0].objective)
        settled[at], point = with_shape(axes[at], shape), solution.point
    return settled, Pilot(training, problem, training.explore(problem, point))


class _FreeFit:
    """One free term's coordinates and their covariance."""

    def __init__(self, block: Block, estimate: Floats, covariance: Floats) -> None:
        self.block, self.estimate, (self.grid,) = block, estimate, block.grids
        self.precision = np.linalg.pinv(covariance, hermitian=True)
        identity = np.eye(len(self.grid.kept))
        self.from_nodes = identity if block.basis is None else np.linalg.pinv(block.basis)

    def block_for(self, shape: str, prune: float = 0.0) -> Block:
        """The same nodes under another shape."""
        knots = self.grid.axis.knots
        if shape == "linear" and self.block.basis is not None and len(knots) > 1:
            steps, others = np.split(self.block.basis, [len(knots) - 1], axis=1)
            basis = np.column_stack([steps @ (np.diff(knots) / np.ptp(knots)), others])
            unbounded = np.zeros(basis.shape[1], bool)
            return replace(self.block, basis=basis, bounded=unbounded, limits=None)
        return term_block(replace(self.grid, axis=replace(self.grid.axis, shape=shape)), prune)

    def nearest(self, block: Block) -> tuple[Floats, float]:
        """The block's best coordinates, and their misfit."""
        mapping = self.from_nodes if block.basis is None else self.from_nodes @ block.basis
        weighted = mapping.T @ self.precision
        metric = weighted @ mapping
        metric += 1e-14 * metric.diagonal().max(initial=0) * np.eye(len(metric)) + 1e-300
        best = nearest_feasible(block, metric, weighted @ self.estimate, np.zeros(len(metric)))
        miss = mapping @ best - self.estimate
        return best, float(miss @ self.precision @ miss)

    def candidates(self, name: str) -> list[_Candidate]:
        """The shape itself or, if it is open, one for each knot at which it can turn."""
        shape, found = parse_shape(name), []
        for each in map(shape.turning_at, self.grid.axis.knots) if shape.open else [shape]:
            block = self.block_for(each.name)
            best, misfit = self.nearest(block)
            used = int(np.sum(~block.bounded | (best > 0)))
            if self.grid.axis.categorical:
                used = len(np.unique(block.coefficients(best).round(9)))
            found.append(_Candidate(round(misfit, 9), len(self.estimate) - used, each.name))
        return found

    def tightest_shape(self) -> str:
        axis = self.grid.axis
        tiers = [
            sorted(
                min(self.candidates(name))._replace(shape=name)
                for name in tier
                if (name in LEVEL_SHAPES or not axis.categorical)
                and suits_slopes(replace(axis, shape=name))
            )
            for tier in _TIERS
        ]
        # Straight segments overshoot a sharp bend, which very clean data would hold against it.
        allowance = _ALLOWANCE * float(self.estimate @ self.precision @ self.estimate)
        for at, tier in enumerate(tiers):
            looser = [other for later in tiers[at + 1 :] for other in later]
            for candidate in tier:
                freedom = np.maximum([candidate.freedom - other.freedom for other in looser], 1)
                gains = np.array([candidate.misfit - other.misfit for other in looser])
                if (gains <= chi2.isf(_SIGNIFICANCE, freedom) + allowance).all():
                    return candidate.shape
        return "free"
