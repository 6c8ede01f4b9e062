"""One stage of boosting: rounds of penalised trees that some tasks share."""

from dataclasses import dataclass, replace

import numpy as np
from joblib import effective_n_jobs

from shapelab.core.compiled import Floats, Ints, Mask
from shapelab.selection.grower import Grower
from shapelab.selection.pairs import LookAhead
from shapelab.selection.predictor import LEAF
from shapelab.selection.preparation import PreparedTasks
from shapelab.selection.pricing import Chance, Residuals, round_residuals
from shapelab.selection.responses import Response
from shapelab.selection.settings import BoUTSSettings
from shapelab.selection.splitting import LEAST_GAIN, Opening, Tree
from shapelab.selection.substitutes import LEAST_CORRELATION, correlations

# Under "auto", the chance that a task's search admits any unrelated feature, summed over the tasks.
_RISK = 0.04
# In the first stage only one task guards against the whole search, as that is enough to keep out a
# feature that matters nowhere. The others need only confirm the feature, at a risk of one over
# their rows, up to this. Every node tests it again, and a larger task can afford the stricter test.
_CONFIRMING_RISK = 0.02
_RESEMBLANCE = 0.4


@dataclass(frozen=True)
class Plan:
    """`tasks` are listed smallest first, and `penalties` follow them. A penalty of None is "auto".

    The `free` features are in from the start, and at most `budget` of the `allowed` ones join them.
    """

    tasks: list[int]
    penalties: list[float | None]
    costs: Floats
    free: list[int]
    allowed: Mask
    budget: int | None
    n_rounds: int
    look_ahead: bool = False


@dataclass(frozen=True)
class Stage:
    """`used` is in order of entry. `responses`, and each round's `values`, follow the `tasks`."""

    tasks: list[int]
    used: list[int]
    trees: list[Tree]
    values: list[list[Floats]]
    responses: list[Response]

    def gains(self, n_features: int) -> Floats:
        """Each feature's gain in each task, of shape (n_features, n_tasks)."""
        gains = np.zeros((n_features, len(self.tasks)))
        for tree in self.trees:
            splits = tree.feature != LEAF
            np.add.at(gains, tree.feature[splits], tree.gain[splits])
        return gains


def run_stage(
    prepared: PreparedTasks, responses: list[Response], plan: Plan, settings: BoUTSSettings
) -> Stage:
    """Boost the `responses` of the plan's tasks."""
    if plan.budget == 0:
        plan = replace(plan, allowed=np.zeros_like(plan.allowed))
    stage = _Rounds(prepared, plan, settings).run(responses)
    if None in plan.penalties and (doubtful := _overshadowed(prepared, plan, stage)):
        # A feature may have entered only as a stand-in for a later one. It must pay once more, with
        # that one free.
        allowed, again = _mask(plan, stage.used), _mask(plan, doubtful)
        plan_again = replace(plan, allowed=allowed, costs=plan.costs * again)
        stage = _Rounds(prepared, plan_again, settings, n_searched=plan.allowed.sum()).run(
            responses
        )
    entered = stage.used[len(plan.free) :]
    if plan.budget is None or len(entered) <= plan.budget:
        return stage
    # The first features to enter are not the best, as some enter low in an early tree.
    allowed = _mask(plan, _by_worth(plan, stage)[: plan.budget])
    plan = replace(plan, allowed=allowed, costs=np.zeros_like(plan.costs))
    return _Rounds(prepared, plan, settings).run(responses)


def _by_worth(plan: Plan, stage: Stage) -> list[int]:
    """The features that entered, by their mean share of the tasks' gains for their cost."""
    entered = stage.used[len(plan.free) :]
    shares = stage.gains(len(plan.costs)) / [response.total for response in stage.responses]
    worth = shares[entered].mean(axis=1) / np.maximum(plan.costs[entered], LEAST_GAIN)
    return [entered[at] for at in np.argsort(-worth, kind="stable")]


def _overshadowed(prepared: PreparedTasks, plan: Plan, stage: Stage) -> list[int]:
    """The features that resemble a later one which gained more, or have a later near-substitute."""
    if len(ordered := _by_worth(plan, stage)) < 2:
        return []
    entry = np.array([stage.used.index(at) for at in ordered])
    likeness = correlations(prepared, plan.tasks[-1], ordered, ordered)
    rivals = np.tril(likeness > _RESEMBLANCE) | (likeness >= LEAST_CORRELATION)
    return np.compress((rivals & (entry[:, None] < entry)).any(axis=1), ordered).tolist()


def _mask(plan: Plan, features: list[int]) -> Mask:
    return np.isin(np.arange(len(plan.costs)), features)


class _Rounds:
    def __init__(
        self, prepared: PreparedTasks, plan: Plan, settings: BoUTSSettings, n_searched: int = 1
    ) -> None:
        self.plan, self.settings, self.binned = plan, settings, prepared.binned
        responses = [prepared.responses[task] for task in plan.tasks]
        min_leaf = [response.leaf_weight(settings.min_samples_leaf) for response in responses]
        ranking, threads = prepared.ranking, effective_n_jobs(settings.n_jobs)
        self.grower = grower = Grower(
            prepared.binned,
            np.array(plan.tasks),
            np.array(min_leaf),
            ranking[plan.allowed[ranking]],
            plan.free,
            settings.max_depth,
            threads,
        )
        self.candidates: Ints = grower.unused[plan.costs[grower.unused] > 0]
        self.chances = [
            Chance(prepared, task, least, settings.random_state or 0)
            for task, least in zip(plan.tasks, min_leaf, strict=True)
        ]
        self.n_outputs = [len(response.means) for response in responses]
        searches = len(prepared.tasks) * (1 + plan.look_ahead)
        self.risks = np.zeros(len(plan.tasks))
        if automatic := [at for at, penalty in enumerate(plan.penalties) if penalty is None]:
            sizes = np.array([len(prepared.observations[task].rows) for task in plan.tasks])
            self.risks = np.minimum(1 / sizes, _CONFIRMING_RISK)
            guard, share = automatic[-1], _RISK / (searches * max(len(self.candidates), n_searched))
            self.risks[guard] = min(self.risks[guard], share)
            self.risks /= self.n_outputs
        for at, (task, penalty) in enumerate(zip(plan.tasks, plan.penalties, strict=True)):
            grower.work.pairs[prepared.binned.rows(task), 1] = responses[at].weights
            grower.search.prices[at] = (penalty or 0.0) * plan.costs

        self.look_ahead = None
        if plan.look_ahead:
            members = ranking[np.isin(ranking, [*grower.used, *grower.unused])]
            risk = _RISK / (searches * self.n_outputs[0])
            self.look_ahead = LookAhead(
                self.chances[0], members, plan.costs, plan.penalties[0], risk
            )

    def run(self, responses: list[Response]) -> Stage:
        grower, trees, values, idle = self.grower, [], [], 0
        for number in range(self.plan.n_rounds):
            residuals = [self._offer(at, each, number) for at, each in enumerate(responses)]
            tree = self._grow(residuals[0], number)
            if len(tree.feature) == 1:
                # No split pays. Once that holds for every class, later rounds would find the same.
                if (idle := idle + 1) == max(self.n_outputs):
                    break
                continue
            grower.admit(tree.feature[tree.feature != LEAF].tolist())
            steps = [
                response.after(
                    grower.work.leaf_of_row[self.binned.rows(task)],
                    len(tree.feature),
                    self.settings.learning_rate,
                )
                for task, response in zip(self.plan.tasks, responses, strict=True)
            ]
            responses, idle = [response for response, _ in steps], 0
            trees.append(tree)
            values.append([own for _, own in steps])
        return Stage(self.plan.tasks, grower.used, trees, values, responses)

    def _offer(self, at: int, response: Response, number: int) -> Residuals:
        """Hand the grower a task's residuals for this round, and its prices if they move."""
        work, search, automatic = (
            self.grower.work,
            self.grower.search,
            self.plan.penalties[at] is None,
        )
        residuals = round_residuals(response, number, clip=automatic)
        rows = self.binned.rows(self.plan.tasks[at])
        work.pairs[rows, 0], work.squares[rows] = residuals.products, residuals.squares
        if automatic and len(self.candidates) and len(self.grower.unused):
            output = number % self.n_outputs[at]
            levels = self.chances[at].levels(residuals, output, self.candidates, self.risks[at])
            search.prices[at], search.variances[at] = levels * self.plan.costs, residuals.variance
        return residuals

    def _grow(self, residuals: Residuals, number: int) -> Tree:
        grower, look = self.grower, self.look_ahead
        if look is None:
            return grower.grow(Opening())
        output = number % self.n_outputs[0]
        if not look.is_due(number, output):
            tree = self._open(look.opening(residuals))
            if len(tree.feature) > 1:
                return tree
        grower.admit(look.scan(residuals, number, output, grower.used))
        return self._open(look.opening(residuals))

    def _open(self, opening: Opening) -> Tree:
        tree = self.grower.grow(opening)
        if opening.feature != LEAF and tree.score[0] == opening.score:
            tree.gain[0] = opening.score  # The second member is credited by its own splits.
        return tree
