"""What the fitted tasks say about the features, and about each other."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shapelab.core.columns import Feature
from shapelab.selection.fitted import Fit, TaskFit


class Summary(NamedTuple):
    """The fitted attributes of `BoUTS`, by task label and feature name."""

    classes: dict[Any, np.ndarray]
    universal: list[Feature]
    specific: dict[Any, list[Feature]]
    partly_shared: dict[Feature, list[Any]]
    substitutes: dict[Feature, dict[Feature, float]]
    unusable: dict[Any, dict[Feature, str]]
    feature_table: pd.DataFrame
    task_table: pd.DataFrame
    limiting_task: Any


def summarise(fit: Fit, labels: list[Any], features: list[Feature]) -> Summary:
    tasks, limits = dict(zip(labels, fit.tasks, strict=True)), _limit_table(fit, labels)
    return Summary(
        {label: task.classes for label, task in tasks.items() if task.classes is not None},
        [features[at] for at in fit.universal],
        {
            label: [features[at] for at in task.entered if at not in fit.universal]
            for label, task in tasks.items()
        },
        {features[at]: users for at, users in _partly_shared(fit, labels).items()},
        {
            features[at]: {features[other]: value for other, value in others.items()}
            for at, others in fit.substitutes.items()
        },
        {label: _unusable_features(task, features) for label, task in tasks.items()},
        _feature_table(fit, labels, features),
        limits,
        next((labels[at] for at in np.flatnonzero(limits["limiting"])), None),
    )


def _feature_table(fit: Fit, labels: list[Any], features: list[Feature]) -> pd.DataFrame:
    """A row per task and selected feature, with its role, order of entry and share of the gain."""
    rows = []
    for label, task in zip(labels, fit.tasks, strict=True):
        gains = task.ensemble.gains(len(features))
        total = gains[task.entered].sum() or 1.0
        for order, at in enumerate(task.entered, start=1):
            role = "universal" if at in fit.universal else "specific"
            rows.append((label, features[at], role, order, gains[at] / total))
    return pd.DataFrame(rows, columns=["task", "feature", "role", "order", "gain_share"])


def _unusable_features(task: TaskFit, features: list[Feature]) -> dict[Feature, str]:
    reasons = dict.fromkeys(task.constant, "constant") | dict.fromkeys(task.undefined, "undefined")
    return {features[at]: reasons[at] for at in sorted(reasons)}


def _partly_shared(fit: Fit, labels: list[Any]) -> dict[int, list[Any]]:
    """The features that several tasks select but not all, the most widely shared first."""
    shared = [(at, own) for at, own in _users(fit).items() if 1 < len(own) < len(labels)]
    shared.sort(key=lambda item: -len(item[1]))
    return {at: [labels[task] for task in own] for at, own in shared}


def _limit_table(fit: Fit, labels: list[Any]) -> pd.DataFrame:
    """A row per task, with `limiting` set for the one that holds the universal set back most.

    That is the task that alone `blocks` the most features, which all the others select. A tie goes
    to the task that had the smallest gain at more of the universal splits, its `weakest_share`.
    """
    users = [own for own in _users(fit).values() if len(own) == len(labels) - 1]
    n_splits = sum(task.n_weakest for task in fit.tasks)
    table = pd.DataFrame(
        {
            "task": labels,
            "blocks": [sum(task not in own for own in users) for task in range(len(labels))],
            "weakest_share": [task.n_weakest / max(n_splits, 1) for task in fit.tasks],
        }
    )
    marks = list(zip(table["blocks"], table["weakest_share"], strict=True))
    named = len(labels) > 1 and max(marks) > (0, 0)
    return table.assign(limiting=table.index == (marks.index(max(marks)) if named else -1))


def _users(fit: Fit) -> dict[int, list[int]]:
    users: dict[int, list[int]] = {}
    for position, task in enumerate(fit.tasks):
        for at in task.entered:
            users.setdefault(at, []).append(position)
    return users
