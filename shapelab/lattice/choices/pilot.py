"""A first fit with a smooth loss, which learns how much to penalise each term.

Read the penalties as the precisions of normal priors. Their marginal likelihood is then raised by
the updates of Wood and Fasiolo (2017), after Fellner and Schall. So a feature that says nothing is
shrunk to nothing, while one with sharp steps keeps them.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg.lapack import dpotri

from shapelab.core.compiled import Floats
from shapelab.lattice.axes import Axis
from shapelab.lattice.design import encoding
from shapelab.lattice.design.layout import Lattice
from shapelab.lattice.goals import NumberGoal
from shapelab.lattice.shapes import AUTO
from shapelab.lattice.solvers.limited_qp import factorise
from shapelab.lattice.solvers.problem import Problem, Solution, Strengths
from shapelab.lattice.training import Training

_ROUNDS = 6
# Precisions of the priors on a standardised or logit scale: alpha's first, then smoothing's.
_FIRST_GUESS = np.array([[1.0], [1e-2]])
_LEAST, _GREATEST = np.array([[1e-3], [1e-9]]), np.array([[1e6], [1e3]])
# Each term is drawn towards the typical term as if by this many degrees of freedom.
_POOLING = 0.5
_LEAST_DISPERSION = 1e-6
_PEGASOS_ALPHA = 0.01


class Local(NamedTuple):
    """Each row's derivatives at the pilot's solution, and the objective's inverse Hessian there.

    `dispersion` stands for the noise's variance: the mean loss over it is a likelihood.
    """

    duals: Floats
    curvatures: Floats
    inverse: Floats
    dispersion: float


@dataclass(frozen=True)
class Pilot:
    """`problem` has the pilot loss. `training` has the spread that the residuals showed."""

    training: Training
    problem: Problem
    solution: Solution

    @classmethod
    def fit(
        cls,
        training: Training,
        axes: list[Axis],
        lattices: list[Lattice],
        additive: "Pilot | None" = None,
    ) -> Self:
        """Begin from `additive`, a pilot of the same axes without the lattices, if there is one."""
        training = additive.training if additive else training
        settings, problem = training.settings, training.pose(axes, lattices, _PEGASOS_ALPHA)
        learns = settings.alpha == AUTO and not training.pegasos
        strengths, start = problem.strengths, None
        if not training.pegasos or settings.alpha != AUTO:
            guess = np.tile(_FIRST_GUESS / training.n_observations, len(problem.layout.blocks))
            strengths = Strengths.given(settings, problem.layout, Strengths(*guess))
        if additive:
            for ours, theirs in zip(strengths, additive.problem.strengths, strict=True):
                ours[: len(axes)] = theirs
            end, point = additive.problem.layout.starts[-1], additive.solution.point
            start = np.insert(point, end, np.zeros(problem.layout.size - len(point)))

        problem = replace(problem, loss=training.goal.pilot, strengths=strengths)
        pilot = cls(training, problem, training.explore(problem, start))
        for _ in range(_ROUNDS if learns else 2 * training.goal.needs_spread):
            pilot = pilot._improved(learns)
        return pilot

    @cached_property
    def local(self) -> Local:
        problem, rows, n = self.problem, self.problem.rows, self.training.n_observations
        rows.move_to(problem.layout.basis @ self.solution.point)
        rows.tally(problem.loss)
        duals, curvatures = rows.duals.copy(), rows.curvatures(problem.loss)
        hessian = problem.hessian(problem.loss) + problem.penalty
        idle = np.flatnonzero(hessian.diagonal() <= 0)
        hessian[idle, idle] = 1.0
        half = np.triu(dpotri(factorise(hessian), lower=True, overwrite_c=True)[0].T)
        half.flat[:: len(half) + 1] /= 2
        inverse, dispersion = encoding.add_transpose(half), 1.0
        if isinstance(self.training.goal, NumberGoal):
            fitted = len(inverse) - float(np.einsum("ij,ij", inverse, problem.penalty))
            variance = problem.mean(duals**2) / max(problem.mean(curvatures), 0.1)
            dispersion = max(variance * n / max(n - fitted, 1), _LEAST_DISPERSION)
        return Local(duals, curvatures, inverse, dispersion)

    def _improved(self, learns: bool) -> Self:
        training, problem, goal = self.training, self.problem, self.training.goal
        strengths = self._likelier_strengths() if learns else problem.strengths
        if isinstance(goal, NumberGoal) and goal.settings.loss != "squared":
            residuals = problem.sample.targets - problem.scores(self.solution.point)
            training = replace(training, goal=goal.with_residuals(residuals, training.weights))
        problem = replace(problem, loss=training.goal.pilot, strengths=strengths)
        return type(self)(training, problem, training.explore(problem, self.solution))

    def _likelier_strengths(self) -> Strengths:
        problem, layout = self.problem, self.problem.layout
        inverse, unit = self.local.inverse, self.local.dispersion / self.training.n_observations
        current = np.array(problem.strengths)
        # For each penalty: the degrees of freedom that the data wins from it, and its form's value.
        won, sizes = np.zeros_like(current), np.zeros_like(current)
        for at, (block, span) in enumerate(zip(layout.blocks, layout.spans, strict=True)):
            point = self.solution.point[span]
            learnt = np.linalg.inv(problem.penalty[span, span]) - inverse[span, span]
            for kind, form in enumerate((block.ridge, block.roughness)):
                won[kind, at] = current[kind, at] * np.einsum("ij,ij", learnt, form)
                sizes[kind, at] = point @ form @ point

        won, sizes = np.maximum(won, 0), np.maximum(sizes, 0)  # Both may round below it.
        own = np.clip(won / np.maximum(sizes, 1e-300), _LEAST, _GREATEST)
        say = np.minimum(won, 1) + 1e-12
        typical = np.exp(np.average(np.log(own), axis=1, weights=say, keepdims=True))
        pooled = (won + _POOLING) / (sizes + _POOLING / typical)
        found = Strengths(*unit * np.clip(pooled, _LEAST, _GREATEST))
        return Strengths.given(self.training.settings, layout, found)
