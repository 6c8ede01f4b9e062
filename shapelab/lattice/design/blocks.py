"""One term's or interaction's coordinates, with their constraints and penalties."""

import math
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapelab.core.compiled import Floats, Mask
from shapelab.lattice.axes import Axis
from shapelab.lattice.design import cones
from shapelab.lattice.design.grids import Grid

Joint = tuple[tuple[int, int, int], ...]


class Limits(NamedTuple):
    """Conditions on `matrix @ coordinates - floor`, beyond the signs of single coordinates.

    A row whose `price` is infinite must not be negative. Another costs `price` times its size.
    """

    matrix: sparse.csr_array
    floor: Floats
    price: Floats

    @classmethod
    def of(cls, rows: Floats, floor: Floats | float = 0.0, price: float = np.inf) -> "Limits":
        size = rows.shape[0]
        return cls(sparse.csr_array(rows), np.full(size, floor), np.full(size, price))

    def cost(self, coordinates: Floats) -> float:
        if not (priced := np.isfinite(self.price)).any():
            return 0.0
        return float(self.price[priced] @ np.abs(self.matrix @ coordinates - self.floor)[priced])


def join_limits(parts: list[Limits], *, shared: bool) -> Limits:
    """Limits on the same coordinates if `shared`, or else on one run of them after another."""
    matrices, floors, prices = zip(*parts, strict=True)
    matrix = sparse.vstack(matrices, "csr") if shared else sparse.block_diag(matrices, "csr")
    return Limits(matrix, np.concatenate(floors), np.concatenate(prices))


@dataclass(frozen=True)
class Block:
    """The coefficients, one per kept node, are `basis @ coordinates`, or else the coordinates.

    `ridge` and `roughness` are the matrices of the quadratic forms that alpha and smoothing weigh.
    """

    grids: tuple[Grid, ...]
    basis: Floats | None
    bounded: Mask
    limits: Limits | None
    ridge: Floats
    roughness: Floats
    joint: Joint = ()

    @property
    def axes(self) -> tuple[Axis, ...]:
        return tuple(grid.axis for grid in self.grids)

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(len(grid.kept) for grid in self.grids)

    def coefficients(self, coordinates: Floats) -> Floats:
        return coordinates if self.basis is None else self.basis @ coordinates


def term_block(grid: Grid, prune: float = 0.0) -> Block:
    axis, size = grid.axis, len(grid.kept)
    if not cones.has_basis(axis):
        rows = cones.shape_rows(axis, size)
        limits, flat = Limits.of(rows) if len(rows) else None, np.zeros((size, size))
        return Block((grid,), None, np.zeros(size, bool), limits, np.eye(size), flat)

    basis, bounded = cones.cone_basis(axis, size)
    if grid.scaling:
        basis = np.eye(size, size - 1, k=-1)
    parts = _slope_limits(grid, basis) if axis.slopes != (None, None) else []
    if prune and len(axis.knots) > 2:
        # With even knots, these are the slope changes on a range of width 1.
        changes = 2 * (len(axis.knots) - 1) * cones.sag_rows(axis, size)
        parts.append(Limits.of(_without_dust(changes @ basis), price=prune))
    bends = _bend_rows(grid) @ basis
    limits = join_limits(parts, shared=True) if parts else None
    return Block((grid,), basis, bounded, limits, basis.T @ basis, bends.T @ bends)


def lattice_block(grids: tuple[Grid, ...], joint: Joint) -> Block:
    """Each axis's shape holds along every line through the lattice, and along its tails."""
    sizes = [len(grid.kept) for grid in grids]
    reach = [cones.reach_rows(grid.axis, len(grid.kept)) for grid in grids]

    def along(rows: dict[int, Floats], others: list[Floats]) -> sparse.csr_array:
        factors = [sparse.csr_array(rows.get(at, other)) for at, other in enumerate(others)]
        return reduce(lambda first, second: sparse.kron(first, second, "csr"), factors)

    rows = [along({at: cones.shape_rows(g.axis, sizes[at])}, reach) for at, g in enumerate(grids)]
    for *pair, sign in joint:
        steps = {at: cones.step_rows(grids[at].axis, sizes[at]) for at in pair}
        rows.append(sign * along(steps, reach))
    stacked = sparse.vstack(rows, "csr")

    means = [np.eye(size) / np.sqrt(size) for size in sizes]
    bends = sparse.vstack([along({at: _bend_rows(grid)}, means) for at, grid in enumerate(grids)])
    size, limits = math.prod(sizes), Limits.of(stacked) if stacked.shape[0] else None
    roughness = (bends.T @ bends).toarray()
    return Block(grids, None, np.zeros(size, bool), limits, np.eye(size), roughness, joint)


def _bend_rows(grid: Grid) -> Floats:
    """Rows whose squares sum to the integral of the squared second derivative by quantile."""
    widths = grid.widths[:, None]
    if len(widths) < 2:
        return np.zeros((0, len(grid.kept)))
    slopes = cones.step_rows(grid.axis, len(grid.kept)) / widths
    return np.diff(slopes, axis=0) / np.sqrt((widths[:-1] + widths[1:]) / 2)


def _slope_limits(grid: Grid, basis: Floats) -> list[Limits]:
    axis = grid.axis
    if len(axis.knots) < 2:
        return []
    rises = _without_dust(cones.step_rows(axis, len(grid.kept)) @ basis)
    runs = np.diff(axis.knots) * (grid.scaling[1] if grid.scaling else 1)
    # A short segment's row is made as large as the others, so that one tolerance suits them all.
    sizes = np.maximum(np.abs(rises).max(axis=1), np.finfo(np.float64).tiny)
    return [
        Limits.of(sign * rises / sizes[:, None], sign * bound * runs / sizes)
        for sign, bound in zip((1, -1), axis.slopes, strict=True)
        if bound is not None
    ]


def _without_dust(rows: Floats) -> Floats:
    """Centring leaves rounding errors where a row has zeros."""
    return np.where(np.abs(rows) > 1e-13 * np.abs(rows).max(axis=1, keepdims=True), rows, 0)
