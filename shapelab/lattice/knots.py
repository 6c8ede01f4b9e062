"""Where a feature's knots go."""

import numpy as np

from shapelab.core.compiled import Floats

# Values this close, relative to their size, differ by rounding alone, as 0.1 + 0.2 and 0.3 do.
# A segment between them would fit that noise with a slope near 1e16.
_ROUNDING = 16 * np.finfo(np.float64).eps


def quantile_knots(column: Floats, weights: Floats, n_knots: int) -> Floats:
    """At most `n_knots` evenly spaced quantiles, with both ends, in strictly rising order.

    Quantiles are observed values (the inverse of the weighted distribution function), so a row of
    weight 2 counts as two rows, and no knot falls between the levels of a discrete feature. Tied
    quantiles give one knot, and so does a constant column.
    """
    if weights.min() == weights.max():
        ordered, mass = np.sort(column), np.cumsum(weights)
    else:
        order = np.argsort(column)
        ordered, mass = column[order], np.cumsum(weights[order])
    # The slack keeps rounding from moving a quantile that falls exactly at the end of a row.
    ranks = np.searchsorted(mass, (np.linspace(0, 1, n_knots) - 1e-10) * mass[-1])
    ranks[-1] = len(column) - 1
    knots = ordered[ranks]
    distinct = np.diff(knots) > _ROUNDING * np.abs(knots[1:]) + np.finfo(np.float64).tiny
    return knots[np.concatenate([[True], distinct])]
