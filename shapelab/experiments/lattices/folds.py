"""Fit models on one fold's training rows, and score them on its test rows."""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sklearn.exceptions import ConvergenceWarning

from shapelab.baselines.classifiers import ClassifierBaseline, fit_weighted
from shapelab.baselines.coding import Coding, Column
from shapelab.config.baselines import Baseline
from shapelab.config.models import LatticeConfig
from shapelab.experiments.lattices.constraints import Trial, constraints_of, try_freeing
from shapelab.experiments.lattices.fitting import (
    Convergence,
    convergence_of,
    declared_axes,
    fit_lattice,
    fit_lattices,
)
from shapelab.experiments.metrics import Prediction, count_classes, measure, predict
from shapelab.lattice.axes import Axis
from shapelab.lattice.shapes import parse_shape
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import Fold


class FoldResult(NamedTuple):
    scores: dict[str, float]
    convergence: Convergence | None = None
    prediction: Prediction | None = None
    trial: Trial | None = None


def score_lattice(model: LatticeConfig, data: Dataset, fold: Fold, costs: bool) -> FoldResult:
    """Knots, scaling and automatic choices are part of the fit, so they never see the test rows."""
    train, test = map(data.take, fold)
    fitted = fit_lattice(model.build(), train)
    found = predict(fitted, test.X, count_classes(data))
    trial = try_freeing(fitted, constraints_of(fitted), train, test) if costs else None
    return FoldResult(_scores(found, test, model), convergence_of(fitted), found, trial)


def score_path(
    models: Sequence[LatticeConfig], data: Dataset, fold: Fold, metric: str
) -> list[float]:
    train, test = map(data.take, fold)
    fitted = fit_lattices([model.build() for model in models], train)
    return [
        measure(metric, predict(each, test.X, count_classes(data)), test, model.quantile)
        for model, each in zip(models, fitted, strict=True)
    ]


def score_baseline(
    baseline: Baseline, lattice: LatticeConfig, data: Dataset, fold: Fold, seed: int
) -> FoldResult:
    """Baselines take their directions, orders and special codes from the lattice model."""
    settings = baseline.settings
    if not isinstance(settings, ClassifierBaseline):
        with warnings.catch_warnings():
            # Stopping short is what this baseline shows. Its status and gap are stored.
            warnings.simplefilter("ignore", ConvergenceWarning)
            return score_lattice(as_printed(baseline, lattice), data, fold, costs=False)
    train, test = map(data.take, fold)
    columns = {name: _column(axis) for name, axis in declared_axes(lattice, train).items()}
    coding = Coding(train.X, columns)
    build = settings.build_regressor if data.classes is None else settings.build
    model = fit_weighted(build(coding.directions, seed), coding(train.X), train.y, train.weights)
    return FoldResult(_scores(predict(model, coding(test.X), count_classes(data)), test, lattice))


def as_printed(baseline: Baseline, lattice: LatticeConfig) -> LatticeConfig:
    printed = {"loss": "hinge", "solver": "pegasos", "projection": "stepwise", "batch_size": None}
    return lattice.at(printed | dict(baseline.settings))


def _scores(found: Prediction, test: Dataset, model: LatticeConfig) -> dict[str, float]:
    metrics = [m for m in model.metrics if m != "log_loss" or found.probabilities is not None]
    return {metric: measure(metric, found, test, model.quantile) for metric in metrics}


def _column(axis: Axis) -> Column:
    direction = parse_shape(axis.shape).direction
    if not axis.categorical:
        return Column(direction, codes=axis.specials)
    # Only a full order has ranks. Its levels come first, and special ones follow.
    if not axis.order or axis.order != tuple(pairwise(range(len(axis.order) + 1))):
        return Column(0, unordered=True)
    ranked = len(axis.order) + 1
    return Column(direction, order=axis.levels[:ranked], codes=axis.levels[ranked:])
