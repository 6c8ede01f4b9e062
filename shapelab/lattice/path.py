"""Fit a sequence of models to the same rows, each starting from the one before."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from shapelab.core.columns import feature_labels, restore_feature_labels
from shapelab.core.threads import one_blas_thread
from shapelab.lattice.estimator import LatticeEstimator
from shapelab.lattice.fitting import Fit, continued, fit_score
from shapelab.lattice.settings import LatticeSettings
from shapelab.lattice.shapes import AUTO
from shapelab.lattice.terms import FittedScore
from shapelab.lattice.training import Training

Model = TypeVar("Model", bound=LatticeEstimator)


def fit_path(
    models: Iterable[Model], X: Any, y: Any, sample_weight: Any = None, groups: Any = None
) -> Iterator[Model]:
    """Each model is fitted to its own tolerance, so only the time depends on the order.

    Any parameter may change along the path. Neighbours in knots gain from the warm start, and
    those in alpha or smoothing also share the encoded table. Pegasos always starts from zero, as
    its step lengths assume.
    """
    fits: list[Fit] = []
    last = None

    def fit_all(trainings: Iterator[Training]) -> list[FittedScore]:
        starts = iter([fit.score for fit in fits])
        fits.clear()
        fits.extend(fit_score(training, next(starts, None)) for training in trainings)
        return [fit.score for fit in fits]

    for model in models:
        settings = model._settings()
        if last is not None and all(_can_continue(fit, settings) for fit in fits):
            with one_blas_thread():
                fits[:] = [continued(fit, settings) for fit in fits]
            restore_feature_labels(model, feature_labels(last))
            if hasattr(last, "classes_"):
                model.classes_ = last.classes_
            model._record([fit.score for fit in fits])
            model._warn_of_doubtful_fit(fits[0].training.rows.columns)
        else:
            model._fit(X, y, sample_weight, groups, fit_all)
        yield (last := model)


def _can_continue(fit: Fit, settings: LatticeSettings) -> bool:
    before = fit.training.settings
    if fit.chosen or settings.alpha == AUTO or type(settings) is not type(before):
        return False
    others = dict(settings).keys() - {"alpha", "smoothing", "cv"}
    return _same_splits(settings.cv, before.cv) and all(
        getattr(settings, name) == getattr(before, name) for name in others
    )


def _same_splits(first: Any, second: Any) -> bool:
    """Lists of splits hold arrays, which `==` cannot compare."""
    return first is second or (
        isinstance(first, int) and isinstance(second, int) and first == second
    )
