"""Losses of the margin `label * score`, with what the Newton solver and the dual bound need.

A row's *dual* is minus the loss's derivative, a number in [0, 1]. For every such number,
`loss(margin) >= dual_value(dual) - dual * margin`, which is where the lower bound comes from.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import entr, expit

from shapelab.core.compiled import Floats


class Loss(Protocol):
    def value(self, margins: Floats) -> Floats:
        """The true loss of each row."""

    def dual_value(self, duals: Floats) -> Floats:
        """Each row's term in the dual objective."""

    def derivatives(self, margins: Floats) -> tuple[Floats, Floats]:
        """The duals and second derivatives of the smooth loss that Newton's method works on."""

    def sharpened(self, duals: Floats) -> "Loss":
        """A smooth loss whose minimiser is nearer to that of the true loss."""

    def near_optimum(self) -> "Loss":
        """The smooth loss to begin with after a warm start."""


@dataclass(frozen=True)
class Hinge:
    """`max(0, 1 - margin)`, with its corner rounded over a band of margins of the given width.

    Each row's band is shifted by its last dual, the `anchor`. That makes the rounding an
    augmented Lagrangian: its bias vanishes as the anchors settle, so the width never has to
    become so small that the Hessian is singular.
    """

    width: float = 2.0
    anchor: Floats | float = 0.5

    SHRINK = 0.25
    NARROWEST = 1e-7
    WARM_WIDTH = 0.1

    def value(self, margins: Floats) -> Floats:
        return np.maximum(1 - margins, 0)

    def dual_value(self, duals: Floats) -> Floats:
        return duals

    def derivatives(self, margins: Floats) -> tuple[Floats, Floats]:
        duals = np.clip(self.anchor + (1 - margins) / self.width, 0, 1)
        return duals, ((duals > 0) & (duals < 1)) / self.width

    def sharpened(self, duals: Floats) -> "Hinge":
        return Hinge(max(self.width * self.SHRINK, self.NARROWEST), duals)

    def near_optimum(self) -> "Hinge":
        return Hinge(self.WARM_WIDTH)


class Logistic:
    """`log(1 + exp(-margin))`, which is smooth as it is."""

    def value(self, margins: Floats) -> Floats:
        return np.logaddexp(0, -margins)

    def dual_value(self, duals: Floats) -> Floats:
        return entr(duals) + entr(1 - duals)

    def derivatives(self, margins: Floats) -> tuple[Floats, Floats]:
        duals = expit(-margins)
        return duals, duals * (1 - duals)

    def sharpened(self, duals: Floats) -> "Logistic":
        return self

    def near_optimum(self) -> "Logistic":
        return self


LOSSES: dict[str, Loss] = {"hinge": Hinge(), "logistic": Logistic()}
