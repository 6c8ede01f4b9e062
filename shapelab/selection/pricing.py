"""What a new feature pays in one task: a given penalty, or what chance alone could gain."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from shapelab.core.compiled import Floats, Ints
from shapelab.selection.preparation import PreparedTasks, root_gains
from shapelab.selection.responses import ClassResponse, Response

# In mean absolute residuals, which for normal residuals is 3.2 standard deviations.
_CLIP = 4.0
# Past an R2 of 0.9999, what is left is mostly the trees' own steps.
_LEAST_VARIANCE = 1e-4
# Chance gains grow with the residuals' tails, so they are measured again once the kurtosis has
# changed by this factor.
_STALE_FACTOR = 1.5
_MOST_GAINS, _FEWEST_SHUFFLES, _MOST_SHUFFLES = 4000, 4, 120
_TAIL = 40


class Residuals(NamedTuple):
    """One round's weighted residuals, their weighted squares and their variance."""

    products: Floats
    squares: Floats
    variance: float


def round_residuals(response: Response, round_number: int, *, clip: bool) -> Residuals:
    """Clipping keeps a split from earning its price by cutting off an outlier."""
    values = response.residuals(round_number)
    if clip and not isinstance(response, ClassResponse):
        reach = _CLIP * response.mean(np.abs(values))
        values = np.clip(values, -reach, reach)
    products, squares = response.times_weights(values), response.times_weights(values * values)
    variance = squares.sum() / response.total - (products.sum() / response.total) ** 2
    return Residuals(products, squares, max(variance, _LEAST_VARIANCE))


@dataclass
class Chance:
    """The gains that features unrelated to one task's residuals reach, by shuffling those."""

    prepared: PreparedTasks
    task: int
    min_leaf: float
    seed: int
    _measured: dict[object, tuple[float, Floats]] = field(default_factory=dict)

    def levels(self, residuals: Residuals, output: int, features: Ints, risk: float) -> Floats:
        """What each of the `features` exceeds with probability `risk`, in residual variances."""
        binned = self.prepared.binned

        def measure() -> Floats:
            # More levels offer more ways to split, so each number of them has its own level.
            kinds = np.where(binned.categorical, binned.n_bins[self.task], 0)
            levels = np.zeros(len(kinds))
            for kind in np.unique(kinds[features]):
                group = features[kinds[features] == kind]
                gains = [
                    root_gains(binned, self.task, group, pairs, self.min_leaf)
                    for pairs in self.shuffles(residuals, len(group), risk)
                ]
                levels[group] = self.exceeded(np.concatenate(gains), residuals, risk)
            return levels

        return self.remembered(output, residuals, measure)

    def remembered(
        self, key: object, residuals: Residuals, measure: Callable[[], Floats]
    ) -> Floats:
        """The last measurement under `key`, unless the residuals have changed shape since."""
        squares, response = residuals.squares, self.prepared.responses[self.task]
        spread = max(squares.sum(), _LEAST_VARIANCE * response.total)
        kurtosis = max(np.sum(squares * squares / response.weights) * response.total / spread**2, 1)
        if (
            not 1 / _STALE_FACTOR
            < kurtosis / self._measured.get(key, (math.inf,))[0]
            < _STALE_FACTOR
        ):
            self._measured[key] = kurtosis, measure()
        return self._measured[key][1]

    def shuffles(self, residuals: Residuals, gains_each: int, risk: float) -> Iterator[Floats]:
        """Pairs for all binned rows, the task's in a new order each time. The array is reused."""
        binned, observations = self.prepared.binned, self.prepared.observations[self.task]
        merged = self._by_observation(residuals)
        pairs, generator = np.zeros((binned.starts[-1], 2)), np.random.default_rng(self.seed)
        places = binned.starts[self.task] + observations.rows
        wanted = min(_MOST_GAINS, _TAIL / risk) / gains_each
        for _ in range(int(np.clip(math.ceil(wanted), _FEWEST_SHUFFLES, _MOST_SHUFFLES))):
            pairs.view(np.complex128)[places, 0] = generator.permutation(merged)
            yield pairs

    def exceeded(self, gains: Floats, residuals: Residuals, risk: float) -> float:
        """The level that a share `risk` of such gains exceed, in residual variances.

        Past the largest gains seen, the tail is continued as an exponential. It falls no faster
        than that of one split's gain, a scaled chi-square, however alike the features are.
        """
        ordered, tail = np.sort(gains)[::-1], min(_TAIL, len(gains) // 4)
        level = ordered[max(tail, int(risk * len(gains)))]
        if risk * len(gains) < tail:
            merged = self._by_observation(residuals)
            centred = merged.real - merged.imag * (merged.real.sum() / merged.imag.sum())
            one_split = np.sum(centred**2) / merged.imag.sum()
            decay = max(ordered[:tail].mean() - level, 2 * one_split)
            level += decay * math.log(tail / (risk * len(gains)))
        # Discrete gains can equal the level, and rounding must not lift them over it.
        return float(level / residuals.variance) * (1 + 1e-9)

    def _by_observation(self, residuals: Residuals) -> np.ndarray:
        """Each observation's pair, as one complex number so that it moves as a whole."""
        of_row = self.prepared.observations[self.task].of_row
        weights = self.prepared.responses[self.task].weights
        return np.bincount(of_row, residuals.products) + 1j * np.bincount(of_row, weights)
