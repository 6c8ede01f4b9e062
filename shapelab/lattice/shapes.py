"""Shape words, and the cone of knot values that each one allows."""

from dataclasses import dataclass

import numpy as np

from shapelab.core.compiled import Floats, Mask
from shapelab.core.errors import InputError, suggestion


@dataclass(frozen=True)
class Shape:
    """A constraint on one term. `direction` and `curvature` are signs, or 0 for no constraint."""

    name: str
    direction: int = 0
    curvature: int = 0
    linear: bool = False

    @property
    def extrapolates(self) -> bool:
        """Whether the term keeps its end slopes past the knots, as a flat tail would break it."""
        return self.linear or self.curvature != 0


SHAPES = {
    shape.name: shape
    for shape in (
        Shape("free"),
        Shape("linear", linear=True),
        Shape("increasing", direction=1),
        Shape("decreasing", direction=-1),
        Shape("convex", curvature=1),
        Shape("concave", curvature=-1),
        Shape("convex increasing", direction=1, curvature=1),
        Shape("convex decreasing", direction=-1, curvature=1),
        Shape("concave increasing", direction=1, curvature=-1),
        Shape("concave decreasing", direction=-1, curvature=-1),
    )
}
_PAPER_LABELS = {
    "l": "linear",
    "in": "increasing",
    "de": "decreasing",
    "cvx": "convex",
    "ccv": "concave",
}


def shape_name(text: str) -> str:
    """The key in `SHAPES` for a user's words, in either order, or for the paper's labels."""
    words = sorted(_PAPER_LABELS.get(word, word) for word in text.lower().split())
    name = " ".join(words)  # Sorting puts the curvature before the direction.
    if name not in SHAPES:
        raise InputError(f"unknown shape {text!r}; {suggestion(text, SHAPES)}")
    return name


def cone_basis(shape: Shape, knots: Floats) -> tuple[Floats, Mask]:
    """Write a shape's allowed knot values as `basis @ coordinates` plus any constant.

    In these coordinates every constraint is a sign bound. Each column spans a height of 1, and
    bounded columns never cancel one another. So the coordinates stay as small as the values,
    however uneven the knots are.

    Returns
    -------
    basis : array of shape (n_knots, n_knots - 1)
        The columns sum to zero: a term's level belongs to the intercept, which is not penalised.
        A linear term has the one column (0, 1) instead, for its standardised feature.
    bounded : array of shape (n_knots - 1,)
        Which coordinates must not be negative.
    """
    if shape.linear:
        return np.array([[0.0], [1.0]]), np.array([False])
    bounded = np.full(len(knots) - 1, bool(shape.direction or shape.curvature))
    if not shape.curvature:
        basis = (shape.direction or 1) * np.tri(len(knots), len(knots) - 1, k=-1)
    elif shape.direction == shape.curvature:
        basis = shape.curvature * _ramps(knots)
    elif shape.direction:
        basis = shape.curvature * _ramps(-knots[::-1])[::-1]
    else:
        basis = np.column_stack([_ramps(knots)[:, 0], -shape.curvature * _tents(knots)])
        bounded[0] = False
    return basis - basis.mean(axis=0), bounded


def _ramps(knots: Floats) -> Floats:
    """Per knot but the last: 0 up to that knot, then a straight rise to 1 at the last."""
    starts = knots[:-1]
    return np.maximum(knots[:, None] - starts, 0) / (knots[-1] - starts)


def _tents(knots: Floats) -> Floats:
    """Per inner knot: 1 there, with straight falls to 0 at both ends."""
    x, peaks = knots[:, None], knots[1:-1]
    return np.minimum((x - knots[0]) / (peaks - knots[0]), (knots[-1] - x) / (knots[-1] - peaks))
