"""The kernels that sum a loss over a chunk of rows.

Each loss has its own loop, since the rounded losses then run on several rows at once.
"""

from typing import NamedTuple

import numpy as np

from shapelab.core.compiled import Floats, kernel, summing_kernel
from shapelab.lattice.design.encoding import Cells, add_rows
from shapelab.lattice.solvers.losses import (
    Loss,
    logistic_curvature,
    logistic_dual,
    logistic_terms,
    rounded_curvature,
    rounded_dual,
    rounded_terms,
)


class Chunk(NamedTuple):
    """Views of some rows that share an intercept. `changes` are their scores' along a step."""

    start: int
    group: int
    targets: Floats
    weights: Floats
    scores: Floats
    changes: Floats
    duals: Floats
    anchors: Floats


@kernel
def advance(chunk: Chunk, loss: Loss, length: float, duals: Floats) -> None:
    """Take this much of the step in the chunk's scores, and overwrite `duals` with the new ones."""
    targets, scores, changes, anchors = chunk.targets, chunk.scores, chunk.changes, chunk.anchors
    if length != 0:
        for row in range(len(scores)):
            scores[row] += length * changes[row]
    if loss.logistic:
        for row in range(len(scores)):
            duals[row] = logistic_dual(targets[row], scores[row])
    else:
        for row in range(len(scores)):
            duals[row] = rounded_dual(loss, targets[row], scores[row], anchors[row])


@summing_kernel
def sum_terms(chunk: Chunk, loss: Loss, weights: Floats, duals: Floats) -> tuple[float, ...]:
    """The loss and what rounding costs, then the worth, rate and bend of each side in turn."""
    targets, scores = chunk.targets, chunk.scores
    total = smoothing = worth = rate = bend = high_worth = high_rate = high_bend = 0.0
    if loss.logistic:
        for row in range(len(scores)):
            if weights[row] != 0:
                value, a, b, c = logistic_terms(targets[row], scores[row], duals[row])
                high = weights[row] * (duals[row] > 0)
                low = weights[row] - high
                total += weights[row] * value
                worth, rate, bend = worth + low * a, rate + low * b, bend + low * c
                high_worth += high * a
                high_rate += high * b
                high_bend += high * c
    else:
        for row in range(len(scores)):
            value, a, b, c = rounded_terms(loss, targets[row], scores[row], duals[row])
            high = weights[row] * (duals[row] > 0)
            low = weights[row] - high
            total += weights[row] * value
            smoothing += weights[row] * (value - a + duals[row] * scores[row])
            worth, rate, bend = worth + low * a, rate + low * b, bend + low * c
            high_worth += high * a
            high_rate += high * b
            high_bend += high * c
    return total, smoothing, worth, rate, bend, high_worth, high_rate, high_bend


@kernel
def add_pulls(cells: Cells, chunk: Chunk, duals: Floats, updates: bool, pulls: Floats) -> None:
    """Add the rows times the new `duals`, or times their changes, to each side's `pulls`.

    The new duals then overwrite the chunk's.
    """
    weights, known = chunk.weights, chunk.duals
    rows, amounts = np.empty(len(duals) + 1, np.int64), np.empty(len(duals) + 1)
    for side in range(2):
        sign, count = 2.0 * side - 1, 0
        # Listing the rows first spares a branch that is often mispredicted.
        for row in range(len(duals)):
            new, old = sign * duals[row], sign * known[row] * updates
            amount = sign * weights[row] * (new + abs(new) - (old + abs(old))) / 2
            rows[count], amounts[count] = chunk.start + row, amount
            count += amount != 0
        add_rows(cells, rows[:count], amounts[:count], pulls[side])
    for row in range(len(duals)):
        known[row] = duals[row]


@summing_kernel
def sum_along(chunk: Chunk, loss: Loss, length: float) -> tuple[float, float]:
    """The smooth loss's slope and curvature, after this much of the step."""
    targets, scores, changes, anchors = chunk.targets, chunk.scores, chunk.changes, chunk.anchors
    weights, slope, curvature = chunk.weights, 0.0, 0.0
    if loss.logistic:
        for row in range(len(scores)):
            dual = logistic_dual(targets[row], scores[row] + length * changes[row])
            slope -= weights[row] * changes[row] * dual
            curvature += weights[row] * changes[row] ** 2 * logistic_curvature(dual)
    else:
        for row in range(len(scores)):
            target, change = targets[row], changes[row]
            dual = rounded_dual(loss, target, scores[row] + length * change, anchors[row])
            slope -= weights[row] * change * dual
            curvature += weights[row] * change * change * rounded_curvature(loss, target, dual)
    return slope, curvature


@kernel
def write_curvatures(chunk: Chunk, loss: Loss, weighted: bool) -> None:
    """Overwrite the chunk's changes with the smooth loss's second derivatives."""
    targets, weights, duals, curvatures = chunk.targets, chunk.weights, chunk.duals, chunk.changes
    for row in range(len(duals)):
        rounded = rounded_curvature(loss, targets[row], duals[row])
        curvature = logistic_curvature(duals[row]) if loss.logistic else rounded
        curvatures[row] = curvature * weights[row] if weighted else curvature
