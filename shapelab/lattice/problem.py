"""The optimisation problem that both solvers work on, and the proof of how well they did."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from shapelab.core.compiled import Floats
from shapelab.lattice import encoding
from shapelab.lattice.cone import Cone, project
from shapelab.lattice.losses import Loss


class Status(StrEnum):
    OPTIMAL = "optimal"
    MAX_ITER = "max_iter"
    STALLED = "stalled"


@dataclass(frozen=True)
class Solution:
    """Feasible coefficients, whose objective is at most `gap * objective` above the optimum."""

    coefficients: Floats
    intercept: float
    status: Status
    objective: float
    gap: float
    n_iter: int


@dataclass(frozen=True)
class Problem:
    """Minimise `alpha / 2 * |coefficients|^2 + weights @ loss(labels * scores)` over the cone.

    The labels are -1 or 1, the weights are positive and sum to 1, and the intercept is free.
    """

    axes: list[encoding.Axis]
    buckets: encoding.Buckets
    fractions: Floats
    labels: Floats
    weights: Floats
    cone: Cone
    loss: Loss
    alpha: float

    @property
    def n_coefficients(self) -> int:
        return len(self.cone.basis)

    def margins(self, coefficients: Floats, intercept: float) -> Floats:
        scores = encoding.scores(self.buckets, self.fractions, coefficients)
        return self.labels * (scores + intercept)

    def mean(self, per_row: Floats) -> float:
        # Not a BLAS product, whose rounding depends on the number of threads.
        return float(np.einsum("i,i", self.weights, per_row))

    def objective(self, coefficients: Floats, margins: Floats) -> float:
        penalty = self.alpha / 2 * float(coefficients @ coefficients)
        return penalty + self.mean(self.loss.value(margins))

    def pulls(self, duals: Floats) -> Floats:
        """Minus the mean loss's gradient, from each class apart, with the intercept last."""
        amounts = self.weights * self.labels * duals
        return encoding.sums_by_sign(self.buckets, self.fractions, amounts, self.n_coefficients)

    def lower_bound(self, duals: Floats, pulls: Floats) -> float:
        """The dual objective at `duals`, given their `pulls`. No model's objective is below it."""
        # A free intercept needs the classes to pull equally, so the stronger one is scaled down.
        strengths = np.abs(pulls[:, -1])
        if strengths.min() == 0:
            return 0.0
        scales = strengths.min() / strengths
        balanced = duals * np.where(self.labels > 0, scales[1], scales[0])
        nearest = project(self.cone, scales @ pulls[:, :-1], np.zeros(len(self.cone.bounded)))
        squared_norm = float(nearest @ nearest)
        return self.mean(self.loss.dual_value(balanced)) - squared_norm / (2 * self.alpha)


def relative_gap(objective: float, lower_bound: float) -> float:
    return max(objective - lower_bound, 0.0) / objective
