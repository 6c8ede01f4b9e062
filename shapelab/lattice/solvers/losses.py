"""Losses of a row's score, with what the Newton solver and the dual bound need.

A row's *dual* is minus the loss's derivative. For every number that a dual can be,
`loss(score) >= dual_value(dual) - dual * score`, which is where the lower bound comes from.
A classifier's targets are -1 and 1.
"""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.special import entr, expit

from shapelab.core.compiled import Floats


class Loss(Protocol):
    def value(self, targets: Floats, scores: Floats) -> Floats:
        """The true loss of each row."""

    def dual_value(self, targets: Floats, duals: Floats) -> Floats:
        """Each row's term in the dual objective."""

    def derivatives(self, targets: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """The duals and second derivatives of the smooth loss that Newton's method works on."""

    def sharpened(self, duals: Floats) -> "Loss":
        """A smooth loss whose minimiser is nearer to that of the true loss."""

    def near_optimum(self) -> "Loss":
        """The smooth loss to begin with after a warm start."""


class Logistic:
    """`log(1 + exp(-target * score))`, which is smooth as it is."""

    def value(self, targets: Floats, scores: Floats) -> Floats:
        margins = targets * scores
        return np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)

    def dual_value(self, targets: Floats, duals: Floats) -> Floats:
        return entr(targets * duals) + entr(1 - targets * duals)

    def derivatives(self, targets: Floats, scores: Floats) -> tuple[Floats, Floats]:
        errors = expit(-targets * scores)
        return targets * errors, errors * (1 - errors)

    def sharpened(self, duals: Floats) -> "Logistic":
        return self

    def near_optimum(self) -> "Logistic":
        return self


@dataclass(frozen=True)
class Huber:
    """Half the squared residual up to `delta`, then straight. Without a delta, the squared loss."""

    delta: float = np.inf

    def value(self, targets: Floats, scores: Floats) -> Floats:
        duals = np.clip(targets - scores, -self.delta, self.delta)
        return duals * (targets - scores - duals / 2)

    def dual_value(self, targets: Floats, duals: Floats) -> Floats:
        return duals * (targets - duals / 2)

    def derivatives(self, targets: Floats, scores: Floats) -> tuple[Floats, Floats]:
        duals = np.clip(targets - scores, -self.delta, self.delta)
        return duals, (np.abs(duals) < self.delta).astype(np.float64)

    def sharpened(self, duals: Floats) -> "Huber":
        return self

    def near_optimum(self) -> "Huber":
        return self


@dataclass(frozen=True)
class Cornered:
    """A loss of straight pieces, with each corner rounded over a band of the given `width`.

    Residuals within `epsilon` of 0 cost nothing, and the duals run from `least` to `greatest`.
    That gives the quantile and epsilon-insensitive losses and, if a dual must have its target's
    sign (`one_sided`), the hinge.

    Each row's band is shifted by its last dual, the `anchor`. That makes the rounding an
    augmented Lagrangian: its bias vanishes as the anchors settle, so the width never has to
    become so small that the Hessian is singular.
    """

    least: float = -1.0
    greatest: float = 1.0
    epsilon: float = 0.0
    one_sided: bool = False
    width: float = 2.0
    anchor: Floats | None = None

    SHRINK = 0.25
    NARROWEST = 1e-7
    WARM_WIDTH = 0.1

    def value(self, targets: Floats, scores: Floats) -> Floats:
        (least, greatest), excess = self._range(targets), self._excess(targets - scores)
        return np.maximum(least * excess, greatest * excess)

    def dual_value(self, targets: Floats, duals: Floats) -> Floats:
        return duals * targets - self.epsilon * np.abs(duals)

    def derivatives(self, targets: Floats, scores: Floats) -> tuple[Floats, Floats]:
        least, greatest = self._range(targets)
        anchor = (least + greatest) / 2 if self.anchor is None else self.anchor
        excess = self._excess(targets - scores + self.width * anchor)
        duals = np.clip(excess / self.width, least, greatest)
        in_band = (duals > least) & (duals < greatest) & ((excess != 0) | (self.epsilon == 0))
        return duals, in_band / self.width

    def sharpened(self, duals: Floats) -> "Cornered":
        return replace(self, width=max(self.width * self.SHRINK, self.NARROWEST), anchor=duals)

    def near_optimum(self) -> "Cornered":
        return replace(self, width=self.WARM_WIDTH)

    def _range(self, targets: Floats) -> tuple[Floats | float, Floats | float]:
        if self.one_sided:
            return np.minimum(targets, 0), np.maximum(targets, 0)
        return self.least, self.greatest

    def _excess(self, residuals: Floats) -> Floats:
        if not self.epsilon:
            return residuals
        return residuals - np.clip(residuals, -self.epsilon, self.epsilon)


HINGE = Cornered(one_sided=True)
