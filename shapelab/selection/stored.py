"""What a saved BoUTS model holds."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats
from shapelab.core.model_file import StoredLabels
from shapelab.core.validation import Checked
from shapelab.selection.binning import BLANK
from shapelab.selection.fitted import Fit, TaskFit
from shapelab.selection.predictor import LEAF, NODE, Ensemble
from shapelab.selection.settings import BoUTSSettings

_NODE_FIELDS = ("feature", "threshold", "blanks_left", "left", "gain")


class StoredTree(Checked):
    """Lists with an entry per node, the root first. `values` has such a list for each output.

    `left_levels` has the level numbers that go left, for each node that splits on a category.
    """

    feature: list[Annotated[int, Field(ge=LEAF)]] = Field(min_length=1)
    threshold: list[float]
    blanks_left: list[bool]
    left: list[NonNegativeInt]
    gain: list[float]
    values: list[list[float]]
    left_levels: dict[NonNegativeInt, list[Annotated[int, Field(ge=0, le=BLANK)]]]

    @model_validator(mode="after")
    def _check_links(self) -> Self:
        # The prediction kernel follows the links without checking bounds.
        size = len(self.feature)
        lists = [*(getattr(self, name) for name in _NODE_FIELDS), *self.values]
        if any(len(each) != size for each in lists) or any(at >= size for at in self.left_levels):
            raise ValueError("a tree's lists must have one length")
        for at, (feature, left) in enumerate(zip(self.feature, self.left, strict=True)):
            if left >= size or (feature != LEAF and not at < left < size - 1):
                raise ValueError(f"node {at} must point to two later nodes of its tree")
        return self

    @classmethod
    def of(cls, nodes: np.ndarray, values: Floats) -> Self:
        left_levels = {
            at: np.flatnonzero(np.unpackbits(nodes["levels"][at])).tolist()
            for at in np.flatnonzero(nodes["by_level"]).tolist()
        }
        lists = {name: nodes[name].tolist() for name in _NODE_FIELDS}
        return cls(**lists, values=values.tolist(), left_levels=left_levels)

    def nodes(self) -> np.ndarray:
        nodes = np.zeros(len(self.feature), dtype=NODE)
        for name in _NODE_FIELDS:
            nodes[name] = getattr(self, name)
        for at, levels in self.left_levels.items():
            nodes["by_level"][at] = True
            nodes["levels"][at] = np.packbits(np.isin(np.arange(BLANK + 1), levels))
        return nodes


class StoredTask(Checked):
    means: list[float]
    scale: float
    classes: StoredLabels | None
    entered: list[NonNegativeInt]
    constant: list[NonNegativeInt]
    undefined: list[NonNegativeInt]
    n_weakest: NonNegativeInt
    trees: list[StoredTree]

    @model_validator(mode="after")
    def _check_outputs(self) -> Self:
        n_classes = len(self.classes.values) if self.classes else 2
        sizes = {len(self.means), *(len(tree.values) for tree in self.trees)}
        if n_classes < 2 or sizes != {n_classes if n_classes > 2 else 1}:
            raise ValueError("a task needs one output, or one for each of more than two classes")
        return self

    @classmethod
    def of(cls, fit: TaskFit) -> Self:
        ensemble = fit.ensemble
        return cls(
            means=ensemble.means,
            scale=ensemble.scale,
            classes=None if fit.classes is None else StoredLabels.of(fit.classes),
            entered=fit.entered,
            constant=fit.constant,
            undefined=fit.undefined,
            n_weakest=fit.n_weakest,
            trees=list(map(StoredTree.of, ensemble.trees, ensemble.values)),
        )

    def fit(self) -> TaskFit:
        trees, values = [t.nodes() for t in self.trees], [np.array(t.values) for t in self.trees]
        return TaskFit(
            Ensemble(self.means, self.scale, trees, values),
            self.classes.array() if self.classes else None,
            self.entered,
            self.constant,
            self.undefined,
            self.n_weakest,
        )


class StoredSelector(Checked):
    """After `features`, a feature is its position in that list."""

    parameters: BoUTSSettings
    features: list[Feature] = Field(min_length=1)
    levels: dict[NonNegativeInt, Annotated[list[str], Field(max_length=BLANK)]]
    universal: list[NonNegativeInt]
    substitutes: dict[NonNegativeInt, dict[NonNegativeInt, float]]
    task_labels: StoredLabels
    tasks: list[StoredTask] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_positions(self) -> Self:
        if len(self.task_labels.values) != len(self.tasks):
            raise ValueError("each task must have one label")
        positions = [*self.levels, *self.universal, *self.substitutes]
        positions += [at for others in self.substitutes.values() for at in others]
        for task in self.tasks:
            positions += [*task.entered, *task.constant, *task.undefined]
            positions += [at for tree in task.trees for at in tree.feature]
            if any(t.feature[at] not in self.levels for t in task.trees for at in t.left_levels):
                raise ValueError("a tree splits by level on a feature that has no levels")
        if max(positions, default=0) >= len(self.features):
            raise ValueError("a task refers to a feature that the model does not list")
        if any(len(set(own)) < len(own) for own in self.levels.values()):
            raise ValueError("a feature lists a level twice")
        return self

    def fit(self) -> Fit:
        return Fit([task.fit() for task in self.tasks], self.universal, self.substitutes)
