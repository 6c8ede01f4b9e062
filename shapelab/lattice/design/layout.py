"""Lay a model's terms and interactions out as one vector of coordinates, and encode the rows."""

import math
from collections.abc import Iterator
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapelab.core.compiled import Floats, Ints
from shapelab.core.errors import InputError
from shapelab.core.threads import in_threads
from shapelab.lattice.axes import Axis
from shapelab.lattice.design import encoding
from shapelab.lattice.design.blocks import (
    Block,
    Joint,
    Limits,
    join_limits,
    lattice_block,
    term_block,
)
from shapelab.lattice.design.encoding import Cells
from shapelab.lattice.design.grids import Grid, place_rows
from shapelab.lattice.rows import Columns, contiguous
from shapelab.lattice.settings import MAX_COEFFICIENTS


class Lattice(NamedTuple):
    axes: tuple[Axis, ...]
    joint: Joint = ()


class Layout:
    """A point is each block's coordinates, then the intercepts. So are the coefficients."""

    def __init__(self, blocks: list[Block], n_intercepts: int) -> None:
        self.blocks, self.n_intercepts = blocks, n_intercepts
        self.starts: Ints = np.cumsum([0, *(len(block.bounded) for block in blocks)])
        self.node_starts: Ints = np.cumsum([0, *(math.prod(block.sizes) for block in blocks)])
        self.size = int(self.starts[-1]) + n_intercepts
        self.n_coefficients = int(self.node_starts[-1]) + n_intercepts + 1
        self.bounded = np.concatenate([*(b.bounded for b in blocks), np.zeros(n_intercepts, bool)])
        self.spans = [slice(*self.starts[at : at + 2]) for at in range(len(blocks))]

        self._pieces = [
            (slice(*self.node_starts[at : at + 2]), self.spans[at], block.basis)
            for at, block in enumerate(blocks)
        ]
        self._pieces.append((slice(self.node_starts[-1], -1), slice(self.starts[-1], None), None))
        dense = np.zeros((self.n_coefficients, self.size))
        for nodes, span, basis in self._pieces:
            dense[nodes, span] = np.eye(len(dense[nodes])) if basis is None else basis
        self.basis = sparse.csr_array(dense)
        self.transposed = self.basis.T.tocsr()

        self.limits = None
        if any(block.limits for block in blocks):
            own = [block.limits or Limits.of(np.empty((0, len(block.bounded)))) for block in blocks]
            self.limits = join_limits([*own, Limits.of(np.empty((0, n_intercepts)))], shared=False)

    def contract(self, half: Floats) -> Floats:
        """`basis.T @ (half + half.T) @ basis`, a block at a time."""
        left, both = np.empty((self.size, len(half))), np.empty((self.size, self.size))
        for nodes, span, basis in self._pieces:
            if basis is None:
                left[span] = half[nodes]
            else:
                np.matmul(basis.T, half[nodes], out=left[span])
        for nodes, span, basis in self._pieces:
            both[:, span] = left[:, nodes] if basis is None else left[:, nodes] @ basis
        return encoding.add_transpose(both)

    def penalty(self, alphas: Floats, smoothings: Floats) -> Floats:
        """The matrix `P` for which the quadratic penalties are `point @ P @ point / 2`."""
        matrix = np.zeros((self.size, self.size))
        for at, (block, span) in enumerate(zip(self.blocks, self.spans, strict=True)):
            matrix[span, span] = alphas[at] * block.ridge + smoothings[at] * block.roughness
        return matrix


def lay_out(
    axes: list[Axis],
    lattices: list[Lattice],
    columns: Columns,
    weights: Floats,
    n_intercepts: int,
    prune: float,
    n_threads: int,
) -> tuple[Layout, Cells]:
    """With several intercepts, the cells hold all the rows once for each, in turn."""
    _check_size(axes, lattices)
    n_scaled = sum(2 ** sum(len(axis.knots) > 1 for axis in each.axes[:-1]) for each in lattices)
    words = np.empty((len(axes) + 1 + n_scaled, n_intercepts, len(weights)), np.uint64)
    scales = np.empty((n_scaled, *words.shape[1:]))

    # Each term's cells overwrite the copy of its column.
    own_columns = contiguous(columns, words[: len(axes), 0].view(np.float64), n_threads)

    def place_term(cell: int) -> Grid:
        column = own_columns[axes[cell].feature]
        grid, nodes, fractions = place_rows(axes[cell], column, weights, standardise=True)
        encoding.pack(0, nodes, fractions, words[cell, 0])
        return grid

    grids = in_threads(place_term, range(len(axes)), n_threads)
    blocks = [term_block(grid, prune) for grid in grids]
    *firsts, first = accumulate((len(grid.kept) for grid in grids), initial=0)
    in_threads(lambda at: encoding.shift(words[at, 0], firsts[at]), range(len(axes)), n_threads)
    cell = 0
    for lattice in lattices:
        placed = [place_rows(axis, columns[axis.feature], weights) for axis in lattice.axes]
        for nodes, scale in _corners(placed):
            encoding.pack(first, nodes, placed[-1][2], words[len(axes) + 1 + cell, 0])
            scales[cell] = scale
            cell += 1
        blocks.append(lattice_block(tuple(grid for grid, _, _ in placed), lattice.joint))
        first += math.prod(blocks[-1].sizes)
    for own in words:
        own[1:] = own[0]
    words[len(axes)] = first + np.arange(n_intercepts)[:, None]  # Its fraction is 0.
    n_rows = n_intercepts * len(weights)
    cells = Cells(words.reshape(-1, n_rows), scales.reshape(n_scaled, n_rows))
    return Layout(blocks, n_intercepts), cells


def _corners(placed: list[tuple[Grid, Ints, Floats]]) -> Iterator[tuple[Ints, Floats]]:
    """Each cell's nodes and scales: one cell per corner of all the axes but the last."""
    *leading, (last, last_nodes, _) = placed
    for corner in product(*(range(1 + (len(grid.axis.knots) > 1)) for grid, _, _ in leading)):
        flat, scale = np.zeros_like(last_nodes), np.ones(len(last_nodes))
        for upper, (grid, nodes, fractions) in zip(corner, leading, strict=True):
            flat = flat * len(grid.kept) + nodes + upper * (fractions != 0)
            scale *= fractions if upper else 1 - fractions
        yield flat * len(last.kept) + last_nodes, scale


def n_nodes(axes: tuple[Axis, ...]) -> int:
    """The most coefficients that a term or interaction on these axes can have."""
    return math.prod(axis.blank_node + 1 for axis in axes)


def _check_size(axes: list[Axis], lattices: list[Lattice]) -> None:
    parts = [(axis,) for axis in axes] + [lattice.axes for lattice in lattices]
    if (size := sum(map(n_nodes, parts))) > MAX_COEFFICIENTS:
        largest = max(parts, key=n_nodes)
        raise InputError(
            f"the model would have up to {size:,} coefficients, and the limit is "
            f"{MAX_COEFFICIENTS:,}; use fewer knots, levels, features or interactions. The most, "
            f"{n_nodes(largest):,}, are for {' with '.join(repr(axis.feature) for axis in largest)}"
        )
