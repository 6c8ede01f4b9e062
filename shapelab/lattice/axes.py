"""A feature as a term sees it: its nodes, and where each cell falls among them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from shapelab.core.cells import as_levels
from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats, Ints, kernel
from shapelab.lattice.shapes import Piece, parse_shape

Column = Floats | pd.Categorical
"""Numbers, or levels as text. Either may hold blanks."""

_TILE, _KNOTS_A_PASS = 1024, 7


@dataclass(frozen=True, eq=False)
class Axis:
    """A numeric axis has `knots`, and a categorical one has `levels`.

    The nodes are the knots, the `specials` and the blank; or the levels, the blank and one for all
    unseen levels. The shape holds on the knots' line, or on each (lower, higher) pair of positions
    in `order`. `slopes` are the least and the greatest slope allowed, where not None.
    """

    feature: Feature
    shape: str
    knots: Floats = field(default_factory=lambda: np.empty(0))
    specials: tuple[float, ...] = ()
    slopes: tuple[float | None, float | None] = (None, None)
    levels: tuple[str, ...] = ()
    order: tuple[tuple[int, int], ...] = ()

    @property
    def categorical(self) -> bool:
        return not len(self.knots)

    @property
    def n_ordinary(self) -> int:
        """The number of knots or levels, which are the first nodes."""
        return len(self.knots) + len(self.levels)

    @property
    def blank_node(self) -> int:
        return self.n_ordinary + len(self.specials)

    @property
    def n_nodes(self) -> int:
        return self.blank_node + 1 + self.categorical

    @property
    def slope_range(self) -> tuple[float, float]:
        least, greatest = self.slopes
        return -np.inf if least is None else least, np.inf if greatest is None else greatest

    @cached_property
    def tails(self) -> tuple[bool, bool]:
        """Whether the first and the last segment continue past the knots. Other tails are flat."""
        if len(self.knots) < 2:
            return False, False
        shape, (least, greatest) = parse_shape(self.shape), self.slope_range
        never_flat = not least <= 0 <= greatest
        return (
            never_flat or (shape.continues(0) and shape.pieces[0].end > self.knots[0]),
            never_flat or (shape.continues(-1) and shape.pieces[-1].start < self.knots[-1]),
        )

    def spans(self) -> list[tuple[Piece, slice]]:
        """Each piece of the shape that holds a segment, with its knots. Neighbours share one."""
        spans = []
        for piece in parse_shape(self.shape).pieces:
            inside = np.flatnonzero((self.knots >= piece.start) & (self.knots <= piece.end))
            if len(inside) > 1:
                spans.append((piece, slice(inside[0], inside[-1] + 1)))
        return spans

    def ordinary(self, column: Floats) -> np.ndarray:
        """Which numbers are neither blank nor a special code."""
        blank = np.isnan(column)
        return ~(blank | np.isin(column, self.specials) if self.specials else blank)

    def locate(self, cells: Any) -> tuple[Ints, Floats]:
        """Each cell's node and fraction `t`: it weighs `1 - t` on that node and `t` on the next."""
        if self.categorical:
            column = as_levels(cells)
            nodes = pd.Index(self.levels, dtype=object).get_indexer(column.categories)
            nodes = np.append(np.where(nodes < 0, self.n_nodes - 1, nodes), self.blank_node)
            return nodes[column.codes], np.zeros(len(column))
        specials = np.array(self.specials, dtype=np.float64)
        return _locate(np.array(cells, dtype=np.float64), self.knots, specials, *self.tails)

    def cells_at_nodes(self) -> Any:
        """A cell that falls on each node but that of unseen levels."""
        if self.categorical:
            return np.array([*self.levels, None], dtype=object)
        return np.array([*self.knots, *self.specials, np.nan])


@kernel
def _locate(
    column: Floats, knots: Floats, specials: Floats, left_tail: bool, right_tail: bool
) -> tuple[Ints, Floats]:
    """The fractions overwrite the column."""
    nodes, n_knots = np.zeros(len(column), np.int64), len(knots)
    lowest, highest = -np.inf if left_tail else knots[0], np.inf if right_tail else knots[-1]
    inner, widths = np.empty(n_knots + _KNOTS_A_PASS), np.empty(n_knots)
    for at in range(len(inner)):
        inner[at] = knots[at + 1] if at < n_knots - 2 else np.nan
    for at in range(n_knots):
        widths[at] = knots[at + 1] - knots[at] if at < n_knots - 1 else 1.0
    for first in range(0, len(column), _TILE):
        cells, own = column[first : first + _TILE], nodes[first : first + _TILE]
        # Counting the knots below runs on several rows at once, with no branch to mispredict.
        for at in range(0, n_knots - 2, _KNOTS_A_PASS):
            a, b, c, d = inner[at], inner[at + 1], inner[at + 2], inner[at + 3]
            e, f, g = inner[at + 4], inner[at + 5], inner[at + 6]
            for row in range(len(cells)):
                x = cells[row]
                own[row] += (
                    (x >= a) + (x >= b) + (x >= c) + (x >= d) + (x >= e) + (x >= f) + (x >= g)
                )
        for row in range(len(cells)):
            x, node = cells[row], np.uint64(own[row])
            cells[row] = (min(max(x, lowest), highest) - knots[node]) / widths[node]
            if np.isnan(x):
                own[row], cells[row] = n_knots + len(specials), 0.0
            for at in range(len(specials)):
                if x == specials[at]:
                    own[row], cells[row] = n_knots + at, 0.0
    return nodes, column
