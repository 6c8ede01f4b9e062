"""Fits to the inner splits, which set the overall strength of the penalties."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from shapelab.core.compiled import Floats, Mask
from shapelab.core.errors import InputError
from shapelab.core.threads import in_threads
from shapelab.lattice.goals import ClassGoal
from shapelab.lattice.rows import Split
from shapelab.lattice.settings import LatticeSettings
from shapelab.lattice.shapes import AUTO
from shapelab.lattice.solvers.problem import Problem, Solution, Strengths
from shapelab.lattice.training import Training

_UP, _DOWN = 3.0 ** np.array([1, 2, 3, 4, 6, 8, 11, 14, 17]), 3.0 ** -np.arange(1, 7)
# Pegasos needs on the order of 1 / alpha steps.
_LEAST_PEGASOS_ALPHA = 1e-3
# A step along the path must lower the held-out loss by this share, which is beyond rounding.
_LEAST_GAIN = 1e-4


def inner_splits(
    settings: LatticeSettings, targets: np.ndarray, groups: Any, kept: Mask, *, stratify: bool
) -> list[Split]:
    """The splits of the `kept` rows, which are all that `targets` covers.

    A table too small for the folds gets fewer, or none.
    """
    cv, n_rows = settings.cv, len(kept)
    if groups is not None and np.shape(groups) != (n_rows,):
        raise InputError(f"groups has shape {np.shape(groups)}; give {n_rows} groups, one per row")
    groups = None if groups is None else np.asarray(groups)[kept]
    if not isinstance(cv, int) and not hasattr(cv, "split"):
        try:
            return [(_mask(train, n_rows)[kept], _mask(test, n_rows)[kept]) for train, test in cv]
        except (IndexError, TypeError, ValueError):
            raise InputError(
                f"cv: each split must be a pair of lists of row positions below {n_rows}"
            ) from None
    if isinstance(cv, int):
        n_folds = min(cv, len(targets if groups is None else np.unique(groups)))
        if n_folds < 2:
            return []
        stratify = stratify and np.bincount(targets).min() >= n_folds
        kinds = (KFold, StratifiedKFold) if groups is None else (GroupKFold, StratifiedGroupKFold)
        cv = kinds[bool(stratify)](n_folds, shuffle=True, random_state=settings.random_state)
    found = cv.split(np.empty((len(targets), 1)), targets, groups)
    return [(_mask(train, len(targets)), _mask(test, len(targets))) for train, test in found]


def _mask(rows: Any, n_rows: int) -> Mask:
    mask = np.zeros(n_rows, bool)
    mask[rows] = True
    return mask


class _Point(NamedTuple):
    loss: float
    solutions: list[Solution]


class CrossFit:
    """The folds share the problem's knots, which the targets have no part in."""

    def __init__(self, training: Training, problem: Problem) -> None:
        self.training, self.problem = training, problem
        goal, n_copies = training.goal, problem.layout.n_intercepts
        usable = [
            (np.tile(train, n_copies), np.tile(test, n_copies))
            for train, test in training.rows.splits
            if train.any() and test.any()
            if not isinstance(goal, ClassGoal) or np.ptp(goal.targets[:, train], axis=1).all()
        ]
        self.tests = [test for _, test in usable]
        self.folds = [problem.with_rows(problem.rows.on(train)) for train, _ in usable]

    def best_strengths(self, start: Solution) -> Strengths:
        """Scale the "auto" penalties up or down together, for as long as the held-out loss falls.

        Each fold starts from its own last solution. Repeated rows can make the pilot interpolate,
        and the loss is level there, so the way up goes on until it changes.
        """
        if not self.folds:
            return self.problem.strengths
        first = best = self._evaluate(self.problem.strengths, [start] * len(self.folds))
        chosen = self.problem.strengths
        for factors in (_UP, _DOWN):
            for factor in factors:
                strengths = self._scaled(factor)
                if self.training.pegasos and strengths.alphas[0] < _LEAST_PEGASOS_ALPHA:
                    break
                point = self._evaluate(strengths, best.solutions)
                if point.loss < best.loss * (1 - _LEAST_GAIN):
                    best, chosen = point, strengths
                elif factor < 1 or best is not first or point.loss > best.loss * (1 + 1e-6):
                    break
            if best is not first:
                break
        return chosen

    def held_out(self, start: Solution) -> tuple[np.ndarray, Floats]:
        """The problem's rows that some split tests, and their scores from that split's fit."""
        solutions = self._solve(self.problem.strengths, [start] * len(self.folds))
        each = zip(self.folds, solutions, self.tests, strict=True)
        scores = [fold.scores(solution.point)[test] for fold, solution, test in each]
        return np.concatenate([np.flatnonzero(test) for test in self.tests]), np.concatenate(scores)

    def _scaled(self, factor: float) -> Strengths:
        alphas, smoothings = self.problem.strengths
        fixed = self.training.settings.smoothing != AUTO
        return Strengths(factor * alphas, smoothings if fixed else factor * smoothings)

    def _solve(self, strengths: Strengths, starts: list[Solution]) -> list[Solution]:
        training = self.training
        return in_threads(
            lambda at: training.explore(replace(self.folds[at], strengths=strengths), starts[at]),
            range(len(self.folds)),
            effective_n_jobs(training.settings.n_jobs) // training.row_threads,
        )

    def _evaluate(self, strengths: Strengths, starts: list[Solution]) -> _Point:
        """The loss is summed over the splits' test rows, since only its ratios matter."""
        problem, solutions, total = self.problem, self._solve(strengths, starts), 0.0
        for fold, solution, test in zip(self.folds, solutions, self.tests, strict=True):
            coefficients = problem.layout.basis @ solution.point
            total += fold.rows.mean_loss(problem.loss, coefficients, problem.sample.weights * test)
        return _Point(total, solutions)
