"""Fit classifiers on one fold's training rows, and score them on its test rows."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from shapelab.baselines.classifiers import ClassifierBaseline
from shapelab.config.baselines import Baseline
from shapelab.config.models import LatticeConfig
from shapelab.core.compiled import Ints
from shapelab.lattice.declared import declare
from shapelab.lattice.path import fit_path
from shapelab.lattice.shapes import parse_shape
from shapelab.tables.dataset import Dataset

Fold = tuple[Ints, Ints]


class Convergence(NamedTuple):
    status: str
    gap: float
    objective: float
    n_iter: int


class FoldResult(NamedTuple):
    accuracy: float
    convergence: Convergence | None = None


def convergence_of(model: Any) -> Convergence:
    return Convergence(model.status_, model.gap_, model.objective_, model.n_iter_)


def score_path(models: list[LatticeConfig], data: Dataset, fold: Fold) -> list[FoldResult]:
    """Knots and scaling are part of each fit, so they never see the test rows."""
    train, test = map(data.take, fold)
    fitted = fit_path((model.build() for model in models), train.X, train.y)
    return [FoldResult(float(each.score(test.X, test.y)), convergence_of(each)) for each in fitted]


def score_baseline(
    baseline: Baseline, lattice: LatticeConfig, data: Dataset, fold: Fold, seed: int
) -> FoldResult:
    """Monotone baselines take their directions from the lattice model's shapes."""
    if isinstance(baseline.settings, ClassifierBaseline):
        train, test = map(data.take, fold)
        declared = declare(lattice, list(data.X)).features.values()
        directions = [parse_shape(d.shape or lattice.default_shape).direction for d in declared]
        model = baseline.settings.build(directions, seed)
        model.fit(train.X.to_numpy(), train.y)
        return FoldResult(float(np.mean(model.predict(test.X.to_numpy()) == test.y)))
    printed = {"loss": "hinge", "solver": "pegasos", "projection": "stepwise", "batch_size": None}
    with warnings.catch_warnings():
        # Stopping short is what this baseline shows. Its status and gap are stored.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return score_path([lattice.at(printed | dict(baseline.settings))], data, fold)[0]
