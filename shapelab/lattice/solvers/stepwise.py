"""The Lattice-SVM paper's own projections, Algorithms 2 and 3, with their indices mended.

They move toward the shape but not to the nearest point that has it, so Pegasos with them stops
short of the optimum. They exist for comparison with the paper.
"""

from typing import NamedTuple

import numpy as np

from shapelab.core.compiled import Floats, Ints, kernel
from shapelab.lattice.design.layout import Layout

_MAX_ROUNDS = 50


class StepRules(NamedTuple):
    """`pieces` has a row per piece of a shape: its first and last knot, direction and curvature.

    Knots are numbered as the coefficients are.
    """

    pieces: Ints
    knots: Floats


def step_rules(layout: Layout) -> StepRules:
    pieces, knots = [], np.zeros(layout.n_coefficients)
    for block, first in zip(layout.blocks, layout.node_starts, strict=False):
        (axis,) = block.axes
        knots[first : first + len(axis.knots)] = axis.knots
        for piece, span in axis.spans():
            ends = first + span.start, first + span.stop - 1
            pieces.append((*ends, piece.direction, piece.curvature))
    return StepRules(np.array(pieces, dtype=np.int64).reshape(-1, 4), knots)


@kernel
def project_stepwise(rules: StepRules, values: Floats) -> None:
    """Overwrite `values`: clip each term's steps, even out its slopes, and keep its first value."""
    steps = np.empty(len(values))
    for piece in rules.pieces:
        first, last, direction, curvature = piece[0], piece[1], piece[2], piece[3]
        for k in range(first, last):
            step = values[k + 1] - values[k]
            steps[k] = step if direction * step >= 0 else 0.0
        for _ in range(_MAX_ROUNDS):
            changed = False
            for parity in range(2):
                for k in range(first + parity, last - 1, 2):
                    share = (rules.knots[k + 1] - rules.knots[k]) / (
                        rules.knots[k + 2] - rules.knots[k]
                    )
                    both = steps[k] + steps[k + 1]
                    if curvature * (steps[k] - share * both) > 0:
                        steps[k], steps[k + 1] = share * both, (1 - share) * both
                        changed = True
            if not changed:
                break
        for k in range(first, last):
            values[k + 1] = values[k] + steps[k]
