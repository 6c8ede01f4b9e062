"""What the fitted tasks say about the features."""

from typing import Any

import pandas as pd

from shapelab.core.columns import Feature
from shapelab.selection.boosting import TaskFit


def universal_positions(fits: list[TaskFit]) -> list[int]:
    """The features that every task uses: the first stage's in order of entry, then any others."""
    shared = set.intersection(*(set(fit.entered) for fit in fits))
    return sorted(shared, key=lambda at: [fit.entered.index(at) for fit in fits])


def feature_table(fits: dict[Any, TaskFit], features: list[Feature]) -> pd.DataFrame:
    """A row per task and selected feature, with its role, order of entry and share of the gain."""
    universal = set(universal_positions(list(fits.values())))
    rows = []
    for task, fit in fits.items():
        gains = fit.ensemble.gains(len(features))
        for order, at in enumerate(fit.entered, start=1):
            role = "universal" if at in universal else "specific"
            rows.append((task, features[at], role, order, gains[at] / gains[fit.entered].sum()))
    return pd.DataFrame(rows, columns=["task", "feature", "role", "order", "gain_share"])


def unusable_features(fit: TaskFit, features: list[Feature]) -> dict[Feature, str]:
    reasons = dict.fromkeys(fit.constant, "constant") | dict.fromkeys(fit.undefined, "undefined")
    return {features[at]: reasons[at] for at in sorted(reasons)}
