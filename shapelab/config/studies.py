"""The sections of a config that say how a model is evaluated, and what else is measured."""

import math
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator

from shapelab.core.validation import Checked

Metric = Literal[
    "accuracy", "balanced_accuracy", "auc", "log_loss", "r2", "rmse", "mae", "pinball_loss"
]
Draws = Annotated[
    int, Field(ge=0, le=10_000, description="Refits behind each curve's band; 0 for no band.")
]
Costs = Annotated[
    bool, Field(description="Whether to refit without each feature's constraints, and compare.")
]


class CrossValidation(Checked):
    """How a lattice model is evaluated. The data's ids, times or given split shape the folds."""

    folds: int = Field(default=10, ge=2, description="Folds, or periods with data.time.")
    inner_folds: int = Field(default=5, ge=2, description="The folds on which a sweep chooses.")
    metric: Metric | None = Field(
        default=None, description="What a sweep chooses by, and models are compared on."
    )
    bootstrap: Draws = 40
    constraint_costs: Costs = True


class Holdout(Checked):
    """How a selector is evaluated. The last two keys are for the models of `explain`."""

    split: list[PositiveFloat] = Field(
        default=[0.7, 0.2, 0.1],
        min_length=3,
        max_length=3,
        description="The shares of the training, validation and test sets.",
    )
    bootstrap: Draws = 0
    constraint_costs: Costs = True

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
