"""Fit a sequence of models to the same rows, each starting from the one before."""

from collections.abc import Iterable, Iterator
from typing import Any

from shapelab.lattice.classifier import LatticeClassifier


def fit_path(models: Iterable[LatticeClassifier], X: Any, y: Any) -> Iterator[LatticeClassifier]:
    """Each model is fitted to its own tolerance, so only the number of steps depends on the order.

    Any parameter may change along the path, and neighbours in alpha or knots gain the most.
    Pegasos always starts from zero, as its step lengths assume.
    """
    previous = None
    for model in models:
        previous = model._fit(X, y, None, previous)
        yield model
