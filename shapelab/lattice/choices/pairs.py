"""Find the pairs of features that explain most of what an additive fit leaves."""

from itertools import combinations

import numpy as np

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats, Ints
from shapelab.lattice.axes import Axis
from shapelab.lattice.choices.pilot import Pilot
from shapelab.lattice.design.layout import n_nodes
from shapelab.lattice.shapes import parse_shape

# Larger lattices come from columns with very many levels. A user can still list them.
_MOST_NODES = 400
# After each choice, this many times the number of pairs wanted are scored again.
_SHORTLIST = 5


def find_pairs(
    pilot: Pilot, axes: list[Axis], listed: list[tuple[Feature, ...]], n_pairs: int
) -> list[tuple[Feature, ...]]:
    """Pairs beyond those `listed`, best first. `axes` have the knots that a lattice would get.

    Each chosen pair's pattern leaves the residuals, so that its near-copies do not follow it.
    """
    taken = [set(group) for group in listed]
    candidates = [
        (first, second)
        for first, second in combinations(range(len(axes)), 2)
        if _can_interact(axes[first], axes[second])
        if not any(group >= {axes[first].feature, axes[second].feature} for group in taken)
    ]
    residuals = _Residuals(pilot, axes)
    found: list[tuple[Feature, ...]] = []
    while candidates and len(found) < n_pairs:
        ranked = sorted(candidates, key=lambda pair: -round(residuals.gain(*pair), 6))
        (first, second), *candidates = ranked[: _SHORTLIST * n_pairs]
        residuals.remove(residuals.cells(first, second))
        found.append((axes[first].feature, axes[second].feature))
    return found


def _can_interact(first: Axis, second: Axis) -> bool:
    """A slope that depends on a shaped partner would, far enough along the line, reverse it."""
    shaped = [
        any(piece.direction or piece.curvature for piece in parse_shape(axis.shape).pieces)
        for axis in (first, second)
    ]
    return n_nodes((first, second)) <= _MOST_NODES and all(
        axis.slopes == (None, None) and not (axis.shape == "linear" and other)
        for axis, other in zip((first, second), shaped[::-1], strict=True)
    )


class _Residuals:
    """The loss's derivatives, scaled so that gains are chi-squared, and each row's nearest node."""

    def __init__(self, pilot: Pilot, axes: list[Axis]) -> None:
        training, (duals, curvatures, _, dispersion) = pilot.training, pilot.local
        self.prior = 1 / dispersion  # The information of about one row keeps small cells quiet.
        amounts = pilot.problem.sample.weights * training.n_observations / dispersion
        self.pulls, self.stiffness = (
            (amounts * each).reshape(-1, len(training.weights)).sum(axis=0)
            for each in (duals, curvatures)
        )
        self.axes, self.bins = axes, []
        for axis in axes:
            nodes, fractions = axis.locate(training.rows.columns[axis.feature])
            self.bins.append(nodes + (fractions > 0.5))
        # What a shape kept one feature from fitting is no interaction.
        for own in self.bins * 2:
            self.remove(own)

    def cells(self, first: int, second: int) -> Ints:
        return self.bins[first] * self.axes[second].n_nodes + self.bins[second]

    def remove(self, cells: Ints) -> None:
        means = np.bincount(cells, self.pulls) / (np.bincount(cells, self.stiffness) + self.prior)
        self.pulls = self.pulls - self.stiffness * means[cells]

    def gain(self, first: int, second: int) -> float:
        """The better of a value per cell and a value per quadrant, less what chance would gain."""
        shape, cells = (
            (self.axes[first].n_nodes, self.axes[second].n_nodes),
            self.cells(first, second),
        )
        pulls, stiffness = (
            np.bincount(cells, each, shape[0] * shape[1]).reshape(shape)
            for each in (self.pulls, self.stiffness)
        )
        if min(np.count_nonzero(stiffness.sum(axis=at)) for at in (0, 1)) < 2:
            return -np.inf
        freedom = np.sum(stiffness / (stiffness + self.prior))
        by_cell = np.sum(pulls**2 / (stiffness + self.prior)) - freedom
        by_quadrant = np.sum(_quadrants(pulls) ** 2 / (_quadrants(stiffness) + self.prior), axis=0)
        return float(max(by_cell, by_quadrant.max() - 2 * np.log(by_quadrant.size)))


def _quadrants(table: np.ndarray) -> Floats:
    """The sums in the four quadrants around each possible pair of cuts."""
    low = table.cumsum(axis=0).cumsum(axis=1)
    rows, columns = low[:, -1:], low[-1:]
    return np.array([low, rows - low, columns - low, low[-1, -1] - rows - columns + low])
