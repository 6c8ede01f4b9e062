"""An axis on the training rows: which of its nodes get coefficients, and how the rows spread."""

from dataclasses import dataclass

import numpy as np

from shapelab.core.compiled import Floats, Ints, kernel
from shapelab.lattice.axes import Axis, Column

# A segment without rows still has this share of an even segment's width on the quantile scale.
_NARROWEST = 0.25


@dataclass(frozen=True)
class Grid:
    """`kept` has every knot or level, and the other nodes that some row falls on.

    `masses` is the rows' mean weight on each kept node, and `widths` is their share on each
    segment. A linear term's fraction is standardised by `scaling`, a centre and a spread, so that
    it is penalised as in a linear SVM.
    """

    axis: Axis
    kept: Ints
    masses: Floats
    widths: Floats
    scaling: tuple[float, float] | None


def place_rows(
    axis: Axis, column: Column, weights: Floats, *, standardise: bool = False
) -> tuple[Grid, Ints, Floats]:
    """The grid, and each row's position among its kept nodes and fraction. `weights` sum to 1."""
    nodes, fractions = axis.locate(column)
    whole, passed, on_knot = _weigh(nodes, fractions, weights, axis.n_nodes).T
    masses: np.ndarray = whole - passed + np.roll(passed, 1)
    is_kept = (np.arange(axis.n_nodes) < axis.n_ordinary) | (whole > 0)

    scaling, n_segments = None, max(len(axis.knots) - 1, 0)
    if standardise and axis.shape == "linear" and n_segments and (own := nodes == 0).any():
        centre = np.average(fractions[own], weights=weights[own])
        spread = np.sqrt(np.average((fractions[own] - centre) ** 2, weights=weights[own]))
        scaling = float(centre), float(spread) or 1.0
        fractions = np.where(own, (fractions - centre) / scaling[1], 0)

    # Rows that lie on a knot belong to the segments on both sides.
    widths, on_knot = whole[:n_segments].copy(), on_knot[:n_segments]
    widths[1:] -= on_knot[1:] / 2
    widths[:-1] += on_knot[1:] / 2
    widths = np.maximum(widths / (widths.sum() or 1), _NARROWEST / max(n_segments, 1))
    grid = Grid(axis, np.flatnonzero(is_kept), masses[is_kept], widths, scaling)
    if grid.kept.max(initial=0) >= len(grid.kept):
        nodes = (np.cumsum(is_kept) - 1)[nodes]
    return grid, nodes, fractions


@kernel
def _weigh(nodes: Ints, fractions: Floats, weights: Floats, n_nodes: int) -> Floats:
    """For each node: its rows' weight, what they pass to the next, and the weight right on it."""
    sums = np.zeros((n_nodes, 3))
    for row in range(len(nodes)):
        node, weight = np.uint64(nodes[row]), weights[row]
        sums[node, 0] += weight
        sums[node, 1] += weight * fractions[row]
        sums[node, 2] += weight * (fractions[row] == 0)
    return sums
