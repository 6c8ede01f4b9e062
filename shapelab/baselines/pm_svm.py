"""The partially monotone SVM of Bartley, Liu and Reynolds (2016)."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from shapelab.baselines.gaussian import (
    check_kernel_rows,
    default_gamma,
    gaussian_kernel,
    kernel_sum,
)
from shapelab.baselines.scaling import Standardiser
from shapelab.baselines.smo import solve_dual
from shapelab.core.compiled import Floats, Ints
from shapelab.core.errors import InputError

_ROWS_PER_PAIR = 5
# Closer points score alike to within rounding, which would swamp their entries in the dual.
_LEAST_SEPARATION = 1e-10


def conjunctive_pairs(
    X: Floats, directions: Ints, n_pairs: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The CJ1 points `low` and `high`, each of shape (n_pairs, n_features).

    Both points of a pair copy one of five random rows. Each monotone feature then takes its least
    favourable value among the five in `low`, and its most favourable in `high`.
    """
    size = min(_ROWS_PER_PAIR, len(X))
    low, high = np.empty((2, n_pairs, X.shape[1]))
    for pair in range(n_pairs):
        rows = X[rng.choice(len(X), size, replace=False)]
        least, most, cases = rows.min(axis=0), rows.max(axis=0), [directions > 0, directions < 0]
        low[pair] = np.select(cases, [least, most], rows[0])
        high[pair] = np.select(cases, [most, least], rows[0])
    return low, high


@dataclass(eq=False)
class PartiallyMonotoneSVM:
    """Minimise `|f|^2 / 2 + C * sum(hinge)` with `f(high) >= f(low)` on sampled pairs of points.

    The norm is the Gaussian kernel's on standardised features, and the intercept is free.

    Attributes
    ----------
    low_, high_ : arrays of shape (n_pairs, n_features)
        The pairs whose points differ, on the standardised scale.
    centres_, weights_, intercept_
        The score is `intercept_` plus a weighted kernel at each standardised centre.
    violation_ : float
        The largest breach of the optimality conditions, in units of the score.
    """

    directions: list[int]
    C: float
    gamma: float | None
    n_constraints: int
    tol: float
    max_iter: int
    seed: int

    def fit(self, X: Floats, y: np.ndarray) -> Self:
        """Fit labels that are 0 or 1."""
        signs = np.where(np.asarray(y) == 1, 1.0, -1.0)
        n_pairs = self.n_constraints if any(self.directions) else 0
        self._check(X, signs, n_pairs)
        self.scaler_ = Standardiser().fit(X)
        rows = self.scaler_.transform(X)
        self.gamma_ = self.gamma or default_gamma(rows)
        rng = np.random.default_rng(self.seed)
        low, high = conjunctive_pairs(rows, np.array(self.directions), n_pairs, rng)
        apart = self.gamma_ * np.sum((high - low) ** 2, axis=1) > _LEAST_SEPARATION
        self.low_, self.high_ = low[apart], high[apart]

        solution = solve_dual(self._gram(rows), signs, self.C, self.tol, self.max_iter)
        weights = np.concatenate([solution.weights, -solution.weights[len(rows) :]])
        self.centres_ = np.vstack([rows, self.high_, self.low_])[weights != 0]
        self.weights_, self.intercept_ = weights[weights != 0], solution.intercept
        self.violation_, self.n_iter_ = solution.violation, solution.n_iter
        if self.violation_ > self.tol:
            warnings.warn(
                f"pm_svm stopped after {self.n_iter_} steps with an optimality violation of "
                f"{self.violation_:.1e}, above tol={self.tol}; raise max_iter, or lower C or "
                "n_constraints",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def decision_function(self, X: Floats) -> Floats:
        rows = self.scaler_.transform(X)
        return self.intercept_ + kernel_sum(rows, self.centres_, self.weights_, self.gamma_)

    def predict(self, X: Floats) -> Ints:
        return (self.decision_function(X) > 0).astype(np.int64)

    def _check(self, X: Floats, signs: Floats, n_pairs: int) -> None:
        if X.shape != (len(signs), len(self.directions)):
            raise InputError(
                f"X has shape {X.shape}, but y has {len(signs)} labels and directions has "
                f"{len(self.directions)} entries; give a label per row and a direction per column"
            )
        if len(np.unique(signs)) < 2:
            raise InputError("y holds one class only; give pm_svm rows of both 0 and 1")
        way_out = "use fewer rows, lower n_constraints or take pm_svm out of the baselines"
        check_kernel_rows(len(X) + n_pairs, "pm_svm", way_out)

    def _gram(self, rows: Floats) -> Floats:
        """Inner products of the rows' feature vectors, then of each pair's `high - low`."""
        n_rows, points = len(rows), np.vstack([rows, self.high_])
        gram = gaussian_kernel(points, points, self.gamma_)
        to_low = gaussian_kernel(points, self.low_, self.gamma_)
        gram[:, n_rows:] -= to_low
        gram[n_rows:] -= to_low.T
        gram[n_rows:, n_rows:] += gaussian_kernel(self.low_, self.low_, self.gamma_)
        return gram
