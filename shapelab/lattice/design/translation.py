"""Between a solver's point and fitted terms on the original scale."""

from dataclasses import replace

import numpy as np

from shapelab.core.compiled import Floats
from shapelab.lattice.axes import Axis
from shapelab.lattice.design.blocks import Block
from shapelab.lattice.design.cones import sag_rows
from shapelab.lattice.design.grids import Grid
from shapelab.lattice.shapes import parse_shape
from shapelab.lattice.terms import Interaction, Term

# A knot whose distance from its neighbours' chord is below this share of the largest coefficient
# has been pruned.
_STRAIGHT = 1e-9


def fitted_part(block: Block, coordinates: Floats) -> Term | Interaction:
    """The block's term or interaction. A node that no row fell on gets the mean of its axis."""
    nodes = block.coefficients(coordinates).reshape(block.sizes)
    if len(block.grids) == 1:
        nodes = _on_knots(block.grids[0], nodes)
    for grid in block.grids:  # Each round takes the first dimension, and appends its new form.
        filling = np.tile(grid.masses, (grid.axis.n_nodes, 1))
        filling[grid.kept] = np.eye(len(grid.kept))
        nodes = np.tensordot(nodes, filling, (0, 1))
    if len(block.grids) > 1:
        return Interaction(block.axes, nodes, block.joint)
    return _shaped_term(block.axes[0], nodes)


def centred(part: Term | Interaction, block: Block, level: float) -> Term | Interaction:
    nodes = part.nodes - level
    if isinstance(part, Term):
        nodes[np.bincount(block.grids[0].kept, minlength=len(nodes)) == 0] = 0.0
    return replace(part, nodes=nodes)


def without_straight_knots(term: Term, size: float) -> Term:
    """Drop the knots at which the slope does not change, given the size of the coefficients."""
    axis, nodes = term.axis, term.nodes
    breaks = parse_shape(axis.shape).breaks
    while len(axis.knots) > 2:
        # Dropping a knot moves its neighbours' chords, so they go one at a time.
        sags = np.abs(sag_rows(axis, len(nodes)) @ nodes)
        sags[np.isin(axis.knots[1:-1], breaks)] = np.inf
        if sags.min() > _STRAIGHT * size:
            break
        at = sags.argmin() + 1
        axis, nodes = replace(axis, knots=np.delete(axis.knots, at)), np.delete(nodes, at)
    return replace(term, axis=axis, nodes=nodes)


def coefficients_like(block: Block, part: Term | Interaction) -> Floats:
    """The block's coefficients that copy `part` at its nodes, whatever knots that part has."""
    cells = [grid.axis.cells_at_nodes()[grid.kept] for grid in block.grids]
    values = part(*(each.ravel() for each in np.meshgrid(*cells, indexing="ij")))
    if scaling := block.grids[0].scaling:
        rise = values[1] - values[0]
        values = np.array([0, rise * scaling[1], *values[2:] - (values[0] + rise * scaling[0])])
    return values - values.mean() * (scaling is None)


def _on_knots(grid: Grid, coefficients: Floats) -> Floats:
    if grid.scaling is None:
        return coefficients
    centre, spread = grid.scaling
    return np.array([*coefficients[1] * (np.array([0, 1]) - centre) / spread, *coefficients[2:]])


def _shaped_term(axis: Axis, nodes: Floats) -> Term:
    """The term through a solver's values, with tails that keep its shape for every input.

    The repairs remove rounding errors alone. A tail would stretch one in the wrong direction.
    """
    if axis.categorical:
        direction = parse_shape(axis.shape).direction
        while wrong := [(a, b) for a, b in axis.order if direction * (nodes[b] - nodes[a]) < 0]:
            nodes[wrong[0][1]] = nodes[wrong[0][0]]
        return Term(axis, nodes)

    knots, values, spans = axis.knots, nodes[: len(axis.knots)], axis.spans()
    least, greatest = axis.slope_range
    if axis.slopes != (None, None):
        runs = np.diff(knots)
        values[1:] = values[0] + np.cumsum(np.clip(np.diff(values), least * runs, greatest * runs))
    for piece, span in spans:
        if piece.direction:
            values[span] = piece.direction * np.maximum.accumulate(piece.direction * values[span])

    slopes = np.zeros(2)
    for side, step in ((0, 1), (-1, -1)):
        if axis.tails[side]:
            piece, span = spans[side]
            x, y = knots[span][::step], values[span][::step]
            # The most extreme chord from an end knot is the end segment, up to rounding. Taking
            # it keeps the rounding in a very short end segment from bending the tail.
            chords, sign = (y[1:] - y[0]) / (x[1:] - x[0]), step * piece.curvature
            slopes[side] = sign * np.min(sign * chords) if sign else chords[0]
    return Term(axis, nodes, *np.clip(slopes, least, greatest).tolist())
