"""The sections of a config that say how a model is evaluated, and what else is measured."""

import math

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator

from shapelab.core.validation import Checked


class CrossValidation(Checked):
    """How a classifier is evaluated. A sweep chooses its point on the inner folds."""

    folds: int = Field(default=10, ge=2)
    inner_folds: int = Field(default=5, ge=2)


class Holdout(Checked):
    """How a selector is evaluated: the shares of the training, validation and test sets."""

    split: list[PositiveFloat] = Field(default=[0.7, 0.2, 0.1], min_length=3, max_length=3)

    @field_validator("split")
    @classmethod
    def _check_total(cls, shares: list[float]) -> list[float]:
        if not math.isclose(sum(shares), 1):
            raise ValueError(f"the shares add up to {sum(shares):g}; make them add up to 1")
        return shares


class StabilityStudy(Checked):
    repeats: int = Field(default=100, ge=2)


class RecoveryStudy(Checked):
    """Fresh draws of a simulation. `penalties` defaults to the model's own."""

    repeats: int = Field(default=1000, ge=1)
    penalties: list[NonNegativeFloat] | None = None


class TsneMap(Checked):
    rows: int = Field(default=3000, ge=10)


class Published(Checked):
    """Figures from elsewhere, for the report to set beside this run's. They affect no result."""

    rows: int | None = None
    features: int | None = None
    classes: str | None = None
    accuracy: dict[str, float] = Field(default_factory=dict)
    accuracy_sd: dict[str, float] = Field(default_factory=dict)
    recovery: dict[str, float] = Field(default_factory=dict)
