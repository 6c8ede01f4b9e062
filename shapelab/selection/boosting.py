"""The two stages of BoUTS: multitask trees, then each task's own trees on what is left."""

from dataclasses import dataclass

import numpy as np
from joblib import effective_n_jobs

from shapelab.core.selection import Selection
from shapelab.core.threads import in_threads
from shapelab.selection.grower import CELLS_WORTH_THREADS
from shapelab.selection.preparation import PreparedTasks
from shapelab.selection.rules import Rules
from shapelab.selection.settings import BoUTSSettings
from shapelab.selection.stages import Plan, Stage, run_stage


@dataclass(frozen=True)
class Boosted:
    """The first stage, each task's second stage, and the universal features in order of entry."""

    shared: Stage
    own: list[Stage]
    universal: list[int]

    def selection(self) -> Selection:
        specific = [[at for at in stage.used if at not in self.universal] for stage in self.own]
        return Selection(self.universal, specific)


def boost(prepared: PreparedTasks, rules: Rules, settings: BoUTSSettings) -> Boosted:
    stages = _Stages(prepared, rules, settings)
    # A large task shares its columns among the threads, and small tasks take a thread each.
    is_small = np.diff(prepared.binned.starts) * len(prepared.features) < CELLS_WORTH_THREADS
    small = np.flatnonzero(is_small).tolist()
    finished = in_threads(stages.finish, small, effective_n_jobs(settings.n_jobs))
    by_task = dict(zip(small, finished, strict=True))
    own = [by_task.get(task) or stages.finish(task) for task in range(len(is_small))]
    return Boosted(stages.shared, own, stages.universal([stage.used for stage in own]))


def universal_set(prepared: PreparedTasks, rules: Rules, settings: BoUTSSettings) -> list[int]:
    """The universal features that `boost` would find, usually in a fraction of its time.

    The second stage adds only features that every task picks. So it runs from the smallest task
    up, and ends when those tasks have no new feature in common.
    """
    stages = _Stages(prepared, rules, settings)
    if len(stages.shared.used) == rules.max_universal:
        return stages.shared.used
    used = {}
    for task in prepared.by_size():
        used[task] = stages.finish(task).used
        if len(set.intersection(*map(set, used.values()))) == len(stages.shared.used):
            return stages.shared.used
    return stages.universal([used[task] for task in sorted(used)])


class _Stages:
    """Runs the first stage at once, and a task's second stage on request."""

    def __init__(self, prepared: PreparedTasks, rules: Rules, settings: BoUTSSettings) -> None:
        self.prepared, self.rules, self.settings = prepared, rules, settings
        tasks = prepared.by_size()
        plan = Plan(
            tasks,
            [rules.universal_penalties[task] for task in tasks],
            rules.costs,
            rules.forced,
            np.logical_and.reduce(rules.allowed),
            None if rules.max_universal is None else rules.max_universal - len(rules.forced),
            settings.n_universal_rounds,
        )
        self.shared = run_stage(prepared, [prepared.responses[t] for t in tasks], plan, settings)

    def finish(self, task: int) -> Stage:
        rules, shared = self.rules, self.shared
        forced = [at for at in rules.forced_own[task] if at not in shared.used]
        plan = Plan(
            [task],
            [rules.specific_penalties[task]],
            rules.costs,
            shared.used + forced,
            rules.allowed[task],
            self._specific_budget(len(forced)),
            self.settings.n_specific_rounds,
            self.settings.look_ahead,
        )
        response = shared.responses[shared.tasks.index(task)]
        return run_stage(self.prepared, [response], plan, self.settings)

    def _specific_budget(self, n_forced: int) -> int | None:
        rules = self.rules
        if len(self.prepared.tasks) == 1 and rules.max_universal is not None:
            # A lone task's features are all universal, so that budget holds for both stages.
            return rules.max_universal - len(self.shared.used)
        return None if rules.max_specific is None else rules.max_specific - n_forced

    def universal(self, used: list[list[int]]) -> list[int]:
        """The features that every task uses, as far as the budget goes, the first stage's first."""
        common = set.intersection(*map(set, used))
        by_label = [used[task] for task in np.argsort(list(map(str, self.prepared.tasks)))]
        ordered = sorted(common, key=lambda at: [own.index(at) for own in by_label])
        return ordered[: self.rules.max_universal]
