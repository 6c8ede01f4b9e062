"""From a column and what is declared about it to its axis."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError, listing
from shapelab.lattice.axes import Axis, Column
from shapelab.lattice.declared import Declaration
from shapelab.lattice.design.knots import with_breaks
from shapelab.lattice.settings import MAX_LEVELS
from shapelab.lattice.shapes import AUTO, parse_shape

PlaceKnots = Callable[[Floats, Floats], Floats]

LEVEL_SHAPES = ("increasing", "decreasing", "free")
# A lattice's curvature is held to a tolerance, which a much shorter segment would magnify.
_SHORTEST_CURVED_SEGMENT = 1e-4


def plan_axis(
    feature: Feature,
    column: Column,
    weights: Floats,
    declared: Declaration,
    default_shape: str,
    place_knots: PlaceKnots,
) -> Axis:
    if isinstance(column, pd.Categorical):
        return _categorical_axis(feature, column, declared, default_shape)
    axis = Axis(
        feature,
        declared.shape or default_shape,
        specials=_special_codes(feature, declared.special_values or []),
        slopes=declared.slopes or (None, None),
    )
    if not suits_slopes(axis):
        raise InputError(
            f"slopes: the bounds {list(axis.slopes)} of {feature!r} rule out its shape "
            f"{axis.shape!r}; change one of them"
        )
    cells = np.asarray(column, dtype=np.float64)
    if not (ordinary := axis.ordinary(cells)).all():
        cells, weights = cells[ordinary], weights[ordinary]
    if len(cells) and float(cells.max()) - float(cells.min()) == np.inf:
        raise InputError(f"column {feature!r} spans more than a float can hold; rescale it")
    if declared.knots is not None and axis.shape != "linear":
        knots = np.array(declared.knots)
    else:
        knots = place_knots(cells, weights) if len(cells) else np.zeros(1)
    return with_shape(replace(axis, knots=knots), axis.shape)


def with_shape(axis: Axis, name: str) -> Axis:
    """The axis with this shape, a knot wherever the shape changes, and none in a straight piece."""
    if axis.categorical:
        return replace(axis, shape=name)
    axis = replace(axis, shape=name, knots=with_breaks(axis.knots, parse_shape(name).breaks))
    needed = np.ones(len(axis.knots), bool)
    for piece, span in axis.spans():
        needed[span][1:-1] = not piece.linear
    return replace(axis, knots=axis.knots[needed])


def suits_slopes(axis: Axis) -> bool:
    """Whether some term has both the shape and the slopes."""
    shape, (least, greatest) = parse_shape(axis.shape), axis.slope_range
    pieces = (shape.turning_at(0) if shape.open and shape.name != AUTO else shape).pieces
    return all(max(p.direction * least, p.direction * greatest) >= 0 for p in pieces if p.direction)


def coarser(axis: Axis, n_knots: int) -> Axis:
    """The axis for a lattice: about `n_knots` of its knots, evenly spread over them."""
    if axis.categorical:
        return axis
    shape = parse_shape(axis.shape)
    knots = axis.knots[np.unique(np.rint(np.linspace(0, len(axis.knots) - 1, n_knots)).astype(int))]
    if any(piece.curvature for piece in shape.pieces):
        kept, shortest = [knots[0], knots[-1], *shape.breaks], _SHORTEST_CURVED_SEGMENT
        for knot in knots[1:-1]:
            if np.abs(np.subtract(kept, knot)).min() > shortest * np.ptp(knots):
                kept.append(knot)
        knots = np.unique(kept)
    return with_shape(replace(axis, knots=knots), axis.shape)


def _special_codes(feature: Feature, codes: list[str]) -> tuple[float, ...]:
    for code in codes:
        if not math.isfinite(pd.to_numeric(code, errors="coerce")):
            raise InputError(
                f"special_values: {feature!r} is numeric, so {code!r} cannot be a code; use a "
                "finite number. Blanks get their own value without being listed"
            )
    return tuple(sorted({float(code) for code in codes}))


def _categorical_axis(
    feature: Feature, column: pd.Categorical, declared: Declaration, default_shape: str
) -> Axis:
    for parameter in ("knots", "slopes"):
        if getattr(declared, parameter):
            raise InputError(f"{parameter}: column {feature!r} holds levels; remove its entry")
    seen = sorted(column.remove_unused_categories().categories)
    chains = _chains(feature, column, seen, declared)
    levels = list(dict.fromkeys([*(level for chain in chains for level in chain), *seen]))
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f"column {feature!r} has {len(levels):,} levels, and the limit is {MAX_LEVELS:,}; "
            "group the rare ones or, if it is an id, leave it out"
        )
    order = dict.fromkeys(pair for chain in chains for pair in pairwise(map(levels.index, chain)))

    shape = declared.shape
    if shape is None:
        by_default = {1: "increasing", -1: "decreasing"}.get(parse_shape(default_shape).direction)
        ordered_by_user = isinstance(declared.order, list)
        shape = by_default or ("increasing" if ordered_by_user else "free")
        shape = AUTO if default_shape == AUTO else shape
    elif shape not in (*LEVEL_SHAPES, AUTO):
        raise InputError(
            f"shapes: column {feature!r} holds levels, which cannot be {shape!r}; choose from "
            f"{listing([*LEVEL_SHAPES, AUTO])}"
        )
    elif parse_shape(shape).direction and not chains:
        raise InputError(
            f"shapes: column {feature!r} is {shape}, but its levels have no order; list them from "
            f"low to high in `categories`. They are {listing(seen)}"
        )
    return Axis(feature, shape if order else "free", levels=tuple(levels), order=tuple(order))


def _chains(
    feature: Feature, column: pd.Categorical, seen: list[str], declared: Declaration
) -> list[list[str]]:
    """Lists of levels from low to high. Special codes stand outside them."""
    order, outside = declared.order, declared.special_values or []
    if order is None and column.ordered:
        order = list(column.categories)
    if not isinstance(order, list):
        return []
    if isinstance(order[0], str):
        if unlisted := [level for level in seen if level not in order and level not in outside]:
            raise InputError(
                f"categories: the order of {feature!r} lacks {listing(unlisted)}; add each to it "
                "or, to leave it outside the order, to `special_values`"
            )
        order = [order]
    return [[level for level in chain if level not in outside] for chain in order]
