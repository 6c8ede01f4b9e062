"""Algorithm 1 of the Lattice-SVM paper: projected subgradient steps of length 1 / (alpha t).

The paper leaves the stopping rule open. Here it is the duality gap, as in the exact solver, with
each row's dual averaged over the steps since the last check.
"""

from typing import NamedTuple

import numpy as np

from shapelab.core.compiled import Floats, Ints, Mask, kernel, whole
from shapelab.lattice.design.encoding import Cells, add_rows, write_scores
from shapelab.lattice.design.layout import Layout
from shapelab.lattice.solvers.bounded_qp import minimise_blocks
from shapelab.lattice.solvers.passes import Tally
from shapelab.lattice.solvers.problem import Problem, Solution, relative_gap
from shapelab.lattice.solvers.stepwise import StepRules, project_stepwise, step_rules
from shapelab.lattice.terms import Status

DEFAULT_MAX_ITER = 20_000
# The steps between two checks grow with the run, because a longer average gives a tighter bound,
# up to a limit on the memory that their batches take.
_CHECK_GROWTH = 0.25
_FEWEST_STEPS = 10
_MOST_DRAWS = 4_000_000
# Corners are rounded to this grid. Ties are common, and rounding errors must not break them.
_TIE_GRID = 2.0**34


class _Rows(NamedTuple):
    cells: Cells
    labels: Floats
    weights: Floats
    mean: Floats


class Cone(NamedTuple):
    """A layout as dense arrays. The intercept has no block, so its coefficient stays 0."""

    basis: Floats
    gram: Floats
    bounded: Mask
    starts: Ints
    node_starts: Ints

    @classmethod
    def of(cls, layout: Layout) -> "Cone":
        ones = np.ones(len(layout.blocks))
        gram = layout.penalty(ones, 0 * ones)
        return cls(layout.basis.toarray(), gram, layout.bounded, layout.starts, layout.node_starts)


def solve_pegasos(
    problem: Problem,
    *,
    tol: float,
    max_iter: int | None = None,
    batch_size: int | None = None,
    stepwise: bool = False,
    random_state: int | None = 0,
) -> Solution:
    """Minimise the hinge objective, and return the exact projection of the last iterate.

    The problem has one alpha, one intercept, and neither smoothing nor general limits.
    """
    max_iter, layout = max_iter or DEFAULT_MAX_ITER, problem.layout
    cells, labels, weights, _ = problem.sample
    n_rows, alpha = len(labels), float(problem.strengths.alphas[0])
    drawn = batch_size if batch_size is not None and batch_size < n_rows else 0
    rows = _Rows(cells, labels, weights, _sum_rows(cells, weights, layout.n_coefficients))
    cone = Cone.of(layout)
    rules, generator = step_rules(layout), np.random.default_rng(random_state)
    iterate, coordinates = np.zeros(layout.n_coefficients), np.zeros(layout.size)
    n_iter, bound, gap = 0, 0.0, np.inf
    while gap > tol and n_iter < max_iter:
        n_steps = min(max(int(_CHECK_GROWTH * n_iter), _FEWEST_STEPS), max_iter - n_iter)
        n_steps = min(n_steps, 1 + _MOST_DRAWS // max(drawn, 1))
        batches = generator.integers(n_rows, size=(n_steps, drawn))
        shares = _take_steps(
            rows, cone, rules, stepwise, alpha, batches, n_iter, iterate, coordinates
        )
        n_iter += n_steps
        point = coordinates.copy()
        point[-1] = _exact_intercept(rows, project(cone, iterate, point), np.empty(n_rows))
        objective = problem.objective(point)
        bound = max(bound, problem.lower_bound(_tally(rows, shares), point))
        gap = relative_gap(objective, bound)
    status = Status.OPTIMAL if gap <= tol else Status.MAX_ITER
    return Solution(point, status, objective, gap, n_iter)


def _tally(rows: _Rows, shares: Floats) -> Tally:
    """What the lower bound needs of duals that are these shares of their labels."""
    sides = [rows.weights * shares * (rows.labels == sign) for sign in (-1, 1)]
    low, high = (_sum_rows(rows.cells, amounts, len(rows.mean)) for amounts in sides)
    worths = np.outer([amounts.sum() for amounts in sides], [1, 1, 0])
    return Tally(np.nan, np.nan, np.array([-low, high]), worths)


def _sum_rows(cells: Cells, amounts: Floats, size: int) -> Floats:
    rows, total = np.flatnonzero(amounts), np.zeros(size)
    add_rows(cells, rows, amounts[rows], total)
    return total


@kernel
def project(cone: Cone, coefficients: Floats, coordinates: Floats) -> Floats:
    """The nearest coefficients that have the shapes, in Euclidean distance.

    `coordinates` holds a feasible first guess, and is overwritten with the result's coordinates.
    """
    pull, nearest = np.zeros(len(coordinates)), np.zeros(len(coefficients))
    for block in range(len(cone.starts) - 1):
        for k in range(cone.node_starts[block], cone.node_starts[block + 1]):
            for i in range(cone.starts[block], cone.starts[block + 1]):
                pull[i] += cone.basis[k, i] * coefficients[k]
    minimise_blocks(cone.gram, pull, cone.starts, cone.bounded, coordinates)
    for block in range(len(cone.starts) - 1):
        for k in range(cone.node_starts[block], cone.node_starts[block + 1]):
            for i in range(cone.starts[block], cone.starts[block + 1]):
                nearest[k] += cone.basis[k, i] * coordinates[i]
    return nearest


@kernel
def _take_steps(
    rows: _Rows,
    cone: Cone,
    rules: StepRules,
    stepwise: bool,
    alpha: float,
    batches: Ints,
    n_done: int,
    iterate: Floats,
    coordinates: Floats,
) -> Floats:
    """Take a step per row of `batches`, overwriting the last two arguments. Returns mean duals.

    An empty batch means all rows. The intercept is exact only on all rows, so mini-batches
    renew it once per pass over the data and hold the mean score fixed in between.
    """
    n_rows, size = len(rows.labels), len(iterate)
    n_steps, drawn = batches.shape
    duals, mean_duals, n_renewals = np.empty(n_rows), np.zeros(n_rows), 0
    mean_score, score = 0.0, np.empty(1)
    pulling, amounts = np.empty(n_rows, np.int64), np.empty(n_rows)
    for step in range(n_steps):
        level = 0.0
        for k in range(size):
            level += rows.mean[k] * iterate[k]
        if drawn == 0 or step % (n_rows // drawn) == 0:
            mean_score = level + _exact_intercept(rows, iterate, duals)
            n_renewals += 1
            for row in range(n_rows):
                mean_duals[row] += (duals[row] - mean_duals[row]) / n_renewals

        pull, net, count = np.zeros(size), 0.0, 0
        for draw in range(drawn if drawn else n_rows):
            if drawn:
                row = batches[step, draw]
                write_scores(rows.cells, row, iterate, score)
                margin = rows.labels[row] * (score[0] + mean_score - level)
                share = n_rows / drawn if margin < 1 else 0.0
            else:
                row, share = draw, duals[draw]
            if share > 0:
                pulling[count], amounts[count] = row, share * rows.weights[row] * rows.labels[row]
                net += amounts[count]
                count += 1
        add_rows(rows.cells, pulling[:count], amounts[:count], pull)

        t = n_done + step + 1
        for k in range(size):
            iterate[k] += ((pull[k] - net * rows.mean[k]) / alpha - iterate[k]) / t
        if stepwise:
            project_stepwise(rules, iterate)
        else:
            nearest = project(cone, iterate, coordinates)
            for k in range(size):
                iterate[k] = nearest[k]
    return mean_duals


@kernel
def _exact_intercept(rows: _Rows, coefficients: Floats, duals: Floats) -> float:
    """The intercept that minimises the hinge loss (equation 19). Overwrites `duals`.

    Each row's loss has its corner at one intercept. The minimum is at the corner where the weight
    of the corners passed reaches the weight of the positive class. The rows that sit exactly there
    get the fractional duals that balance the classes, as a subgradient of equation 19 needs.
    """
    corners = np.empty(len(duals))
    write_scores(rows.cells, whole(0), coefficients, corners)
    positive = 0.0
    for row in range(len(corners)):
        corners[row] = np.rint((rows.labels[row] - corners[row]) * _TIE_GRID) / _TIE_GRID
        if rows.labels[row] > 0:
            positive += rows.weights[row]
    intercept, tied_share = _weighted_select(corners, rows.weights, positive * (1 - 1e-12))
    for row in range(len(corners)):
        passed = tied_share if corners[row] == intercept else 1.0 * (corners[row] < intercept)
        duals[row] = 1.0 - passed if rows.labels[row] > 0 else passed
    return intercept


@kernel
def _weighted_select(values: Floats, weights: Floats, wanted: float) -> tuple[float, float]:
    """The value at which the weight counted from below reaches `wanted`, in linear mean time.

    Also returns how much of that value's own weight is needed, as a share.
    """
    values, weights, count = values.copy(), weights.copy(), len(values)
    while True:
        pivot = values[count // 2]
        below, tied, n_above = 0.0, 0.0, 0
        for k in range(count):
            below += weights[k] * (values[k] < pivot)
            tied += weights[k] * (values[k] == pivot)
            n_above += values[k] > pivot
        if below > 0 and wanted <= below:
            side = -1.0
        elif n_above > 0 and wanted > below + tied:
            side, wanted = 1.0, wanted - (below + tied)
        else:
            return pivot, min((wanted - below) / tied, 1.0)
        kept = 0
        for k in range(count):
            keep = side * (values[k] - pivot) > 0
            values[kept], weights[kept] = values[k], weights[k]
            kept += keep
        count = kept
