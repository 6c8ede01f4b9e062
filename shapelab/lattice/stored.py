"""What a saved lattice model holds."""

from dataclasses import asdict
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from shapelab.core.columns import Feature
from shapelab.core.model_file import StoredLabels
from shapelab.core.validation import Checked
from shapelab.lattice.problem import Status
from shapelab.lattice.settings import LatticeSettings, ShapeName
from shapelab.lattice.terms import Term


class StoredTerm(Checked):
    feature: Feature
    shape: ShapeName
    knots: list[float] = Field(min_length=1)
    values: list[float]
    left_slope: float
    right_slope: float

    @model_validator(mode="after")
    def _check_knots(self) -> Self:
        if len(self.knots) != len(self.values) or (np.diff(self.knots) <= 0).any():
            raise ValueError("the knots must rise, and each must have one value")
        return self

    @classmethod
    def of(cls, term: Term) -> Self:
        return cls(**asdict(term))

    def term(self) -> Term:
        knots, values = np.array(self.knots), np.array(self.values)
        return Term(self.feature, self.shape, knots, values, self.left_slope, self.right_slope)


class StoredLattice(Checked):
    """The score, `intercept` plus the terms, is positive for the second of the `classes`."""

    parameters: dict[str, Any]
    classes: StoredLabels
    intercept: float
    terms: list[StoredTerm] = Field(min_length=1)
    status: Status
    objective: float
    gap: float
    n_iter: int

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if len(self.classes.values) != 2:
            raise ValueError("there must be two classes")
        self.settings()
        return self

    def settings(self) -> LatticeSettings:
        try:
            given = {k: dict(v) if isinstance(v, list) else v for k, v in self.parameters.items()}
        except TypeError:
            raise ValueError("a list among the parameters must hold [key, value] pairs") from None
        return LatticeSettings.model_validate(given)


def stored_parameters(settings: LatticeSettings) -> dict[str, Any]:
    """Mappings become lists of pairs, since JSON would turn a position or a label into text."""

    def plain(item: Any) -> Any:
        return item.item() if isinstance(item, np.generic) else item

    return {
        name: [[plain(k), plain(v)] for k, v in value.items()] if isinstance(value, dict) else value
        for name, value in settings
    }
