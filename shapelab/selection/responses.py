"""A task's target while it is boosted: the residuals to split on, and the leaves' values."""

import math
from copy import copy
from typing import Self

import numpy as np
from scipy.special import expit, logit

from shapelab.core.compiled import Floats, Mask
from shapelab.selection.binning import Rows
from shapelab.selection.histogram import on_exact_grid

# Newton's step is unbounded in a leaf whose few rows are all predicted wrongly.
_LARGEST_STEP = 4.0
# Residuals keep at least 26 bits, however large the weights are.
_COARSEST_TOTAL = 2.0**26


class Response:
    """A numeric target under squared error. Output `k` is `means[k] + scale * (sum of trees)`.

    Responses are never changed in place, so a stage can be run again from the same start.
    """

    def __init__(self, target: Floats, weights: Floats) -> None:
        self._weigh(weights)
        mean, self.scale, standardised = standardise(target, weights)
        self.means, self._state = [mean], standardised[None]

    def _weigh(self, weights: Floats) -> None:
        self.total, self.weighted = math.fsum(weights), bool((weights != 1).any())
        # Rounding must leave every row some weight, or a node could hold rows and weigh nothing.
        self.weights = on_exact_grid(np.maximum(weights, self.total * 2.0**-51), self.total)

    def residuals(self, round_number: int) -> Floats:
        """What this round's tree is to split on, for a target of unit variance."""
        return self._state[0]

    def times_weights(self, values: Floats) -> Floats:
        """Products whose sums are exact, and for whole weights equal those of repeated rows."""
        if not self.weighted:
            return on_exact_grid(values, self.total)
        rounded = on_exact_grid(values, min(self.total, _COARSEST_TOTAL))
        return on_exact_grid(rounded * self.weights, self.total)

    def leaf_weight(self, min_samples_leaf: int) -> float:
        """The least weight of a leaf. Weights count as rows, unless they are below 1 on average."""
        if min_samples_leaf == 1:
            return float(self.weights.min())
        return min_samples_leaf * min(1.0, self.total / len(self.weights))

    def mean(self, values: Floats) -> float:
        return float(self.times_weights(values).sum() / self.total)

    def after(self, leaf_of_row: Rows, n_nodes: int, learning_rate: float) -> tuple[Self, Floats]:
        """The response once a tree is added, and its values, of shape (n_outputs, n_nodes)."""
        leaves = leaf_of_row.astype(np.intp)
        values = self._leaf_values(leaves, n_nodes, learning_rate)
        changed = copy(self)
        changed._state = self._moved(values.take(leaves, axis=1))
        return changed, values

    def take(self, kept: Mask) -> Self:
        part = copy(self)
        part._weigh(self.weights[kept])
        part._state = self._state[:, kept]
        return part

    def _leaf_values(self, leaves: np.ndarray, n_nodes: int, learning_rate: float) -> Floats:
        sums = np.bincount(leaves, self.times_weights(self._state[0]), n_nodes)
        weights = np.bincount(leaves, self.weights, n_nodes)
        return (learning_rate * sums / np.where(weights > 0, weights, 1))[None]

    def _moved(self, steps: Floats) -> Floats:
        return self._state - steps


class ClassResponse(Response):
    """Classes under logistic loss. An output is the log-odds of one class against the rest.

    Two classes have one output. With more, the rounds split on the classes in turn, and each tree
    updates them all. Residuals are those of the class's standardised indicator, so a task of n
    rows has a gain of n to give, as in regression. Leaves take Newton steps (Friedman, 2001).
    """

    def __init__(self, target: Floats, weights: Floats) -> None:
        self._weigh(weights)
        present = np.unique(target)
        self._members = (target == present[1 if len(present) == 2 else 0 :, None]).astype(float)
        shares = np.array([self.mean(member) for member in self._members])
        self._spreads = np.sqrt(shares * (1 - shares))
        self.means, self.scale = logit(shares).tolist(), 1.0
        self._state = np.repeat(logit(shares)[:, None], len(target), axis=1)

    def residuals(self, round_number: int) -> Floats:
        at = round_number % len(self.means)
        return (self._members[at] - expit(self._state[at])) / self._spreads[at]

    def take(self, kept: Mask) -> Self:
        part = super().take(kept)
        part._members = self._members[:, kept]
        return part

    def _leaf_values(self, leaves: np.ndarray, n_nodes: int, learning_rate: float) -> Floats:
        steps = []
        for member, chance in zip(self._members, expit(self._state), strict=True):
            slope = np.bincount(leaves, self.times_weights(member - chance), n_nodes)
            bend = np.bincount(leaves, self.times_weights(chance * (1 - chance)), n_nodes)
            steps.append(slope / np.maximum(bend, np.finfo(np.float32).tiny))
        return learning_rate * np.clip(steps, -_LARGEST_STEP, _LARGEST_STEP)

    def _moved(self, steps: Floats) -> Floats:
        return self._state + steps


def standardise(target: Floats, weights: Floats) -> tuple[float, float, Floats]:
    """The mean, standard deviation and standardised values, whatever the order of the rows."""
    if target.min() == target.max():
        return float(target[0]), 1.0, np.zeros(len(target))
    total = math.fsum(weights)
    mean = math.fsum(target / total * weights)
    reach = float(np.abs(target - mean).max())  # Dividing by it keeps the squares in range.
    scale = reach * math.sqrt(math.fsum(((target - mean) / reach) ** 2 * weights) / total)
    return mean, scale, (target - mean) / scale
