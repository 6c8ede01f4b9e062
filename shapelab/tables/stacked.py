"""Every task's rows, stacked: what files and simulations both become."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from shapelab.core.compiled import Floats, Ints, Mask
from shapelab.tables.classes import Classes


@dataclass(frozen=True)
class Dataset:
    """Rows of features, each with a target, a task and a group that no split may divide.

    With `classes`, the target is 1 for the positive class and 0 for the other. A feature that a
    task's file lacks is NaN in that task. `hashes` has each file's SHA-256, and `notes` says what
    was left out.

    A simulation also knows the truth: `true_terms` has each feature's term if it is additive, and
    `true_universal` the features that matter in every task if it has several.
    """

    X: pd.DataFrame
    y: np.ndarray
    tasks: np.ndarray
    groups: Ints
    classes: Classes | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    true_terms: dict[str, Callable[[Floats], Floats]] = field(default_factory=dict)
    true_universal: list[str] | None = None

    @property
    def task_names(self) -> list[str]:
        return pd.unique(self.tasks).tolist()

    def take(self, rows: Ints | Mask) -> Self:
        return replace(
            self,
            X=self.X.iloc[rows],
            y=self.y[rows],
            tasks=self.tasks[rows],
            groups=self.groups[rows],
        )

    def task(self, name: str) -> Self:
        return self.take(self.tasks == name)
