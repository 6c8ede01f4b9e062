"""What a saved `SelectThenShape` holds."""

from typing import Any, Self

from pydantic import model_validator

from shapelab.core.columns import Feature
from shapelab.core.validation import Checked
from shapelab.lattice.settings import LatticeSettings, ShapeName
from shapelab.lattice.stored import StoredLattice, restored_parameters
from shapelab.selection.settings import Name
from shapelab.selection.stored import StoredSelector


class StoredTemplate(Checked):
    """The parameters of an unfitted lattice estimator."""

    classifies: bool
    parameters: dict[str, Any]

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        self.settings()
        return self

    def settings(self) -> LatticeSettings:
        return restored_parameters(self.parameters, self.classifies)


class StoredSelectThenShape(Checked):
    """`models` are in the order of the selector's tasks. Mappings are stored as lists of pairs."""

    selector: StoredSelector
    lattice: StoredTemplate
    task_shapes: list[tuple[Name, list[tuple[Feature, ShapeName]]]]
    models: list[StoredLattice]

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        if len(self.models) != len(self.selector.tasks):
            raise ValueError("each task must have one lattice model")
        known = set(map(column_name, self.selector.features))
        if any(name not in known for model in self.models for name, _ in model.scores[0].kinds):
            raise ValueError("a lattice model refers to a feature that the selector does not list")
        return self


def column_name(feature: Feature) -> str:
    """A lattice model gets some of the columns only, so positions are given names."""
    return feature if isinstance(feature, str) else f"x{feature}"
