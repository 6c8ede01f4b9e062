"""Fit a model again with all its automatic choices kept, as a bootstrap or a comparison needs."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import clone

from shapelab.core.columns import Feature
from shapelab.core.errors import InputError
from shapelab.lattice.fitting import refit_score
from shapelab.lattice.path import Model
from shapelab.lattice.regressor import LatticeRegressor
from shapelab.lattice.terms import FittedScore
from shapelab.lattice.training import Training


def refit(
    model: Model,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    free: Feature | None = None,
) -> Model:
    """A new model with the same knots, shapes, pairs and penalties, started from this one.

    `free` names a feature whose constraints are dropped.
    """

    def fit_all(trainings: Iterator[Training]) -> list[FittedScore]:
        if len(each := list(trainings)) != len(model._fitted):
            raise InputError("these rows have other classes than the model; keep some of each")
        pairs = zip(each, model._fitted, strict=True)
        return [refit_score(training, earlier, free) for training, earlier in pairs]

    again = clone(model)
    if isinstance(model, LatticeRegressor) and model.width_:
        again.set_params(epsilon=model.width_, huber_delta=model.width_)
    return again._fit(X, y, sample_weight, groups, fit_all)
