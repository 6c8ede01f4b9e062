"""From a table and settings to fitted terms on the original scale."""

import numpy as np

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError
from shapelab.lattice.cone import build_cone, project
from shapelab.lattice.encoding import Axis, encode, linear_axis, scores
from shapelab.lattice.knots import quantile_knots
from shapelab.lattice.losses import LOSSES
from shapelab.lattice.newton import solve_newton
from shapelab.lattice.pegasos import solve_pegasos
from shapelab.lattice.problem import Problem, Solution
from shapelab.lattice.settings import MAX_COEFFICIENTS, LatticeSettings
from shapelab.lattice.shapes import SHAPES
from shapelab.lattice.terms import Term, shaped_term


def fit_terms(
    X: np.ndarray,
    labels: Floats,
    weights: Floats,
    features: list[Feature],
    settings: LatticeSettings,
    start: tuple[list[Term], float] | None = None,
) -> tuple[list[Term], float, Solution]:
    """One centred term per feature, the intercept that goes with them, and the solver's report.

    The labels are -1 or 1, and the weights are positive and sum to 1. `start` is an earlier
    fit's terms and intercept, for the exact solver to begin from.
    """
    axes = [
        _axis(X, weights, column, features[column], shape, knots, settings.n_knots)
        for column, (shape, knots) in enumerate(settings.per_feature(features))
    ]
    varying = [axis for axis in axes if len(axis.knots) > 1]
    if (size := sum(len(axis.knots) for axis in varying)) > MAX_COEFFICIENTS:
        raise InputError(
            f"the model would have {size} knots in all, and the limit is {MAX_COEFFICIENTS}; "
            "lower n_knots or use fewer features"
        )
    cone, loss = build_cone(varying), LOSSES[settings.loss]
    problem = Problem(varying, *encode(X, varying), labels, weights, cone, loss, settings.alpha)
    solution = _solve(problem, settings, start)

    blocks = iter(np.split(solution.coefficients, cone.starts[1:]))
    terms, intercept = [], solution.intercept
    for axis in axes:
        values = axis.knot_values(next(blocks)) if len(axis.knots) > 1 else np.zeros(1)
        term = shaped_term(features[axis.column], axis.shape, axis.knots, values)
        level = problem.mean(term(X[:, axis.column]))
        terms.append(term.shifted(-level))
        intercept += level
    return terms, intercept, solution


def _axis(
    X: np.ndarray,
    weights: Floats,
    column: int,
    feature: Feature,
    shape_name: str,
    own_knots: list[float] | None,
    n_knots: int,
) -> Axis:
    shape, cells = SHAPES[shape_name], X[:, column].astype(np.float64)
    if float(cells.max()) - float(cells.min()) == np.inf:
        raise InputError(f"column {feature!r} spans more than a float can hold; rescale it")
    if own_knots is not None and not shape.linear:
        return Axis(column, shape, np.array(own_knots))
    knots = quantile_knots(cells, weights, 2 if shape.linear else n_knots)
    if shape.linear and len(knots) > 1:
        return linear_axis(X, weights, column, shape, knots)
    return Axis(column, shape, knots)


def _solve(
    problem: Problem, settings: LatticeSettings, start: tuple[list[Term], float] | None
) -> Solution:
    if settings.solver == "newton":
        point = _starting_point(problem, *start) if start else None
        return solve_newton(problem, tol=settings.tol, max_iter=settings.max_iter, start=point)
    return solve_pegasos(
        problem,
        tol=settings.tol,
        max_iter=settings.max_iter,
        batch_size=settings.batch_size,
        stepwise=settings.projection == "stepwise",
        random_state=settings.random_state,
    )


def _starting_point(problem: Problem, terms: list[Term], mean_score: float) -> Floats:
    """The feasible point nearest to earlier terms, read at this problem's knots."""
    blocks = [axis.coefficients(terms[axis.column](axis.knots)) for axis in problem.axes]
    coordinates = np.zeros(len(problem.cone.bounded))
    coefficients = project(problem.cone, np.concatenate([np.empty(0), *blocks]), coordinates)
    level = problem.mean(scores(problem.buckets, problem.fractions, coefficients))
    return np.append(coordinates, mean_score - level)
