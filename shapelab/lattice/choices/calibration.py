"""Turn a classifier's score into log odds by a rising affine map (Platt, 1999)."""

from dataclasses import replace

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from shapelab.lattice.choices.cross_fitting import CrossFit
from shapelab.lattice.settings import ClassifierSettings
from shapelab.lattice.solvers.problem import Problem, Solution
from shapelab.lattice.terms import FittedScore
from shapelab.lattice.training import Training

# A score that points the wrong way on held-out rows is all but flattened, and never reversed.
_LEAST_SLOPE = 1e-6


def calibrated(
    score: FittedScore,
    training: Training,
    problem: Problem,
    solution: Solution,
    settings: ClassifierSettings,
) -> FittedScore:
    """The map is learnt on held-out scores, with one slope and a shift for each threshold."""
    folds, n_thresholds = CrossFit(training, problem), problem.layout.n_intercepts
    rows, margins = np.arange(problem.rows.n_rows), problem.scores(solution.point)
    if folds.folds:
        rows, margins = folds.held_out(solution)
    # Balancing only helps the fit, so probabilities keep the classes' true shares.
    own = training.rows.unbalanced if settings.class_weight == "balanced" else training.rows.weights
    weights = np.tile(own * training.n_observations / own.sum(), n_thresholds)[rows]
    positive, groups = problem.sample.targets[rows] > 0, problem.sample.groups[rows]

    # Platt's softened labels keep the slope finite on separable rows.
    n_high, n_low = (
        np.bincount(groups, weights * side, n_thresholds) for side in (positive, ~positive)
    )
    labels = np.where(positive, ((n_high + 1) / (n_high + 2))[groups], (1 / (n_low + 2))[groups])
    middle = np.average(margins, weights=weights)
    design = np.column_stack([margins - middle, np.eye(n_thresholds)[groups]])
    # The faint ridge settles the slope of a constant score.
    platt = LogisticRegression(C=1e4, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    platt.fit(
        np.tile(design, (2, 1)),
        np.repeat([1, 0], len(rows)),
        np.concatenate([weights * labels, weights * (1 - labels)]),
    )
    slope, shifts = platt.coef_[0, 0], platt.coef_[0, 1:] - platt.coef_[0, 0] * middle
    if slope < _LEAST_SLOPE:
        slope, shifts = _LEAST_SLOPE, logit((n_high + 1) / (n_high + n_low + 2))
    thresholds = np.maximum.accumulate(slope * score.thresholds - shifts)
    level = float(thresholds.mean())
    return replace(score.mapped(float(slope), -level), thresholds=thresholds - level)
