"""A few values of each feature, between which a score is linear."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from shapelab.core.compiled import Floats
from shapelab.lattice.axes import Axis
from shapelab.lattice.terms import Interaction, Term

_VISIBLE = 1e-6
_FURTHEST = 1e300


@dataclass(frozen=True)
class Probes:
    """For numbers, `cells` are the line, each special code and a blank.

    The line is every knot and, first and last, a point beyond them, which shows the tail's slope.
    For categories there is no line, and the cells are each level, a blank and an unseen level.
    """

    cells: np.ndarray
    n_line: int

    @property
    def line(self) -> Floats:
        return self.cells[: self.n_line]

    @property
    def tails(self) -> tuple[list[int], list[int]]:
        """The positions of the two end knots, and of the points beyond them."""
        return ([1, self.n_line - 2], [0, self.n_line - 1]) if self.n_line else ([], [])


def place_probes(
    term: Term, axes: list[Axis], breaks: list[float], levels: Iterable[str], codes: set[float]
) -> Probes:
    """Probes for a feature's term and other axes, and for the points or levels that shapes name.

    Only the declared `codes` stand outside the line.
    """
    if axes[0].categorical:
        known = dict.fromkeys([*(level for axis in axes for level in axis.levels), *levels])
        unseen = next(name for n in count(1) if (name := f"unseen {n}") not in known)
        return Probes(np.array([*known, None, unseen], dtype=object), 0)
    stored = {code for axis in axes for code in axis.specials}
    specials, strays = sorted(stored & codes), list(stored - codes)
    # No float lies between a stray code and its neighbours, so its jump is two more segments.
    jumps = [strays, np.nextafter(strays, -np.inf), np.nextafter(strays, np.inf)]
    knots = np.unique(np.concatenate([breaks, *jumps, *(axis.knots for axis in axes)]))
    # A lattice's tail magnifies the rounding in its end segment, so it is not followed far.
    ends = [np.diff(a.knots)[[0, -1]] for a in axes if a is not term.axis and any(a.tails)]
    reach = np.min([np.full(2, np.ptp(knots) or 1.0), *np.multiply(10, ends)], axis=0)
    reach = np.maximum(reach, 1e-14 * np.abs(knots).max())
    if not ends:
        # However slight a tail's slope, it moves the score in the end. Look where that shows.
        slopes = np.abs([term.left_slope, term.right_slope])
        visible = _VISIBLE * (np.abs(term.values).max() or 1.0)
        reach = np.maximum(reach, np.minimum(visible / slopes, _FURTHEST) * (slopes > 0))
    line = np.array([knots[0] - reach[0], *knots, knots[-1] + reach[1]])
    while (taken := np.isin(line, specials)).any():  # The line passes a code without touching it.
        line[taken] = np.nextafter(line[taken], np.inf)
    line = np.unique(line)
    return Probes(np.array([*line, *specials, np.nan]), len(line))


def tabulate(part: Term | Interaction, probes: list[Probes]) -> Floats:
    """The part at every combination of its features' probes, by the code that scores new rows."""
    grids = np.meshgrid(*(each.cells for each in probes), indexing="ij")
    return part(*(grid.ravel() for grid in grids)).reshape(grids[0].shape)
