"""The values that a shape allows on one axis: as a basis, and as inequalities."""

from itertools import pairwise

import numpy as np

from shapelab.core.compiled import Floats, Mask
from shapelab.lattice.axes import Axis
from shapelab.lattice.shapes import Piece, parse_shape


def has_basis(axis: Axis) -> bool:
    """Whether `cone_basis` covers the axis's shape. A partial order needs `shape_rows` instead."""
    one_chain = axis.order == tuple(pairwise(range(len(axis.order) + 1)))
    return not axis.categorical or (one_chain and axis.shape in ("increasing", "decreasing"))


def cone_basis(axis: Axis, n_nodes: int) -> tuple[Floats, Mask]:
    """Write the allowed values of the first `n_nodes` as `basis @ coordinates` plus any constant.

    In these coordinates every constraint is a sign bound. Each column spans a height of 1, and
    bounded columns never cancel one another. So the coordinates stay as small as the values,
    however uneven the knots are.

    Returns
    -------
    basis : array of shape (n_nodes, n_nodes - 1)
        The columns sum to zero: a term's level belongs to the intercept, which is not penalised.
    bounded : array of shape (n_nodes - 1,)
        Which coordinates must not be negative.
    """
    knots, spans = axis.knots, axis.spans()
    if axis.categorical:
        knots = np.arange(len(axis.order) + 1.0)
        spans = [(parse_shape(axis.shape).pieces[0], slice(0, len(knots)))]
    basis, bounded = np.eye(n_nodes, n_nodes - 1, k=-1), np.zeros(n_nodes - 1, bool)
    for piece, span in spans:
        own = slice(span.start, span.stop - 1)
        columns, bounded[own] = _piece_basis(piece, knots[span])
        held_flat = np.clip(np.arange(len(knots)) - span.start, 0, len(columns) - 1)
        basis[: len(knots), own] = columns[held_flat]
    return basis - basis.mean(axis=0), bounded


def _piece_basis(piece: Piece, knots: Floats) -> tuple[Floats, Mask]:
    bounded = np.full(len(knots) - 1, bool(piece.direction or piece.curvature))
    if not piece.curvature:
        return (piece.direction or 1) * np.tri(len(knots), len(knots) - 1, k=-1), bounded
    if piece.direction == piece.curvature:
        return piece.curvature * _ramps(knots), bounded
    if piece.direction:
        return piece.curvature * _ramps(-knots[::-1])[::-1], bounded
    bounded[0] = False
    return np.column_stack([_ramps(knots)[:, 0], -piece.curvature * _tents(knots)]), bounded


def _ramps(knots: Floats) -> Floats:
    """Per knot but the last: 0 up to that knot, then a straight rise to 1 at the last."""
    starts = knots[:-1]
    return np.maximum(knots[:, None] - starts, 0) / (knots[-1] - starts)


def _tents(knots: Floats) -> Floats:
    """Per inner knot: 1 there, with straight falls to 0 at both ends."""
    x, peaks = knots[:, None], knots[1:-1]
    return np.minimum((x - knots[0]) / (peaks - knots[0]), (knots[-1] - x) / (knots[-1] - peaks))


def step_rows(axis: Axis, n_nodes: int) -> Floats:
    """Rows that give the rise over each segment, or from the lower to the higher of two levels."""
    pairs = np.array(axis.order or list(pairwise(range(len(axis.knots)))), int).reshape(-1, 2)
    return np.eye(n_nodes)[pairs[:, 1]] - np.eye(n_nodes)[pairs[:, 0]]


def sag_rows(axis: Axis, n_nodes: int) -> Floats:
    """Rows that give how far each inner knot lies below the chord between its neighbours."""
    steps, widths = step_rows(axis, n_nodes), np.diff(axis.knots)[:, None]
    both = widths[:-1] + widths[1:]
    return widths[:-1] / both * steps[1:] - widths[1:] / both * steps[:-1]


def shape_rows(axis: Axis, n_nodes: int) -> Floats:
    """Rows whose products with the values are not negative exactly when the shape holds."""
    steps = step_rows(axis, n_nodes)
    if axis.categorical:
        direction = parse_shape(axis.shape).direction
        return direction * steps if direction else steps[:0]
    rows = [steps[:0]]
    for piece, span in axis.spans():
        own = steps[span.start : span.stop - 1]
        if piece.curvature:
            rows.append(piece.curvature * sag_rows(axis, n_nodes)[span.start : span.stop - 2])
            # The slopes are in order, so the flattest decides the direction.
            own = own[:1] if piece.direction == piece.curvature else own[-1:]
        if piece.direction:
            rows.append(piece.direction * own)
    return np.vstack(rows)


def reach_rows(axis: Axis, n_nodes: int) -> Floats:
    """Rows whose sums, with weights of 0 or more, give the axis's weights for any input.

    They are the nodes themselves and, since a tail grows without limit, its outward rise.
    """
    steps, (left, right) = step_rows(axis, n_nodes), axis.tails
    return np.vstack([np.eye(n_nodes), -steps[: int(left)], steps[len(steps) - int(right) :]])
