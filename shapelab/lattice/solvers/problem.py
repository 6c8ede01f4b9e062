"""The optimisation problem that both solvers work on, and the proof of how well they did."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from shapelab.core.compiled import Floats
from shapelab.lattice.design.layout import Layout
from shapelab.lattice.settings import LatticeSettings
from shapelab.lattice.shapes import AUTO
from shapelab.lattice.solvers.bounded_qp import minimise_blocks
from shapelab.lattice.solvers.losses import Loss, scaled_worth
from shapelab.lattice.solvers.passes import Passes, Sample, Tally
from shapelab.lattice.terms import Status

# Targets are standardised, so a smaller objective is a perfect fit, up to rounding.
_SMALLEST_OBJECTIVE = 1e-15


class Strengths(NamedTuple):
    """Each block's alpha and smoothing."""

    alphas: Floats
    smoothings: Floats

    @classmethod
    def given(
        cls, settings: LatticeSettings, layout: Layout, found: "Strengths | None" = None
    ) -> "Strengths":
        """The settings' numbers, with what was `found` for "auto". A given alpha finds none."""
        size = len(layout.blocks)
        if settings.alpha != AUTO or found is None:
            found = cls(np.full(size, settings.alpha), np.zeros(size))
        given = settings.smoothing
        smoothings = given if isinstance(given, float) else found.smoothings
        return cls(found.alphas, smoothings * np.array([b.roughness.any() for b in layout.blocks]))


@dataclass(frozen=True)
class Solution:
    """A feasible point, whose objective is at most `gap * objective` above the optimum."""

    point: Floats
    status: Status
    objective: float
    gap: float
    n_iter: int
    multipliers: Floats | None = None


@dataclass
class _LastHessian:
    half: Floats | None = None
    matrix: Floats = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Problem:
    """Minimise the rows' weighted mean loss plus the penalties, within the layout's limits.

    The intercepts are free. Problems that differ in their penalties or loss share their `rows`.
    """

    layout: Layout
    rows: Passes
    loss: Loss
    strengths: Strengths
    _last: _LastHessian = field(default_factory=_LastHessian)

    @cached_property
    def penalty(self) -> Floats:
        return self.layout.penalty(*self.strengths)

    @property
    def sample(self) -> Sample:
        return self.rows.sample

    def with_rows(self, rows: Passes) -> Self:
        return replace(self, rows=rows, _last=_LastHessian())

    def with_layout(self, layout: Layout) -> Self:
        """The same cells under other shapes."""
        return replace(self, layout=layout, _last=_LastHessian())

    def scores(self, point: Floats) -> Floats:
        """A view, which the next pass overwrites."""
        self.rows.move_to(self.layout.basis @ point)
        return self.rows.scores

    def mean(self, per_row: Floats) -> float:
        # Not a BLAS product, whose rounding depends on the number of threads.
        return float(np.einsum("i,i", self.sample.weights, per_row))

    def cost(self, point: Floats) -> float:
        """The penalty that prunes knots."""
        return self.layout.limits.cost(point) if self.layout.limits else 0.0

    def penalties(self, point: Floats) -> float:
        return float(point @ self.penalty @ point) / 2 + self.cost(point)

    def objective(self, point: Floats) -> float:
        coefficients, weights = self.layout.basis @ point, self.sample.weights
        return self.penalties(point) + self.rows.mean_loss(self.loss, coefficients, weights)

    def hessian(self, loss: Loss) -> Floats:
        """The smooth mean loss's, in the layout's coordinates, at the rows' last tally."""
        half, last = self.rows.hessian(loss), self._last
        if last.half is not half:
            last.half, last.matrix = half, self.layout.contract(half)
        return last.matrix

    def lower_bound(self, tally: Tally, near: Floats, multipliers: Floats | None = None) -> float:
        """The dual objective at the tallied duals. No model's objective is below it.

        `near` is any feasible point, and `multipliers` begins with any valid ones for the limits.
        """
        layout = self.layout
        # A free intercept needs its rows to pull equally, so the stronger side is scaled down.
        sides = np.abs(tally.pulls[:, layout.node_starts[-1] :].sum(axis=1)).reshape(-1, 2)
        scales = (sides.min(axis=1, keepdims=True) / np.where(sides > 0, sides, 1)).ravel()
        bound = sum(map(scaled_worth, scales.tolist(), *tally.worths.T.tolist()))
        pull = layout.transposed @ (scales @ tally.pulls)
        if layout.limits and multipliers is not None:
            own = multipliers[: len(layout.limits.floor)]
            pull += layout.limits.matrix.T @ own
            bound += float(own @ layout.limits.floor)
        guess = np.where(layout.bounded, np.maximum(near, 0), near)
        return bound + minimise_blocks(self.penalty, pull, layout.starts, layout.bounded, guess)


def relative_gap(objective: float, lower_bound: float) -> float:
    return max(objective - lower_bound, 0.0) / max(objective, _SMALLEST_OBJECTIVE)
