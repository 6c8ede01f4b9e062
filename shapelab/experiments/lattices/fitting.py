"""Fit lattice models to a data set's class codes or numbers, minding its groups and times."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from shapelab.config.models import LatticeConfig
from shapelab.core.cells import as_levels, level_name
from shapelab.core.errors import InputError, suggestion
from shapelab.lattice.axes import Axis
from shapelab.lattice.declared import declare
from shapelab.lattice.design.planning import plan_axis
from shapelab.lattice.estimator import LatticeEstimator
from shapelab.lattice.path import fit_path
from shapelab.lattice.refit import refit
from shapelab.lattice.shapes import AUTO
from shapelab.tables.classes import Classes
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import shares_groups, time_folds


class Convergence(NamedTuple):
    status: str
    gap: float
    objective: float
    n_iter: int


FIT_COLUMNS = ["model", "task", "split", *Convergence._fields]


def convergence_of(model: Any) -> Convergence:
    return Convergence(model.status_, model.gap_, model.objective_, model.n_iter_)


def declared_axes(section: LatticeConfig, data: Dataset) -> dict[str, Axis]:
    """Each column's shape, order and codes as a fit would read them. The knots mean nothing."""
    axes, weights, categorical = {}, np.ones(len(data.y)), data.categorical
    for name, declared in declare(section, list(data.X)).features.items():
        column = as_levels(data.X[name]) if name in categorical else data.X[name].to_numpy()
        axes[str(name)] = plan_axis(
            name, column, weights, declared, section.default_shape, lambda *_: np.arange(2.0)
        )
    return axes


def fit_lattice(model: LatticeEstimator, data: Dataset) -> LatticeEstimator:
    return next(fit_lattices([model], data))


def fit_lattices(models: Sequence[Any], data: Dataset) -> Iterator[LatticeEstimator]:
    """Fit each in turn, warm-started. A classifier learns codes, until it is given `with_labels`.

    With codes, shapes point to the config's positive class however the labels sort.
    """
    folds = [model.cv for model in models]
    models = [_by_time(clone(model), data) for model in models]
    if data.classes is not None:
        for model in models:
            model.class_order, model.class_weight = None, by_code(model.class_weight, data.classes)
    fitted = fit_path(models, data.X, data.y, data.weights, _groups(data))
    return (model.set_params(cv=cv) for model, cv in zip(fitted, folds, strict=True))


def refit_lattice(model: Any, data: Dataset, free: str | None = None) -> LatticeEstimator:
    """Fit the model's own rows again, with the weights in `data` and perhaps one feature free."""
    return refit(_by_time(copy(model), data), data.X, data.y, data.weights, _groups(data), free)


def _by_time(model: Any, data: Dataset) -> Any:
    if data.times is not None:
        # A model that makes no use of inner splits must not be refused for having too few periods.
        splits = model.alpha == AUTO or getattr(model, "calibrate", False)
        model.cv = time_folds(data, model.cv, "model.cv") if splits else []
    return model


def _groups(data: Dataset) -> np.ndarray | None:
    return data.groups if shares_groups(data) and data.times is None else None


def by_code(class_weight: Any, classes: Classes) -> Any:
    """A config's weights by label, which are text, as weights by code."""
    if not isinstance(class_weight, dict):
        return class_weight
    names = [level_name(label) for label in classes.labels.tolist()]
    folded, weights = [name.casefold() for name in names], {}
    for label, weight in class_weight.items():
        if label.casefold() not in folded:
            raise InputError(f"class_weight: {label!r} is not a class; {suggestion(label, names)}")
        weights[names.index(label) if label in names else folded.index(label.casefold())] = weight
    return weights


def with_labels(model: Any, data: Dataset) -> LatticeEstimator:
    """A copy of a model from `fit_lattices` that speaks in the user's labels."""
    model = copy(model)
    if data.classes is not None:
        labels = data.classes.labels.tolist()
        model.classes_ = data.classes.labels[model.classes_.astype(int)]
        if isinstance(model.class_weight, dict):
            model.class_weight = {labels[code]: w for code, w in model.class_weight.items()}
        if model.multi_class == "ordinal":
            model.class_order = model.classes_.tolist()
    return model
