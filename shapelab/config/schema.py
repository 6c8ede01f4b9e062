"""The keys of a config, and the rules between its sections."""

import math
from typing import Any, Self

from pydantic import (
    Field,
    PositiveFloat,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from shapelab.config.models import ModelConfig, parse_model
from shapelab.core.validation import Checked
from shapelab.tables.spec import DataSpec


class CrossValidation(Checked):
    """How a classifier is evaluated."""

    folds: int = Field(default=10, ge=2)


class Holdout(Checked):
    """How a selector is evaluated: the shares of the training, validation and test sets."""

    split: list[PositiveFloat] = Field(default=[0.7, 0.2, 0.1], min_length=3, max_length=3)

    @field_validator("split")
    @classmethod
    def _check_total(cls, shares: list[float]) -> list[float]:
        if not math.isclose(sum(shares), 1):
            raise ValueError(f"the shares add up to {sum(shares):g}; make them add up to 1")
        return shares


class Config(Checked):
    # Later fields are validated in the light of earlier ones.
    seed: int = Field(default=0, ge=0, lt=2**32)
    data: DataSpec
    model: SerializeAsAny[ModelConfig]
    evaluation: CrossValidation | Holdout = Field(default=None, validate_default=True)

    @field_validator("model", mode="before")
    @classmethod
    def _parse_model(cls, given: Any, info: ValidationInfo) -> ModelConfig:
        return parse_model(given, info.data.get("seed", 0))

    @field_validator("evaluation", mode="before")
    @classmethod
    def _parse_evaluation(cls, given: Any, info: ValidationInfo) -> CrossValidation | Holdout:
        if "model" not in info.data:  # Its own fault is reported, and this section depends on it.
            return CrossValidation()
        protocol = CrossValidation if info.data["model"].classifies else Holdout
        return protocol.model_validate(given or {})

    @model_validator(mode="after")
    def _check_data_suits_model(self) -> Self:
        data, kind = self.data, self.model.kind
        if self.model.classifies and (len(data.files) > 1 or data.task_column):
            raise ValueError(f"data: kind {kind!r} fits one task; give one 'path' and one 'target'")
        if not self.model.classifies and (data.positive or data.threshold is not None):
            raise ValueError(
                f"data: kind {kind!r} fits numeric targets; remove 'positive' and 'threshold'"
            )
        return self
