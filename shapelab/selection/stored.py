"""What a saved BoUTS model holds."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from shapelab.core.columns import Feature
from shapelab.core.model_file import StoredLabels
from shapelab.core.validation import Checked
from shapelab.selection.boosting import TaskFit
from shapelab.selection.predictor import LEAF, NODE, Ensemble
from shapelab.selection.settings import BoUTSSettings


class StoredTree(Checked):
    """One list per field of `NODE`, with the root first."""

    feature: list[Annotated[int, Field(ge=LEAF)]] = Field(min_length=1)
    threshold: list[float]
    blanks_left: list[bool]
    left: list[NonNegativeInt]
    value: list[float]
    gain: list[float]

    @model_validator(mode="after")
    def _check_links(self) -> Self:
        # The prediction kernel follows the links without checking bounds.
        size = len(self.feature)
        if any(len(column) != size for _, column in self):
            raise ValueError("a tree's lists must have one length")
        for at, (feature, left) in enumerate(zip(self.feature, self.left, strict=True)):
            if left >= size or (feature != LEAF and not at < left < size - 1):
                raise ValueError(f"node {at} must point to two later nodes of its tree")
        return self

    @classmethod
    def of(cls, nodes: np.ndarray) -> Self:
        return cls(**{name: nodes[name].tolist() for name in cls.model_fields})

    def nodes(self) -> np.ndarray:
        nodes = np.zeros(len(self.feature), dtype=NODE)
        for name, column in self:
            nodes[name] = column
        return nodes


class StoredTask(Checked):
    mean: float
    scale: float
    entered: list[NonNegativeInt]
    constant: list[NonNegativeInt]
    undefined: list[NonNegativeInt]
    trees: list[StoredTree]

    @classmethod
    def of(cls, fit: TaskFit) -> Self:
        return cls(
            mean=fit.ensemble.mean,
            scale=fit.ensemble.scale,
            entered=fit.entered,
            constant=fit.constant,
            undefined=fit.undefined,
            trees=[StoredTree.of(tree) for tree in fit.ensemble.trees],
        )

    def fit(self) -> TaskFit:
        ensemble = Ensemble(self.mean, self.scale, [tree.nodes() for tree in self.trees])
        return TaskFit(ensemble, self.entered, self.constant, self.undefined)


class StoredSelector(Checked):
    """Within `tasks`, a feature is its position in `features`."""

    parameters: BoUTSSettings
    features: list[Feature] = Field(min_length=1)
    task_labels: StoredLabels
    tasks: list[StoredTask] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_positions(self) -> Self:
        if len(self.task_labels.values) != len(self.tasks):
            raise ValueError("each task must have one label")
        for task in self.tasks:
            lists = [task.entered, task.constant, task.undefined, *(t.feature for t in task.trees)]
            if any(at >= len(self.features) for positions in lists for at in positions):
                raise ValueError("a task refers to a feature that the model does not list")
        return self
