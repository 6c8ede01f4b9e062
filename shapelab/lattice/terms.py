"""The fitted parts of a model, on the features' own scales."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats, Ints, kernel
from shapelab.lattice.axes import Axis, Column

TermKey = Feature | tuple[Feature, ...]

# Rows are scored in blocks, so that a table stored by rows is read from memory only once.
_BLOCK = 8192


@dataclass(frozen=True, eq=False)
class Term:
    """One feature's share of the score. Call it on a column to evaluate it.

    Attributes
    ----------
    feature, shape : str
        The column's name, or its position, and the shape that the term has.
    knots or levels, values
        A numeric term joins the points (knots, values) with straight lines. A categorical one has
        a value per level.
    left_slope, right_slope : float
        The slopes before the first knot and after the last.
    special_values : dict
        Each special code's value.
    blank_value : float
        Like any level or code that the training rows lack, it is 0 if they had no blank.
    """

    axis: Axis
    nodes: Floats
    left_slope: float = 0.0
    right_slope: float = 0.0

    @property
    def axes(self) -> tuple[Axis]:
        return (self.axis,)

    @property
    def feature(self) -> Feature:
        return self.axis.feature

    @property
    def shape(self) -> str:
        return self.axis.shape

    @property
    def knots(self) -> Floats:
        return self.axis.knots

    @property
    def levels(self) -> tuple[str, ...]:
        return self.axis.levels

    @property
    def values(self) -> Floats:
        return self.nodes[: self.axis.n_ordinary]

    @property
    def special_values(self) -> dict[float, float]:
        return dict(zip(self.axis.specials, self.nodes[len(self.values) :].tolist(), strict=False))

    @property
    def blank_value(self) -> float:
        return float(self.nodes[self.axis.blank_node])

    def __call__(self, x: Any) -> Floats:
        if self.axis.categorical:
            return self.nodes[self.axis.locate(x)[0]]
        x = np.asarray(x, dtype=np.float64)
        cells = x.ravel()
        lower, values = self.axis.locate(cells)
        slopes = float(self.left_slope), float(self.right_slope)
        _interpolate(np.array(cells), lower, values, self.knots, np.append(self.nodes, 0), *slopes)
        return values.reshape(x.shape)

    def scaled(self, factor: float) -> Self:
        slopes = factor * self.left_slope, factor * self.right_slope
        return type(self)(self.axis, factor * self.nodes, *slopes)


@kernel
def _interpolate(
    cells: Floats,
    lower: Ints,
    fractions: Floats,
    knots: Floats,
    nodes: Floats,
    left_slope: float,
    right_slope: float,
) -> None:
    """Overwrite the fractions with the term's values. `nodes` ends with a spare one."""
    first, last, n_knots = knots[0], knots[-1], len(knots)
    for row in range(len(cells)):
        x, node = cells[row], np.uint64(lower[row])
        value = nodes[node] + fractions[row] * (nodes[node + np.uint64(1)] - nodes[node])
        if x <= first and lower[row] < n_knots:
            value = nodes[0] + (left_slope * (x - first) if left_slope != 0 else 0.0)
        elif x >= last and lower[row] < n_knots:
            value = nodes[n_knots - 1] + (right_slope * (x - last) if right_slope != 0 else 0.0)
        fractions[row] = value


@dataclass(frozen=True, eq=False)
class Interaction:
    """A lattice over two or three features. Call it with a column for each.

    `nodes` has a dimension per axis, and is interpolated linearly along each in turn. An axis
    with `tails` continues its end segment. Each `(first, second, sign)` of `joint` says that a
    higher value on one of those two axes raises (1) or lowers (-1) the slope along the other.
    """

    axes: tuple[Axis, ...]
    nodes: Floats
    joint: tuple[tuple[int, int, int], ...] = ()

    def __call__(self, *columns: Any) -> Floats:
        located = [axis.locate(cells) for axis, cells in zip(self.axes, columns, strict=True)]

        def interpolate(corner: tuple[np.ndarray, ...]) -> Floats:
            if len(corner) == len(located):
                return self.nodes[corner]
            nodes, fractions = located[len(corner)]
            low = interpolate((*corner, nodes))
            if not fractions.any():
                return low
            return low + fractions * (interpolate((*corner, nodes + (fractions != 0))) - low)

        return interpolate(())

    def scaled(self, factor: float) -> Self:
        return replace(self, nodes=factor * self.nodes)


def term_key(axes: tuple[Axis, ...]) -> TermKey:
    return axes[0].feature if len(axes) == 1 else tuple(axis.feature for axis in axes)


def evaluate(part: Term | Interaction, columns: Mapping[Feature, Column]) -> Floats:
    return part(*(columns[axis.feature] for axis in part.axes))


class Status(StrEnum):
    OPTIMAL = "optimal"
    MAX_ITER = "max_iter"
    STALLED = "stalled"


@dataclass(frozen=True, eq=False)
class FittedScore:
    """`intercept` plus the `parts`, which are centred on the training rows, and how it was fitted.

    A classifier compares the score with `thresholds`: with 0 alone for two classes. `alphas` and
    `smoothings` have an entry per part. `width` is the epsilon or Huber's delta that was used.
    """

    intercept: float
    parts: tuple[Term | Interaction, ...]
    thresholds: Floats
    alphas: Floats
    smoothings: Floats
    width: float
    status: Status
    objective: float
    gap: float
    n_iter: int

    def contributions(self, columns: Mapping[Feature, Column]) -> Iterator[tuple[TermKey, Floats]]:
        return ((term_key(part.axes), evaluate(part, columns)) for part in self.parts)

    def __call__(self, columns: Mapping[Feature, Column]) -> Floats:
        total = np.full(len(next(iter(columns.values()))), self.intercept)
        for first in range(0, len(total), _BLOCK):
            rows = slice(first, first + _BLOCK)
            for _, part in self.contributions({name: c[rows] for name, c in columns.items()}):
                total[rows] += part
        return total

    def mapped(self, factor: float, shift: float) -> Self:
        """`factor * score + shift`. A positive factor keeps every shape."""
        return replace(
            self,
            intercept=factor * self.intercept + shift,
            parts=tuple(part.scaled(factor) for part in self.parts),
        )
