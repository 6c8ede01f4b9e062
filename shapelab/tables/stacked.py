"""Every task's rows, stacked: what files and simulations both become."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from shapelab.core.compiled import Floats, Ints, Mask
from shapelab.tables.classes import Classes
from shapelab.tables.preparation import Preparation


@dataclass(frozen=True)
class Dataset:
    """Rows of features, each with a target, a task and a group that no split may divide.

    `X` has floats and pandas categories, with NaN for a blank, also where a task's file lacks the
    column. For a task in `task_classes`, the target is the class's code. `weights` are above 0,
    `times` order the rows, and `sides` is the user's own split into "train", "validation" and
    "test". `hashes` has each file's SHA-256, and `notes` says what was left out.
    `preparation` is what scoring a new file must repeat.

    A simulation also knows the truth: `true_terms` has each feature's term if it is additive, and
    `true_universal` the features that matter in every task if it has several.
    """

    X: pd.DataFrame
    y: np.ndarray
    tasks: np.ndarray
    groups: Ints
    task_classes: dict[str, Classes] = field(default_factory=dict)
    weights: Floats | None = None
    times: Floats | None = None
    sides: np.ndarray | None = None
    preparation: Preparation = field(default_factory=Preparation)
    hashes: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    true_terms: dict[str, Callable[[Floats], Floats]] = field(default_factory=dict)
    true_universal: list[str] | None = None

    @property
    def task_names(self) -> list[str]:
        return pd.unique(self.tasks).tolist()

    @property
    def classes(self) -> Classes | None:
        """The classes of a data set that has one task, unless that is a regression."""
        if not self.task_classes or len(names := self.task_names) != 1:
            return None
        return self.task_classes.get(names[0])

    @property
    def categorical(self) -> list[str]:
        return list(self.X.select_dtypes("category"))

    def take(self, rows: Ints | Mask) -> Self:
        return replace(
            self,
            X=self.X.iloc[rows],
            y=self.y[rows],
            tasks=self.tasks[rows],
            groups=self.groups[rows],
            weights=None if self.weights is None else self.weights[rows],
            times=None if self.times is None else self.times[rows],
            sides=None if self.sides is None else self.sides[rows],
        )

    def task(self, name: str) -> Self:
        return self.take(self.tasks == name)
