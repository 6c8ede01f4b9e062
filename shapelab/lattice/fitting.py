"""Fit one score: settle each automatic choice in turn, then solve."""

from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError
from shapelab.core.threads import in_threads
from shapelab.lattice.axes import Axis
from shapelab.lattice.choices.calibration import calibrated
from shapelab.lattice.choices.cross_fitting import CrossFit
from shapelab.lattice.choices.pairs import find_pairs
from shapelab.lattice.choices.pilot import Pilot
from shapelab.lattice.choices.shape_search import find_shapes, find_turning_points
from shapelab.lattice.declared import Declared, declare
from shapelab.lattice.design.knots import quantile_knots, spread_knots
from shapelab.lattice.design.layout import Lattice
from shapelab.lattice.design.planning import coarser, plan_axis, with_shape
from shapelab.lattice.rows import contiguous
from shapelab.lattice.settings import ClassifierSettings, LatticeSettings
from shapelab.lattice.shapes import AUTO, parse_shape
from shapelab.lattice.solvers.problem import Problem, Solution, Strengths
from shapelab.lattice.terms import FittedScore, Interaction, Term
from shapelab.lattice.training import Training

PAPER_KNOTS = 11
# Wide tables get fewer knots, since a Newton step costs the cube of their total.
_KNOT_BUDGET = 1000
# Knots grow with the cube root of the rows, by these factors and within these limits.
_TERM_GROWTH, _TERM_KNOTS = 4.0, (5, 64)
_PAIR_GROWTH, _PAIR_KNOTS, _TRIPLE_KNOTS = 0.5, (6, 9), 5


class Fit(NamedTuple):
    """A score, and how it came about. It is `chosen` if other penalties would need new choices."""

    score: FittedScore
    training: Training
    axes: list[Axis]
    problem: Problem
    solution: Solution
    chosen: bool = False


def fit_score(training: Training, earlier: FittedScore | None = None) -> Fit:
    """`earlier` is a fit to the same rows, from which a model without choices to make begins."""
    settings = training.settings
    declared = declare(settings, list(training.rows.columns))
    axes = _plan_axes(training, declared)
    if any(axis.shape == AUTO for axis in axes):
        axes = find_shapes(training, axes)

    n_pairs = settings.interactions if isinstance(settings.interactions, int) else 0
    turning = any(parse_shape(axis.shape).open for axis in axes)
    if not (settings.alpha == AUTO or turning or n_pairs or training.goal.needs_spread):
        lattices = _plan_lattices(training, axes, declared.groups, declared)
        problem = training.pose(axes, lattices)
        problem = replace(problem, strengths=Strengths.given(settings, problem.layout))
        start = training.starting_point(problem, earlier) if earlier else None
        return _finish(training, problem, start, axes)

    groups, pilot = declared.groups, None
    if turning or n_pairs:
        pilot = Pilot.fit(training, axes, [])
        if turning:
            axes, pilot = find_turning_points(pilot, axes)
        if n_pairs:
            coarse = [coarser(axis, _lattice_knots(training, 2)) for axis in axes]
            groups = [*groups, *find_pairs(pilot, coarse, groups, n_pairs)]
    if pilot is None or groups:
        pilot = Pilot.fit(training, axes, _plan_lattices(training, axes, groups, declared), pilot)

    training, problem = pilot.training, replace(pilot.problem, loss=pilot.training.goal.loss)
    if settings.alpha == AUTO:
        strengths = CrossFit(training, problem).best_strengths(pilot.solution)
        problem = replace(problem, strengths=strengths)
    return _finish(training, problem, pilot.solution, axes)._replace(chosen=True)


def continued(fit: Fit, settings: LatticeSettings) -> Fit:
    """The same rows and knots under other penalties, which the settings give as numbers."""
    problem = replace(fit.problem, strengths=Strengths.given(settings, fit.problem.layout))
    return _finish(replace(fit.training, settings=settings), problem, fit.solution, fit.axes)


def refit_score(training: Training, earlier: FittedScore, free: Feature | None) -> FittedScore:
    """Keep every choice behind `earlier`, but drop all that constrains the feature `free`."""

    def freed(axis: Axis) -> Axis:
        if axis.feature != free:
            return axis
        if axis.shape == "linear":  # Two knots would keep it straight.
            place = partial(quantile_knots, n_knots=PAPER_KNOTS)
            column = np.asarray(training.rows.columns[free], dtype=np.float64)
            if (own := axis.ordinary(column)).any():
                axis = replace(axis, knots=place(column[own], training.weights[own]))
        return with_shape(replace(axis, slopes=(None, None)), "free")

    axes = [freed(part.axis) for part in earlier.parts if isinstance(part, Term)]
    lattices = [
        Lattice(
            tuple(map(freed, part.axes)),
            tuple(j for j in part.joint if free not in [part.axes[at].feature for at in j[:2]]),
        )
        for part in earlier.parts
        if isinstance(part, Interaction)
    ]
    problem = training.pose(axes, lattices)
    problem = replace(problem, strengths=Strengths(earlier.alphas, earlier.smoothings))
    return _finish(training, problem, training.starting_point(problem, earlier), axes).score


def _finish(
    training: Training, problem: Problem, start: Floats | Solution | None, axes: list[Axis]
) -> Fit:
    solution = training.solve(problem, start)
    score, settings = training.read(problem, solution, axes), training.settings
    if isinstance(settings, ClassifierSettings) and settings.calibrate:
        score = calibrated(score, training, problem, solution, settings)
    return Fit(score, training, axes, problem, solution)


def _plan_axes(training: Training, declared: Declared) -> list[Axis]:
    settings, columns = training.settings, training.rows.columns
    if isinstance(settings.n_knots, int):
        place = partial(quantile_knots, n_knots=settings.n_knots)
    elif settings.alpha != AUTO or training.pegasos:
        place = partial(quantile_knots, n_knots=PAPER_KNOTS)
    else:
        wanted = min(_TERM_GROWTH * training.n_observations ** (1 / 3), _KNOT_BUDGET / len(columns))
        place = partial(spread_knots, n_knots=int(np.clip(round(wanted), *_TERM_KNOTS)))
    weights, default = training.weights, settings.default_shape
    columns = contiguous(columns, np.empty((len(columns), len(weights))), training.row_threads)

    def plan(name: Feature) -> Axis:
        return plan_axis(name, columns[name], weights, declared.features[name], default, place)

    return in_threads(plan, list(declared.features), training.row_threads)


def _lattice_knots(training: Training, n_axes: int) -> int:
    wanted = _PAIR_GROWTH * training.n_observations ** (1 / 3)
    return int(np.clip(wanted, *_PAIR_KNOTS)) if n_axes == 2 else _TRIPLE_KNOTS


def _plan_lattices(
    training: Training, axes: list[Axis], groups: list[tuple[Feature, ...]], declared: Declared
) -> list[Lattice]:
    by_feature, lattices = {axis.feature: axis for axis in axes}, []
    for group in groups:
        own = tuple(coarser(by_feature[f], _lattice_knots(training, len(group))) for f in group)
        joint = []
        for first, second in combinations(range(len(group)), 2):
            if sign := declared.joint.get(frozenset([group[first], group[second]])):
                joint.append((first, second, sign))
                for axis in (own[first], own[second]):
                    if axis.categorical and not axis.order:
                        raise InputError(
                            f"column {axis.feature!r} cannot reinforce or offset another, as its "
                            "levels have no order; list them from low to high in `categories`"
                        )
        lattices.append(Lattice(own, tuple(joint)))
    return lattices
