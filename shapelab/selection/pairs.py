"""The look-ahead: pairs of features that gain together what neither gains alone."""

import math

import numpy as np

from shapelab.core.compiled import Floats, Ints, kernel
from shapelab.selection.binning import BLANK, Codes
from shapelab.selection.pricing import Chance, Residuals
from shapelab.selection.splitting import LEAST_GAIN, Opening

_COARSE_BINS = 8
_ROUNDS_BETWEEN_SCANS = 10
_MOST_USED_PAIRS_A_SCAN = 5
_PAIRS_A_SHUFFLE = 1000


class LookAhead:
    """Finds one task's pairs, and opens its trees with the first split of the best of them.

    That split gains nothing itself, so no greedy search would make it.

    Parameters
    ----------
    features : array of feature positions
        Those that may be in a pair, in the order in which they win ties.
    penalty : float or None
        What each new member of a pair pays. With None, the pair must beat chance at this `risk`.
    """

    def __init__(
        self, chance: Chance, features: Ints, costs: Floats, penalty: float | None, risk: float
    ) -> None:
        binned, task = chance.prepared.binned, chance.task
        self.chance, self.features, self.costs = chance, features, costs[features]
        self.penalty, self.rows = penalty, binned.rows(task)
        self.weights = chance.prepared.responses[task].weights
        self.every_pair = np.column_stack(np.triu_indices(len(features), 1))
        self.risk = risk / max(len(self.every_pair), 1)
        self.known = np.empty((0, 2), dtype=np.int64)
        self._next_scan: dict[int, int] = {}

        self.coarse = np.empty((len(features), len(self.weights)), dtype=np.uint8)
        self.groups = np.empty((len(features), BLANK + 1), dtype=np.uint8)
        for at, feature in enumerate(features):
            column = binned.codes[feature, self.rows]
            self.groups[at] = _coarse_groups(np.bincount(column, self.weights, BLANK + 1))
            self.coarse[at] = self.groups[at, column]

    def is_due(self, round_number: int, output: int) -> bool:
        return round_number >= self._next_scan.get(output, 0)

    def scan(
        self, residuals: Residuals, round_number: int, output: int, used: list[int]
    ) -> list[int]:
        """Note the pairs that pay. Returns the best one with a new feature, if there is one."""
        self._next_scan[output] = round_number + _ROUNDS_BETWEEN_SCANS
        if not len(self.every_pair):
            return []
        is_new = ~np.isin(self.features, used)[self.every_pair]
        costs, n_new = self.costs[self.every_pair], is_new.sum(axis=1)
        # A pair of used features must stand out as much as one new feature, to open trees.
        owed = np.where(n_new > 0, (costs * is_new).sum(axis=1), costs.min(axis=1))
        if self.penalty is None:
            level = self.chance.remembered(
                ("pairs", output), residuals, lambda: self._level(residuals)
            )
            prices = owed / np.maximum(n_new, 1) * level * residuals.variance
        else:
            prices = owed * self.penalty
        scores = self._gains(self._pairs(residuals), self.every_pair)[0] - prices
        paying = np.flatnonzero(scores > LEAST_GAIN)
        paying = paying[np.argsort(-scores[paying], kind="stable")]
        new, old = paying[n_new[paying] > 0][:1], paying[n_new[paying] == 0]
        noted = self.every_pair[[*new, *old[:_MOST_USED_PAIRS_A_SCAN]]]
        self.known = np.unique(np.vstack([self.known, noted]), axis=0)
        if len(new):
            self._next_scan[output] = round_number + 1
        return self.features[self.every_pair[new]].ravel().tolist()

    def opening(self, residuals: Residuals) -> Opening:
        if not len(self.known):
            return Opening()
        gains, cuts = self._gains(self._pairs(residuals), self.known)
        if gains[best := np.argmax(gains)] <= LEAST_GAIN:
            return Opening()
        first = self.known[best, 0]
        cut = np.count_nonzero(self.groups[first, :BLANK] <= cuts[best]) - 1
        return Opening(int(self.features[first]), int(cut), float(gains[best]))

    def _level(self, residuals: Residuals) -> Floats:
        generator, size = np.random.default_rng(self.chance.seed), len(self.every_pair)
        sample = self.every_pair[generator.choice(size, min(size, _PAIRS_A_SHUFFLE), replace=False)]
        gains = [
            self._gains(pairs[self.rows], sample)[0]
            for pairs in self.chance.shuffles(residuals, len(sample), self.risk)
        ]
        return np.array(self.chance.exceeded(np.concatenate(gains), residuals, self.risk))

    def _pairs(self, residuals: Residuals) -> Floats:
        return np.column_stack([residuals.products, self.weights])

    def _gains(self, pairs: Floats, members: Ints) -> tuple[Floats, Ints]:
        return _pair_gains(self.coarse, np.ascontiguousarray(members), pairs, self.chance.min_leaf)


def _coarse_groups(weights: np.ndarray) -> Ints:
    """Each code's group, from the codes' weights. A group is a run of codes, with blanks last."""
    if np.count_nonzero(weights) <= _COARSE_BINS:
        groups = np.maximum(np.cumsum(weights > 0) - 1, 0)
    else:
        middles = (np.cumsum(weights) - weights / 2) / math.fsum(weights)
        groups = np.minimum(middles * _COARSE_BINS, _COARSE_BINS - 1).astype(np.int64)
    groups[BLANK] = _COARSE_BINS - 1
    return groups


@kernel
def _pair_gains(
    coarse: Codes, members: Ints, pairs: Floats, min_leaf: float
) -> tuple[Floats, Ints]:
    """Each pair's best gain from four quadrants, less what its two cuts gain apart.

    Also returns the last group on the left of the first member's cut.
    """
    gains, cuts = np.zeros(len(members)), np.zeros(len(members), np.int64)
    cells, last = np.empty((_COARSE_BINS, _COARSE_BINS), np.complex128), _COARSE_BINS - 1
    for at in range(len(members)):
        first, second = coarse[members[at, 0]], coarse[members[at, 1]]
        cells.fill(0)
        for row in range(len(first)):
            cells[first[row], second[row]] += complex(pairs[row, 0], pairs[row, 1])
        for i in range(_COARSE_BINS):
            run = 0j
            for j in range(_COARSE_BINS):
                run += cells[i, j]
                cells[i, j] = run + cells[i - 1, j] if i > 0 else run
        everything = cells[last, last]
        for i in range(last):
            left = cells[i, last]
            for j in range(last):
                low, a = cells[last, j], cells[i, j]
                b, c, d = left - a, low - a, everything - left - low + a
                if min(a.imag, b.imag, c.imag, d.imag) < min_leaf:
                    continue
                together = _fit(a) + _fit(b) + _fit(c) + _fit(d) + _fit(everything)
                gain = together - _fit(left) - _fit(c + d) - _fit(low) - _fit(b + d)
                if gain > gains[at]:
                    gains[at], cuts[at] = gain, i
    return gains, cuts


@kernel
def _fit(cell: complex) -> float:
    """The sum of squares that a cell's mean explains. Its sum and weight are the two parts."""
    return cell.real * cell.real / cell.imag
