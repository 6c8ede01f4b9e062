"""The passes over a problem's rows, and what they keep for the next pass.

Rows are summed in fixed chunks, and each entry of a Hessian by one thread, so the number of
threads cannot change a result.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from shapelab.core.compiled import Floats, Ints, Mask
from shapelab.core.threads import in_threads
from shapelab.lattice.design import encoding
from shapelab.lattice.solvers import row_sums
from shapelab.lattice.solvers.losses import Loss
from shapelab.lattice.solvers.row_sums import Chunk

CHUNK = 32_768
# With this many rows, sums are updated for the rows that changed, instead of being made anew.
_MANY_ROWS = 5000
# There, a row's curvature in the Hessian may be off by this share. That slows the steps a little,
# and cannot change where they end.
_STALE = 0.1

Result = TypeVar("Result")


class Sample(NamedTuple):
    """The weights sum to 1. `groups` has each row's intercept, in rising order."""

    cells: encoding.Cells
    targets: Floats
    weights: Floats
    groups: NDArray[np.uint8]

    def take(self, rows: Ints) -> "Sample":
        weights = self.weights[rows] / self.weights[rows].sum()
        return Sample(self.cells.take(rows), self.targets[rows], weights, self.groups[rows])


class Tally(NamedTuple):
    """Weighted sums over the rows. Each intercept has two *sides*: its duals up to 0, and above.

    `pulls` has each side's duals times its rows, and `worths` its worth, rate and bend.
    `smoothing` is the part of the duality gap that rounding the corners causes.
    """

    loss: float
    smoothing: float
    pulls: Floats
    worths: Floats


class Passes:
    """Each row's score and dual at the current coefficients, and its change along a step."""

    def __init__(self, sample: Sample, size: int, n_threads: int) -> None:
        self.sample, self.size, self.n_rows = sample, size, len(sample.targets)
        self.n_threads = n_threads if self.n_rows > CHUNK else 1
        self.scores, self._changes, self.duals, _ = state = np.zeros((4, self.n_rows))
        vectors, n_groups = (sample.targets, sample.weights, *state), int(sample.groups[-1]) + 1
        ends = sample.groups.searchsorted(np.arange(n_groups + 1, dtype=np.uint8)).tolist()
        self._chunks = [
            Chunk(start, group, *(each[start : min(start + CHUNK, end)] for each in vectors))
            for group, (first, end) in enumerate(pairwise(ends))
            for start in range(first, end, CHUNK)
        ]
        self._at, self._step = np.zeros((2, size))
        self._pulls = np.zeros((n_groups, 2, size))
        # Half of the last Hessian. A smooth loss has no anchors, and keeps each row's amount in
        # that Hessian in their place.
        self._gram, self._amounts, self._has_amounts = np.empty((0, 0)), state[3], False

    def on(self, kept: Mask) -> "Passes":
        """The same rows, of which only the `kept` have weight. They inherit the last Hessian."""
        weights = self.sample.weights * kept
        factor = 1 / weights.sum()
        passes = Passes(self.sample._replace(weights=factor * weights), self.size, self.n_threads)
        if self._has_amounts and self.n_rows >= _MANY_ROWS:
            passes._gram, passes._has_amounts = factor * self._gram, True
            passes._amounts[:] = factor * self._amounts
        return passes

    def move_to(self, coefficients: Floats) -> None:
        if np.abs(coefficients - self._at).max() > 1e-14 * np.abs(coefficients).max():
            cells, self._at = self.sample.cells, coefficients
            self._each(lambda c: encoding.write_scores(cells, c.start, coefficients, c.scores))

    def aim(self, step: Floats) -> None:
        cells, self._step = self.sample.cells, step
        self._each(lambda chunk: encoding.write_scores(cells, chunk.start, step, chunk.changes))

    def anchor(self, loss: Loss, *, afresh: bool) -> None:
        """Centre each row's band on its corner, or else on its last dual."""
        self._has_amounts = False
        if afresh:
            middle = (loss.least + loss.greatest) / 2
            self._each(lambda chunk: np.add(middle, loss.lean * chunk.targets, out=chunk.anchors))
        else:
            self._each(lambda chunk: np.copyto(chunk.anchors, chunk.duals))

    def derivatives_along(self, loss: Loss, length: float) -> tuple[float, float]:
        """The smooth mean loss's slope and curvature, after this much of the step."""
        slopes, curvatures = zip(
            *self._each(lambda c: row_sums.sum_along(c, loss, length)), strict=True
        )
        return sum(slopes), sum(curvatures)

    def tally(self, loss: Loss, length: float = 0.0) -> Tally:
        """Take this much of the step, and renew the duals."""
        updates = loss.has_corners and self.n_rows >= _MANY_ROWS

        def own(chunk: Chunk) -> tuple[int, tuple[float, ...], Floats]:
            duals, pulls = np.empty_like(chunk.duals), np.zeros((2, self.size))
            row_sums.advance(chunk, loss, length, duals)
            row_sums.add_pulls(self.sample.cells, chunk, duals, updates, pulls)
            return chunk.group, row_sums.sum_terms(chunk, loss, chunk.weights, duals), pulls

        self._at, self._pulls = self._at + length * self._step, self._pulls * updates
        sums = np.zeros((len(self._pulls), 8))
        for group, terms, pulls in self._each(own):
            sums[group] += terms
            self._pulls[group] += pulls
        value, smoothing = sums[:, :2].sum(axis=0).tolist()
        return Tally(
            value, smoothing, self._pulls.reshape(-1, self.size), sums[:, 2:].reshape(-1, 3)
        )

    def mean_loss(self, loss: Loss, coefficients: Floats, weights: Floats) -> float:
        """The true loss, under any weights."""

        def own(chunk: Chunk) -> float:
            duals = np.empty_like(chunk.duals)
            row_sums.advance(chunk, loss, 0.0, duals)
            return row_sums.sum_terms(chunk, loss, weights[chunk.start :], duals)[0]

        self.move_to(coefficients)
        return sum(self._each(own))

    def curvatures(self, loss: Loss) -> Floats:
        """Each row's, at the last tally."""
        self._each(lambda chunk: row_sums.write_curvatures(chunk, loss, False))
        return self._changes.copy()

    def hessian(self, loss: Loss) -> Floats:
        """Half of the smooth mean loss's, at the last tally. While it holds, it is one object."""
        self._each(lambda chunk: row_sums.write_curvatures(chunk, loss, True))
        amounts = self._changes  # No step is under way.
        if self._has_amounts:
            slack = _STALE * (self.n_rows >= _MANY_ROWS)
            stale = np.concatenate(
                self._each(lambda c: np.abs(c.changes - c.anchors) > slack * c.changes)
            )
            if not (n_stale := np.count_nonzero(stale)):
                return self._gram
            if slack and 2 * n_stale < np.count_nonzero(amounts):
                amounts -= self._amounts
                amounts *= stale
                self._amounts += amounts
                self._gram = self._gram + self.outer_products(amounts)
                return self._gram
        self._gram = self.outer_products(amounts)
        if not loss.has_corners:
            self._amounts[:], self._has_amounts = amounts, True
        return self._gram

    def outer_products(self, amounts: Floats) -> Floats:
        """Half of the sum of `amounts` times each row's outer product."""
        cells, gram = self.sample.cells, np.zeros((self.size, self.size))
        shares = [(0, self.size)]
        if self.n_threads > 1:
            shares = encoding.line_shares(cells, self.size, self.n_threads)
        add = encoding.add_outer_products
        in_threads(lambda lines: add(cells, amounts, *lines, gram), shares, self.n_threads)
        return gram

    def _each(self, work: Callable[[Chunk], Result]) -> list[Result]:
        return in_threads(work, self._chunks, self.n_threads)
