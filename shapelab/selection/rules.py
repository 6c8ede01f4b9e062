"""From the parameters that name tasks and features to positions, with their conflicts refused."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats, Mask
from shapelab.core.errors import InputError, listing, suggestion
from shapelab.selection.settings import BoUTSSettings


@dataclass(frozen=True)
class Rules:
    """Lists have an entry per task. A penalty of None is "auto".

    `forced` are the features forced on every task, and `forced_own` each task's others. `allowed`
    has shape (n_tasks, n_features).
    """

    universal_penalties: list[float | None]
    specific_penalties: list[float | None]
    costs: Floats
    forced: list[int]
    forced_own: list[list[int]]
    allowed: Mask
    max_universal: int | None
    max_specific: int | None


def read_rules(settings: BoUTSSettings, tasks: list[Any], features: list[Feature]) -> Rules:
    def penalties(key: str, defaults: Sequence[float | None]) -> list[float | None]:
        given = _by_task(key, getattr(settings, key), tasks)
        pairs = zip(given, defaults, strict=True)
        return [usual if own is None else None if own == "auto" else own for own, usual in pairs]

    def positions(key: str) -> list[list[int]]:
        given = _by_task(key, getattr(settings, key), tasks)
        return [feature_positions(key, names or [], features) for names in given]

    costs = np.ones(len(features))
    for name, cost in (settings.feature_costs or {}).items():
        costs[feature_positions("feature_costs", [name], features)] = cost
    forced, allowed = positions("forced_features"), np.ones((len(tasks), len(features)), bool)
    for task, barred in enumerate(positions("barred_features")):
        allowed[task, barred] = False
        if both := [features[at] for at in barred if at in forced[task]]:
            raise InputError(
                f"forced_features and barred_features both name {listing(both)} for task "
                f"{tasks[task]!r}; remove one"
            )
    everywhere = [at for at in forced[0] if all(at in own for own in forced)]
    forced_own = [[at for at in own if at not in everywhere] for own in forced]
    _check_budget("max_universal_features", settings.max_universal_features, len(everywhere))
    _check_budget(
        "max_specific_features", settings.max_specific_features, max(map(len, forced_own))
    )
    universal = penalties("penalty", [None] * len(tasks))
    return Rules(
        universal,
        penalties("specific_penalty", universal),
        costs,
        everywhere,
        forced_own,
        allowed,
        settings.max_universal_features,
        settings.max_specific_features,
    )


def feature_positions(key: str, names: Sequence[Any], features: list[Feature]) -> list[int]:
    """Columns by name or position. A saved model's mappings have their positions as text."""
    by_position = {str(at): at for at in range(len(features))} if names else {}
    known = by_position | {str(name): at for at, name in enumerate(features) if names}
    for name in names:
        if str(name) not in known:
            raise InputError(f"{key}: there is no feature {name!r}; {suggestion(name, features)}")
    return list(dict.fromkeys(known[str(name)] for name in names))


def task_position(task: Any, tasks: list[Any], where: str = "the model has") -> int:
    """Labels also match as text, which is what configs and saved mappings turn them into."""
    if task in tasks:
        return tasks.index(task)
    if str(task) not in (texts := [str(label) for label in tasks]):
        raise InputError(f"{where} no task {task!r}; {suggestion(task, tasks)}")
    return texts.index(str(task))


def _by_task(key: str, given: Any, tasks: list[Any]) -> list[Any]:
    """Each task's value, or None where a mapping leaves the task out."""
    if not isinstance(given, Mapping):
        return [given] * len(tasks)
    named = {task_position(task, tasks, f"{key}: there is"): own for task, own in given.items()}
    return [named.get(at) for at in range(len(tasks))]


def _check_budget(key: str, budget: int | None, n_forced: int) -> None:
    if budget is not None and n_forced > budget:
        raise InputError(
            f"{key} is {budget}, but forced_features alone need {n_forced}; raise it or force fewer"
        )
