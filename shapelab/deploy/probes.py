"""A few values of each feature, between which a score is linear."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from shapelab.core.compiled import Floats
from shapelab.lattice.axes import Axis
from shapelab.lattice.terms import Interaction, Term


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


def place_probes(axes: list[Axis], breaks: Iterable[float], levels: Iterable[str]) -> Probes:
    """Probes for all the axes of one feature, and for the points or levels that its shapes name."""
    if axes[0].categorical:
        known = dict.fromkeys([*(level for axis in axes for level in axis.levels), *levels])
        unseen = next(name for n in count(1) if (name := f"unseen {n}") not in known)
        return Probes(np.array([*known, None, unseen], dtype=object), 0)
    knots = np.unique(np.concatenate([list(breaks), *(axis.knots for axis in axes)]))
    reach = max(np.ptp(knots), 1e-3 * np.abs(knots).max()) or 1.0
    line = np.array([knots[0] - reach, *knots, knots[-1] + reach])
    specials = sorted({code for axis in axes for code in axis.specials})
    while (taken := np.isin(line, specials)).any():  # The line passes a code without touching it.
        line[taken] = np.nextafter(line[taken], np.inf)
    line = np.unique(line)
    return Probes(np.array([*line, *specials, np.nan]), len(line))


def tabulate(part: Term | Interaction, probes: list[Probes]) -> Floats:
    """The part at every combination of its features' probes, by the code that scores new rows."""
    grids = np.meshgrid(*(each.cells for each in probes), indexing="ij")
    return part(*(grid.ravel() for grid in grids)).reshape(grids[0].shape)
