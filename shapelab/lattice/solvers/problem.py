"""The optimisation problem that both solvers work on, and the proof of how well they did."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from shapelab.core.compiled import Floats, Ints, Mask
from shapelab.lattice.design import encoding
from shapelab.lattice.design.layout import Layout
from shapelab.lattice.settings import LatticeSettings
from shapelab.lattice.shapes import AUTO
from shapelab.lattice.solvers.bounded_qp import minimise_blocks
from shapelab.lattice.solvers.losses import Loss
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
    curvatures: Floats | None = None
    matrix: Floats = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Problem:
    """Minimise `weights @ loss(targets, scores)` plus the penalties, within the layout's limits.

    The weights are positive and sum to 1. `groups` has each row's intercept, and those are free.
    """

    layout: Layout
    cells: encoding.Cells
    targets: Floats
    weights: Floats
    groups: Ints
    loss: Loss
    strengths: Strengths
    # Problems that differ in their penalties alone share it. The squared loss never changes it.
    _last: _LastHessian = field(default_factory=_LastHessian)

    @cached_property
    def penalty(self) -> Floats:
        return self.layout.penalty(*self.strengths)

    def take(self, kept: Mask) -> Self:
        return replace(
            self,
            cells=self.cells.take(kept),
            targets=self.targets[kept],
            weights=self.weights[kept] / self.weights[kept].sum(),
            groups=self.groups[kept],
            _last=_LastHessian(),
        )

    def with_layout(self, layout: Layout) -> Self:
        """The same cells under other shapes."""
        return replace(self, layout=layout, _last=_LastHessian())

    def scores(self, point: Floats) -> Floats:
        return encoding.scores(self.cells, self.layout.basis @ point)

    def mean(self, per_row: Floats) -> float:
        # Not a BLAS product, whose rounding depends on the number of threads.
        return float(np.einsum("i,i", self.weights, per_row))

    def cost(self, point: Floats) -> float:
        """The penalty that prunes knots."""
        return self.layout.limits.cost(point) if self.layout.limits else 0.0

    def objective(self, point: Floats, scores: Floats) -> float:
        penalties = float(point @ self.penalty @ point) / 2 + self.cost(point)
        return penalties + self.mean(self.loss.value(self.targets, scores))

    def hessian(self, curvatures: Floats) -> Floats:
        """The rows' outer products in the layout's coordinates, summed with these factors."""
        last = self._last
        if last.curvatures is None or not np.array_equal(last.curvatures, curvatures):
            amounts, size = self.weights * curvatures, self.layout.n_coefficients
            last.matrix = self.layout.contract(encoding.weighted_gram(self.cells, amounts, size))
            last.curvatures = curvatures
        return last.matrix

    def pulls(self, duals: Floats) -> Floats:
        """Minus the mean loss's gradient, with a row for each intercept's duals of either sign."""
        layout, amounts = self.layout, self.weights * duals
        sums = encoding.sums_by_side(
            self.cells, amounts, self._sides(duals), 2 * layout.n_intercepts, layout.n_coefficients
        )
        return (layout.transposed @ sums.T).T

    def lower_bound(
        self, duals: Floats, pulls: Floats, near: Floats, multipliers: Floats | None = None
    ) -> float:
        """The dual objective at `duals`, given their `pulls`. No model's objective is below it.

        `near` is any feasible point, and `multipliers` begins with any valid ones for the limits.
        """
        layout = self.layout
        # A free intercept needs its rows to pull equally, so the stronger side is scaled down.
        sides = np.abs(pulls[:, layout.starts[-1] :].sum(axis=1)).reshape(-1, 2)
        scales = (sides.min(axis=1, keepdims=True) / np.where(sides > 0, sides, 1)).ravel()
        bound = self.mean(self.loss.dual_value(self.targets, duals * scales[self._sides(duals)]))
        pull = scales @ pulls
        if layout.limits and multipliers is not None:
            own = multipliers[: len(layout.limits.floor)]
            pull += layout.limits.matrix.T @ own
            bound += float(own @ layout.limits.floor)
        guess = np.where(layout.bounded, np.maximum(near, 0), near)
        return bound + minimise_blocks(self.penalty, pull, layout.starts, layout.bounded, guess)

    def _sides(self, duals: Floats) -> Ints:
        return 2 * self.groups + (duals > 0)


def relative_gap(objective: float, lower_bound: float) -> float:
    return max(objective - lower_bound, 0.0) / max(objective, _SMALLEST_OBJECTIVE)
