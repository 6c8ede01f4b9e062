"""The least value of a sum of tables that share some of their dimensions."""

import math

import numpy as np

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError, listing

_MOST_CELLS = 50_000_000

Factor = tuple[tuple[Feature, ...], Floats]
"""A table, after the feature that each of its dimensions stands for."""


def least_sum(factors: list[Factor]) -> tuple[float, dict[Feature, int]]:
    """The exact minimum, and each feature's position there, by eliminating one at a time."""
    sizes = {
        name: n for names, table in factors for name, n in zip(names, table.shape, strict=True)
    }
    best_given: list[tuple[Feature, list[Feature], np.ndarray]] = []
    left = list(sizes)
    while left:
        linked = {
            name: [o for o in left if any(o in names and name in names for names, _ in factors)]
            for name in left
        }
        cells = {name: math.prod(sizes[other] for other in linked[name]) for name in left}
        name = min(left, key=cells.__getitem__)
        if cells[name] > _MOST_CELLS:
            raise InputError(
                f"the interactions among {listing(linked[name])} break a shape one by one, and are "
                "too entangled to be checked as a whole; fit the model again"
            )
        others = [other for other in linked[name] if other != name]
        total = np.zeros([sizes[each] for each in [name, *others]])
        for factor in factors:
            if name in factor[0]:
                total += _spread(factor, [name, *others])
        factors = [factor for factor in factors if name not in factor[0]]
        factors.append((tuple(others), total.min(axis=0)))
        best_given.append((name, others, total.argmin(axis=0)))
        left.remove(name)
    where: dict[Feature, int] = {}
    for name, others, best in reversed(best_given):
        where[name] = int(best[tuple(where[other] for other in others)])
    return float(sum(table for _, table in factors)), where


def _spread(factor: Factor, order: list[Feature]) -> Floats:
    """The table with a dimension for each feature in `order`, of length 1 where it has none."""
    names, table = factor
    table = table.transpose([names.index(name) for name in order if name in names])
    return np.expand_dims(table, [at for at, name in enumerate(order) if name not in names])
