"""The two papers' simulated data."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from shapelab.core.compiled import Floats
from shapelab.tables.classes import Classes
from shapelab.tables.spec import AdditiveSimulation, ConditionalSimulation, Simulation
from shapelab.tables.stacked import Dataset


# Terms are named functions, not lambdas, so that a data set can be sent to a worker.
def _parabola(x: Floats) -> Floats:
    return (x - 0.5) ** 2


def _log_of_four_x(x: Floats) -> Floats:
    return np.log(4 * x + 0.05)


def _log_of_x(x: Floats) -> Floats:
    return np.log(x + 0.05)


_TERMS: dict[str, dict[str, Callable[[Floats], Floats]]] = {
    "bowl": {"x1": _parabola, "x2": _parabola},
    "logarithms": {"x1": _log_of_four_x, "x2": _log_of_x},
}
# On [0, 1], every term above takes its least and greatest values among these points.
_EXTREMES = np.array([0, 0.5, 1])

_CENTRES = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]], dtype=np.float64)
_CLUSTER_SIZES = (500, 1000)


def simulate(simulation: Simulation, seed: int) -> Dataset:
    """Draw the data. The same seed gives the same rows."""
    generator = np.random.default_rng(seed)
    if isinstance(simulation, AdditiveSimulation):
        return _additive(simulation, generator)
    return _conditional(simulation, generator)


def _additive(simulation: AdditiveSimulation, generator: np.random.Generator) -> Dataset:
    """Lattice-SVM's equation 28 or 29, rescaled to [0, 1], is the chance of a positive label."""
    terms, n_rows = _TERMS[simulation.kind], simulation.rows
    X = pd.DataFrame(generator.random((n_rows, len(terms))), columns=list(terms))
    plane = sum(term(X[name].to_numpy()) for name, term in terms.items())
    low = sum(term(_EXTREMES).min() for term in terms.values())
    high = sum(term(_EXTREMES).max() for term in terms.values())
    positive = generator.random(n_rows) < (plane - low) / (high - low)
    return Dataset(
        X,
        positive.astype(np.int64),
        np.full(n_rows, "y", object),
        np.arange(n_rows),
        {"y": Classes(np.array([-1, 1]), "y = 1", 2)},
        true_terms=dict(terms),
    )


def _conditional(simulation: ConditionalSimulation, generator: np.random.Generator) -> Dataset:
    """BoUTS's Appendix H: x2 predicts nothing alone, but y with x1 in one task and x3 in the other.

    The third column of each task is noise of the clusters' spread, centred on 0.
    """
    informative = {"first": [0, 1], "second": [2, 1]}
    shape = (len(informative), len(_CENTRES))
    drawn = generator.integers(
        *_CLUSTER_SIZES, None if simulation.balanced else shape, endpoint=True
    )
    sizes = np.broadcast_to(drawn, shape)
    centres = np.repeat(np.tile(_CENTRES, (len(informative), 1)), sizes.ravel(), axis=0)
    tasks = np.repeat(np.array(list(informative), object), sizes.sum(axis=1))
    X = generator.normal(scale=simulation.spread, size=(len(tasks), 3))
    for task, columns in informative.items():
        X[np.ix_(tasks == task, np.array(columns))] += centres[tasks == task]
    return Dataset(
        pd.DataFrame(X, columns=["x1", "x2", "x3"]),
        -centres.prod(axis=1),
        tasks,
        np.arange(len(tasks)),
        true_universal=["x2"],
    )
