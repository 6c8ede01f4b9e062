"""Losses of a row's score, with what the Newton solver and the dual bound need.

A row's *dual* is minus the loss's derivative. For every number that a dual can be,
`loss(score) >= worth(dual) - dual * score`, which is where the lower bound comes from.
A classifier's targets are -1 and 1.
"""

import math
from typing import NamedTuple

from shapelab.core.compiled import kernel


class Loss(NamedTuple):
    """The `logistic` loss, or one of straight pieces whose corners are rounded over a `width`.

    For the second, residuals within `epsilon` of 0 cost nothing, and the duals run from `least` to
    `greatest`, both moved by `lean` times the target. Huber's loss is such a rounded loss itself.

    If the true loss `has_corners`, the rounding only helps Newton's method. Each row's band is then
    shifted by an earlier dual, its *anchor*. That makes an augmented Lagrangian: its bias vanishes
    as the anchors settle, so the width never has to be so small that the Hessian is singular.
    """

    logistic: bool = False
    has_corners: bool = False
    least: float = -1.0
    greatest: float = 1.0
    lean: float = 0.0
    epsilon: float = 0.0
    width: float = 1.0


LOGISTIC = Loss(logistic=True)
HINGE = Loss(has_corners=True, least=-0.5, greatest=0.5, lean=0.5)


def huber(delta: float = math.inf) -> Loss:
    """Half the squared residual up to `delta`, then straight. Without a delta, the squared loss."""
    return Loss(least=-float(delta), greatest=float(delta))


def quantile(share: float) -> Loss:
    return Loss(has_corners=True, least=share - 1.0, greatest=float(share))


def epsilon_insensitive(epsilon: float) -> Loss:
    return Loss(has_corners=True, epsilon=float(epsilon))


@kernel
def logistic_dual(target: float, score: float) -> float:
    return target / (1 + math.exp(min(target * score, 700.0)))


@kernel
def logistic_curvature(dual: float) -> float:
    return abs(dual) * (1 - abs(dual))


@kernel
def logistic_terms(target: float, score: float, dual: float) -> tuple[float, float, float, float]:
    """The loss at `score`, then the worth, rate and bend of the `dual` there."""
    margin, error = target * score, abs(dual)
    # An error near 1 has lost the digits that its odds need.
    odds = error / (1 - error) if margin > -5 else math.exp(min(-margin, 600.0))
    value = math.log1p(odds) if margin > -600 else -margin
    return value, value + dual * score, dual * score, odds


@kernel
def _excess(loss: Loss, residual: float) -> float:
    return residual - min(max(residual, -loss.epsilon), loss.epsilon)


@kernel
def rounded_dual(loss: Loss, target: float, score: float, anchor: float) -> float:
    excess = _excess(loss, target - score + loss.has_corners * loss.width * anchor)
    lean = loss.lean * target
    return min(max(excess * (1 / loss.width), loss.least + lean), loss.greatest + lean)


@kernel
def rounded_curvature(loss: Loss, target: float, dual: float) -> float:
    lean = loss.lean * target
    inside = (dual > loss.least + lean) & (dual < loss.greatest + lean)
    return 1 / loss.width if inside & ((dual != 0) | (loss.epsilon == 0)) else 0.0


@kernel
def rounded_terms(
    loss: Loss, target: float, score: float, dual: float
) -> tuple[float, float, float, float]:
    """The true loss at `score`, then the worth, rate and bend of the `dual` there."""
    excess, lean = _excess(loss, target - score), loss.lean * target
    cornered = max((loss.least + lean) * excess, (loss.greatest + lean) * excess)
    value = cornered if loss.has_corners else dual * (excess - dual / 2)
    bend = 0.0 if loss.has_corners else dual * dual
    straight = dual * target - loss.epsilon * abs(dual)
    return value, straight - bend / 2, straight - bend, bend


def scaled_worth(scale: float, worth: float, rate: float, bend: float) -> float:
    """A lower bound on the worth of duals that are multiplied by a `scale` from 0 to 1.

    The worth is concave in the scale, and 0 at 0. Its slope at 1 is the `rate`, and from `scale` to
    1 its second derivative is at least `-bend / scale`.
    """
    cut = 1 - scale
    return max(scale * worth, worth - cut * rate - cut * cut * bend / (2 * scale)) if scale else 0.0
