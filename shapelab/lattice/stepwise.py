"""The Lattice-SVM paper's own projections, Algorithms 2 and 3, with their indices mended.

They move toward the shape but not to the nearest point that has it, so Pegasos with them stops
short of the optimum. They exist for comparison with the paper.
"""

from typing import NamedTuple

import numpy as np

from shapelab.core.compiled import Floats, Ints, kernel
from shapelab.lattice.encoding import Axis

_MAX_ROUNDS = 50


class StepRules(NamedTuple):
    """Each term's signs, and every term's knots, numbered as the coefficients are."""

    directions: Ints
    curvatures: Ints
    knots: Floats


def step_rules(axes: list[Axis]) -> StepRules:
    return StepRules(
        np.array([axis.shape.direction for axis in axes], dtype=np.int64),
        np.array([axis.shape.curvature for axis in axes], dtype=np.int64),
        np.concatenate([np.empty(0), *(axis.knots for axis in axes)]),
    )


@kernel
def project_stepwise(rules: StepRules, starts: Ints, values: Floats) -> None:
    """Overwrite `values`: clip each term's steps, even out its slopes, and keep its first value."""
    steps = np.empty(len(values))
    for term in range(len(starts) - 1):
        first, last = starts[term], starts[term + 1] - 1
        for k in range(first, last):
            step = values[k + 1] - values[k]
            steps[k] = step if rules.directions[term] * step >= 0 else 0.0
        for _ in range(_MAX_ROUNDS):
            changed = False
            for parity in range(2):
                for k in range(first + parity, last - 1, 2):
                    share = (rules.knots[k + 1] - rules.knots[k]) / (
                        rules.knots[k + 2] - rules.knots[k]
                    )
                    both = steps[k] + steps[k + 1]
                    if rules.curvatures[term] * (steps[k] - share * both) > 0:
                        steps[k], steps[k + 1] = share * both, (1 - share) * both
                        changed = True
            if not changed:
                break
        for k in range(first, last):
            values[k + 1] = values[k] + steps[k]
