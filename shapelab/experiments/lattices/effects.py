"""Divide a fitted score into a curve per feature, and what each interaction adds to those.

An interaction's own numbers can hold part of a feature's plain effect. Moving that part into the
feature's curve leaves the score as it is, and makes the curve the feature's partial dependence.
"""

from collections.abc import Mapping
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats
from shapelab.experiments.metrics import variance
from shapelab.lattice.terms import FittedScore, Interaction, Term, evaluate
from shapelab.tables.dataset import Dataset

_MOST_ROWS = 20_000


class Effects:
    """`data` holds the rows over which interactions are averaged, and spreads are measured."""

    def __init__(self, score: FittedScore, data: Dataset) -> None:
        self.terms = {part.feature: part for part in score.parts if isinstance(part, Term)}
        self.interactions = [part for part in score.parts if isinstance(part, Interaction)]
        if len(data.y) > _MOST_ROWS:
            data = data.take(np.random.default_rng(0).choice(len(data.y), _MOST_ROWS, False))
        self.columns: Mapping[Any, Any] = dict(data.X.items())
        self.weights = np.ones(len(data.y)) if data.weights is None else data.weights

    def curve(self, feature: Feature, cells: Any) -> Floats:
        means = [own[feature] for own in self._means.values() if feature in own]
        return sum((mean(cells) for mean in means), self.terms[feature](cells))

    def addition(self, interaction: Interaction, columns: Mapping[Any, Any]) -> Floats:
        means = self._means[interaction].values()
        return evaluate(interaction, columns) - sum(evaluate(mean, columns) for mean in means)

    def spread(self, part: Feature | Interaction) -> float:
        if isinstance(part, Interaction):
            return variance(self.addition(part, self.columns), self.weights) ** 0.5
        return variance(self.curve(part, self.columns[part]), self.weights) ** 0.5

    def shaped_spread(self, feature: Feature) -> float:
        """The spread over the rows that the shape covers: neither blank nor special."""
        axis, cells = self.terms[feature].axis, self.columns[feature]
        covered = axis.locate(cells)[0] < axis.n_ordinary
        if not covered.any():
            return 0.0
        return variance(self.curve(feature, cells[covered]), self.weights[covered]) ** 0.5

    @cached_property
    def _means(self) -> dict[Interaction, dict[Feature, Interaction]]:
        """For each interaction and each of its features, its mean over the other features."""
        means: dict[Interaction, dict[Feature, Interaction]] = {}
        for part in self.interactions:
            shares, everything = self._node_shares(part), range(len(part.axes))
            means[part] = {}
            for at, axis in enumerate(part.axes):
                others = tuple(other for other in everything if other != at)
                nodes = (part.nodes * shares.sum(axis=at, keepdims=True)).sum(axis=others)
                means[part][axis.feature] = Interaction((axis,), nodes)
        return means

    def _node_shares(self, part: Interaction) -> Floats:
        """The share of the rows' weight that falls on each node."""
        located = [axis.locate(self.columns[axis.feature]) for axis in part.axes]
        sides = [[(nodes, 1 - t), (nodes + (t != 0), t)] for nodes, t in located]
        shares = np.zeros(part.nodes.size)
        for corner in product(*sides):
            nodes, fractions = zip(*corner, strict=True)
            flat = np.ravel_multi_index(nodes, part.nodes.shape)
            shares += np.bincount(flat, self.weights * np.prod(fractions, axis=0), len(shares))
        return shares.reshape(part.nodes.shape) / self.weights.sum()
