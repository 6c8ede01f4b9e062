"""A term or interaction as cells, on each of which it is a small polynomial.

The scorecard and the SQL both spell out these cells.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shapelab.core.compiled import Floats
from shapelab.lattice.axes import Axis
from shapelab.lattice.terms import Interaction, Term


@dataclass(frozen=True)
class Bin:
    """Some values of one feature. An input belongs to the first of an axis's bins that it fits.

    A "range" holds `low <= x < high`. "other" is any level that has no bin of its own.
    """

    kind: Literal["blank", "special", "range", "level", "other"]
    value: float | str | None = None
    low: float = -math.inf
    high: float = math.inf

    @property
    def origin(self) -> float:
        """Where a range's slope is counted from."""
        return self.low if self.low > -math.inf else self.high


def cut(part: Term | Interaction) -> tuple[list[list[Bin]], Floats]:
    """Each axis's bins, and the coefficients of every combination of bins.

    The coefficients have a dimension per axis for its bin, and then one of length 2 per axis. For
    a pair, `[i, j, 0, 1]` multiplies the second feature's distance from its bin's origin, and
    `[i, j, 1, 1]` the product of both distances.
    """
    bins, coefficients = [], part.nodes
    for axis in part.axes:
        own, nodes, slopes = _bins(axis)
        bins.append(own)
        heights = coefficients[nodes]
        rises = np.zeros_like(heights)
        for at, segment in slopes.items():
            width = axis.knots[segment + 1] - axis.knots[segment]
            rises[at] = (coefficients[segment + 1] - coefficients[segment]) / width
        if isinstance(part, Term) and not axis.categorical:
            rises[1 + len(axis.specials)], rises[-1] = part.left_slope, part.right_slope
        # This axis moves to the back, which brings the next one to the front.
        coefficients = np.moveaxis(np.stack([heights, rises], axis=-1), 0, -2)
    n_dimensions = coefficients.ndim
    return bins, coefficients.transpose([*range(0, n_dimensions, 2), *range(1, n_dimensions, 2)])


def _bins(axis: Axis) -> tuple[list[Bin], list[int], dict[int, int]]:
    """The bins, the node at each one's origin, and the segment whose slope some of them have."""
    if axis.categorical:
        bins = [Bin("blank"), *(Bin("level", level) for level in axis.levels), Bin("other")]
        return bins, [axis.blank_node, *range(len(axis.levels)), axis.n_nodes - 1], {}
    n_knots, edges = len(axis.knots), [-math.inf, *axis.knots.tolist(), math.inf]
    bins = [Bin("blank"), *(Bin("special", code) for code in axis.specials)]
    nodes = [axis.blank_node, *range(n_knots, axis.blank_node), 0, *range(n_knots)]
    left = len(bins)
    bins += [Bin("range", None, edges[at], edges[at + 1]) for at in range(n_knots + 1)]
    slopes = {left + 1 + segment: segment for segment in range(n_knots - 1)}
    for continues, at, segment in zip(axis.tails, (left, -1), (0, n_knots - 2), strict=True):
        if continues:
            slopes[at] = segment
    return bins, nodes, slopes
