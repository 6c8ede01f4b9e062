"""The selectors that BoUTS is compared with, and their regularization paths."""

import math
import warnings
from abc import abstractmethod
from typing import Any, ClassVar

from pydantic import Field, PositiveFloat, PositiveInt
from sklearn.exceptions import ConvergenceWarning

from shapelab.baselines.dirty_lasso import Moments, fit_dirty_lasso, task_moments
from shapelab.baselines.multiboost import (
    BoostingData,
    bin_for_boosting,
    boost_rounds,
    used_features,
)
from shapelab.core.compiled import Floats, Ints
from shapelab.core.errors import InputError
from shapelab.core.selection import Selection
from shapelab.core.validation import Checked


class SelectorBaseline(Checked):
    """A selector with a path of positions, along which it selects fewer and fewer features."""

    n_points: ClassVar[int]
    """The BoUTS paper's path is the positions from 0 to `n_points - 1`."""

    positions: ClassVar[tuple[float, float]]
    """The lowest and highest position that make sense."""

    @abstractmethod
    def parameters(self, position: float) -> dict[str, float]:
        """What `select` needs at this position."""

    @abstractmethod
    def prepare(self, X: Floats, task_rows: list[Ints], targets: list[Floats]) -> object:
        """The work that a whole path shares. Task `t` is `X[task_rows[t]]` with `targets[t]`."""

    @abstractmethod
    def select(self, prepared: Any, parameters: dict[str, float]) -> Selection:
        """The features' positions, strongest first. `prepared` is only read."""


class DirtyLasso(SelectorBaseline):
    n_points: ClassVar[int] = 20
    positions: ClassVar[tuple[float, float]] = (-15.0, 60.0)

    tol: PositiveFloat = 1e-6
    max_iter: PositiveInt = 100_000

    def parameters(self, position: float) -> dict[str, float]:
        along = position / (self.n_points - 1)
        log_specific = -4 + 3 * along
        # The ratio stops changing at the ends: below 1, no weight could be task-specific.
        log_ratio = 0.15 * min(max(1 - along, 0), 1)
        return {
            "penalty": math.exp(log_specific + log_ratio),
            "specific_penalty": math.exp(log_specific),
        }

    def prepare(self, X: Floats, task_rows: list[Ints], targets: list[Floats]) -> Moments:
        return task_moments(X, task_rows, targets)

    def select(self, prepared: Moments, parameters: dict[str, float]) -> Selection:
        shared, specific = float(parameters["penalty"]), float(parameters["specific_penalty"])
        if not (0 < shared < math.inf and 0 < specific < math.inf):
            raise InputError(
                f"dirty_lasso got penalty={shared} and specific_penalty={specific}; give two "
                "positive numbers"
            )
        fit = fit_dirty_lasso(prepared, shared, specific, self.tol, self.max_iter)
        if fit.gap > self.tol:
            warnings.warn(
                f"dirty_lasso stopped after {fit.n_iter} passes with a relative duality gap of "
                f"{fit.gap:.1e}, above tol={self.tol}; raise max_iter",
                ConvergenceWarning,
                stacklevel=2,
            )
        return fit.selection()


class MultiBoost(SelectorBaseline):
    n_points: ClassVar[int] = 9
    positions: ClassVar[tuple[float, float]] = (0.0, 8.0)

    max_depth: PositiveInt = 3
    learning_rate: float = Field(default=0.1, gt=0, le=1)
    min_samples_leaf: PositiveInt = 1
    max_bins: int = Field(default=255, ge=2, le=255)

    def parameters(self, position: float) -> dict[str, float]:
        return {"n_rounds": round(2 ** (self.n_points - 1 - position))}

    def prepare(self, X: Floats, task_rows: list[Ints], targets: list[Floats]) -> BoostingData:
        return bin_for_boosting(X, task_rows, targets, self.max_bins)

    def select(self, prepared: BoostingData, parameters: dict[str, float]) -> Selection:
        n_rounds = int(parameters["n_rounds"])
        rounds = boost_rounds(
            prepared, n_rounds, self.max_depth, self.learning_rate, self.min_samples_leaf
        )
        return used_features(prepared, rounds)


SELECTORS: dict[str, type[SelectorBaseline]] = {"dirty_lasso": DirtyLasso, "multiboost": MultiBoost}
