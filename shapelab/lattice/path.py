"""Fit a sequence of models to the same rows, each starting from the one before."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from shapelab.lattice.estimator import LatticeEstimator
from shapelab.lattice.fitting import fit_score
from shapelab.lattice.terms import FittedScore
from shapelab.lattice.training import Training

Model = TypeVar("Model", bound=LatticeEstimator)


def fit_path(
    models: Iterable[Model], X: Any, y: Any, sample_weight: Any = None, groups: Any = None
) -> Iterator[Model]:
    """Each model is fitted to its own tolerance, so only the number of steps depends on the order.

    Any parameter may change along the path, and neighbours in alpha or knots gain the most.
    Pegasos always starts from zero, as its step lengths assume.
    """
    earlier: list[FittedScore] = []
    for model in models:
        earlier = model._fit(X, y, sample_weight, groups, partial(_fit_from, earlier))._fitted
        yield model


def _fit_from(earlier: list[FittedScore], trainings: Iterator[Training]) -> list[FittedScore]:
    starts = iter(earlier)
    return [fit_score(training, next(starts, None)) for training in trainings]
