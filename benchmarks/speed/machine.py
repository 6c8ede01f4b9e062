"""This machine's limits, against which the kernels are measured."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from benchmarks.speed.figures import Figure, timed
from shapelab.core.compiled import Floats, kernel


@cache
def bytes_per_second() -> float:
    """How fast one thread reads an array that no cache can hold."""
    words = np.ones(2**26, np.int64)
    return words.nbytes / timed(words.max)[0]


@cache
def updates_per_second() -> float:
    """How fast one thread adds to scattered entries of a table in its nearest cache."""
    places, table = (
        np.random.default_rng(0).integers(1024, size=4096, dtype=np.uint16),
        np.ones(1024),
    )
    _scatter(places, table, 1)
    return len(places) * 10_000 / timed(lambda: _scatter(places, table, 10_000))[0]


@kernel
def _scatter(places: np.ndarray, table: Floats, n_rounds: int) -> None:
    for _ in range(n_rounds):
        for at in range(len(places)):
            table[places[at]] += 1.0


def figures() -> Iterator[Figure]:
    yield Figure("reading from memory, one thread", bytes_per_second() / 1e9, unit=" GB/s")
    yield Figure("scattered additions in the cache", updates_per_second() / 1e9, unit=" billion/s")
