"""Lattice models of a number."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from shapelab.core.compiled import Floats, Mask
from shapelab.core.errors import InputError
from shapelab.lattice.choices.cross_fitting import inner_splits
from shapelab.lattice.estimator import LatticeEstimator
from shapelab.lattice.goals import NumberGoal
from shapelab.lattice.rows import Rows
from shapelab.lattice.settings import RegressorSettings
from shapelab.lattice.shapes import AUTO
from shapelab.lattice.training import Training


@dataclass(kw_only=True, eq=False, repr=False)
class LatticeRegressor(RegressorMixin, LatticeEstimator):
    """A regressor whose prediction keeps its declared shapes for every input.

    The objective is that of the standardised target, so the penalties do not depend on its units.
    Terms, `slopes`, `epsilon` and `huber_delta` are in the target's own units.

    Parameters
    ----------
    loss : {"squared", "huber", "quantile", "epsilon_insensitive"}, default="squared"
    quantile : float, default=0.5
        The quantile that the "quantile" loss predicts.
    epsilon : float or "auto", default="auto"
        Residuals up to this size cost nothing under "epsilon_insensitive".
    huber_delta : float or "auto", default="auto"
        The residual at which "huber" turns from squared to straight. For both, "auto" follows the
        spread of a first fit's residuals.

    Attributes
    ----------
    width_ : float
        The epsilon or delta that was used, or 0 for the other losses.

    See Also
    --------
    shapelab.lattice.estimator.LatticeEstimator : The other parameters and attributes.
    """

    _settings_class = RegressorSettings

    loss: str = "squared"
    quantile: float = 0.5
    epsilon: float | str = "auto"
    huber_delta: float | str = "auto"

    @property
    def width_(self) -> float:
        return self._score.width

    def predict(self, X: Any) -> Floats:
        """A data frame's columns are matched by name."""
        return self._score(self._columns(X))

    def _trainings(
        self, rows: Rows, groups: Any, kept: Mask, settings: RegressorSettings
    ) -> Iterator[Training]:
        try:
            y = rows.targets.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"y must hold numbers ({error}); for labels, use LatticeClassifier"
            ) from None
        if not np.isfinite(y).all():
            raise InputError("y holds NaN or infinity; drop the rows without a target")
        if settings.alpha == AUTO:
            rows = replace(rows, splits=inner_splits(settings, y, groups, kept, stratify=False))
        yield Training(rows, NumberGoal.of(y, rows.weights, settings), settings)
