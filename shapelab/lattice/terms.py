"""One feature's fitted curve, on the feature's own scale."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats
from shapelab.lattice.shapes import Shape


@dataclass(frozen=True, eq=False)
class Term:
    """A piecewise-linear function on the whole real line. Call it to evaluate it.

    Attributes
    ----------
    feature : str or int
        The column's name, or its position.
    shape : str
        The shape that the function has.
    knots, values : arrays of shape (n_knots,)
        The function joins these points with straight lines.
    left_slope, right_slope : float
        Its slopes before the first knot and after the last.
    """

    feature: Feature
    shape: str
    knots: Floats
    values: Floats
    left_slope: float = 0.0
    right_slope: float = 0.0

    def __call__(self, x: Floats) -> Floats:
        x = np.asarray(x, dtype=np.float64)
        result = np.interp(x, self.knots, self.values)
        if self.left_slope:
            result += self.left_slope * np.minimum(x - self.knots[0], 0)
        if self.right_slope:
            result += self.right_slope * np.maximum(x - self.knots[-1], 0)
        return result

    def shifted(self, by: float) -> Self:
        return replace(self, values=self.values + by)


def shaped_term(feature: Feature, shape: Shape, knots: Floats, values: Floats) -> Term:
    """The term through a solver's knot values, with tails that keep its shape for every input."""
    if shape.direction:
        # Removes rounding errors alone. A tail would stretch one in the wrong direction.
        values = shape.direction * np.maximum.accumulate(shape.direction * values)
    if not shape.extrapolates or len(knots) == 1:
        return Term(feature, shape.name, knots, values)
    # The most extreme chord from an end knot is the end segment, up to rounding. Taking the
    # extreme keeps the rounding in a very short end segment from bending the tail the wrong way.
    sign = shape.curvature or 1
    left = np.min(sign * (values[1:] - values[0]) / (knots[1:] - knots[0]))
    right = np.max(sign * (values[-1] - values[:-1]) / (knots[-1] - knots[:-1]))
    return Term(feature, shape.name, knots, values, float(sign * left), float(sign * right))
