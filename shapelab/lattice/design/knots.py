"""Where a feature's knots go."""

import numpy as np

from shapelab.core.compiled import Floats

# Values this close, relative to their size, differ by rounding alone, as 0.1 + 0.2 and 0.3 do.
# A segment between them would fit that noise with a slope near 1e16.
_ROUNDING = 16 * np.finfo(np.float64).eps
# This keeps rounding from moving a quantile that falls exactly at the end of a row.
_SLACK = 1e-10


def quantile_knots(column: Floats, weights: Floats, n_knots: int) -> Floats:
    """At most `n_knots` evenly spaced quantiles, with both ends, in strictly rising order.

    Quantiles are observed values (the inverse of the weighted distribution function), so a row of
    weight 2 counts as two rows, and no knot falls between the levels of a discrete feature. Tied
    quantiles give one knot, and so does a constant column.
    """
    if weights.min() == weights.max():
        ranks = np.ceil((np.linspace(0, 1, n_knots) - _SLACK) * len(column)).astype(int) - 1
        return _distinct(np.sort(column)[[0, *ranks[1:-1], -1]])
    order = np.argsort(column)
    return _at_shares(column[order], weights[order], n_knots)


def spread_knots(column: Floats, weights: Floats, n_knots: int) -> Floats:
    """Quantile knots that waste none on ties: a common value counts as one segment's rows at most.

    A column with at most `n_knots` values gets a knot on each.
    """
    if weights.min() == weights.max():
        values, counts = np.unique(column, return_counts=True)
        masses = counts * weights[0]
    else:
        values, position = np.unique(column, return_inverse=True)
        masses = np.bincount(position, weights)
    if len(values) <= n_knots:
        return _distinct(values)
    descending = np.sort(masses)[::-1]
    n_capped = np.arange(n_knots - 1)
    rest = masses.sum() - np.cumsum([0, *descending[: n_knots - 2]])
    return _at_shares(values, np.minimum(masses, (rest / (n_knots - 1 - n_capped)).min()), n_knots)


def with_breaks(knots: Floats, breaks: list[float]) -> Floats:
    """The points where a shape changes must be knots, and they replace any that nearly are."""
    twins = np.isclose(knots[:, None], breaks, rtol=_ROUNDING, atol=0).any(axis=1)
    return np.union1d(knots[~twins], breaks)


def _at_shares(ordered: Floats, weights: Floats, n_knots: int) -> Floats:
    mass = np.cumsum(weights)
    ranks = np.searchsorted(mass, (np.linspace(0, 1, n_knots) - _SLACK) * mass[-1])
    ranks[-1] = len(ordered) - 1
    return _distinct(ordered[ranks])


def _distinct(knots: Floats) -> Floats:
    distinct = np.diff(knots) > _ROUNDING * np.abs(knots[1:]) + np.finfo(np.float64).tiny
    return knots[np.concatenate([[True], distinct])]
