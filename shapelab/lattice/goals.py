"""What one score is fitted to: its targets as the solver takes them, and its loss."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shapelab.core.compiled import Floats
from shapelab.lattice.settings import RegressorSettings
from shapelab.lattice.solvers import losses
from shapelab.lattice.solvers.losses import HINGE, LOGISTIC, Loss

# In robust standard deviations of the residuals. Both are efficient under normal noise.
_HUBER_DELTA = 1.345
_EPSILON = 0.6
_NORMAL_MAD = 0.6745
_LEAST_SPREAD = 1e-6


@dataclass(frozen=True)
class ClassGoal:
    """`targets` has a row of -1 and 1 for each threshold between neighbouring classes."""

    targets: Floats
    loss: Loss
    pilot: Loss
    centre = width = 0.0
    scale = 1.0
    needs_spread = False

    @classmethod
    def of(cls, codes: np.ndarray, loss: str) -> Self:
        targets = np.where(codes > np.arange(codes.max())[:, None], 1.0, -1.0)
        return cls(targets, HINGE if loss == "hinge" else LOGISTIC, LOGISTIC)


@dataclass(frozen=True)
class NumberGoal:
    """The one row of `targets` is `(y - centre) / scale`. `spread` is that of its residuals.

    The `pilot` is a smooth stand-in for the loss, on which the automatic choices begin.
    """

    targets: Floats
    centre: float
    scale: float
    spread: float
    settings: RegressorSettings

    @classmethod
    def of(cls, y: Floats, weights: Floats, settings: RegressorSettings) -> Self:
        centre = float(y[0] if y.min() == y.max() else np.average(y, weights=weights))
        reach = float(np.abs(y - centre).max()) or 1.0  # Dividing by it keeps the squares in range.
        scale = reach * float(np.sqrt(np.average(((y - centre) / reach) ** 2, weights=weights)))
        targets = (y - centre) / (scale or 1.0)
        return cls(targets[None], centre, scale or 1.0, _spread(targets, weights), settings)

    def with_residuals(self, residuals: Floats, weights: Floats) -> Self:
        return replace(self, spread=_spread(residuals, weights))

    @property
    def needs_spread(self) -> bool:
        return self._given_width == "auto"

    @property
    def width(self) -> float:
        """Huber's delta or epsilon, in the target's units."""
        if self._given_width != "auto":
            return float(self._given_width)
        factor = _HUBER_DELTA if self.settings.loss == "huber" else _EPSILON
        return factor * self.spread * self.scale

    @property
    def loss(self) -> Loss:
        name = self.settings.loss
        if name == "quantile":
            return losses.quantile(self.settings.quantile)
        if name == "epsilon_insensitive":
            return losses.epsilon_insensitive(self.width / self.scale)
        return losses.huber(self.width / self.scale if name == "huber" else np.inf)

    @property
    def pilot(self) -> Loss:
        squared = self.settings.loss == "squared"
        return losses.huber(np.inf if squared else _HUBER_DELTA * self.spread)

    @property
    def _given_width(self) -> float | str:
        widths = {"huber": self.settings.huber_delta, "epsilon_insensitive": self.settings.epsilon}
        return widths.get(self.settings.loss, 0.0)


Goal = ClassGoal | NumberGoal


def _spread(values: Floats, weights: Floats) -> float:
    """A standard deviation that outliers do not sway, and that is not 0 if most values tie."""

    def median(each: Floats) -> float:
        # Just below a half, so that rounding in the weights cannot choose between two values.
        return float(np.quantile(each, 0.5 - 1e-10, weights=weights, method="inverted_cdf"))

    distances = np.abs(values - median(values))
    mean = float(np.average(distances, weights=weights))
    return max(median(distances) / _NORMAL_MAD, mean / 10, _LEAST_SPREAD)
