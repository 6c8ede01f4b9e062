"""The valid parameters of BoUTS, for the estimator, the config and the saved file."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    Tag,
    field_validator,
)

from shapelab.core.cells import plain
from shapelab.core.validation import Checked, Threads, auto_or


def _plain_name(given: Any) -> Any:
    name = plain(given)
    if not isinstance(name, str | int | float):
        raise ValueError(f"expected a name or a number, but got {given!r}")
    return name


def _form(given: Any) -> str:
    return "by task" if isinstance(given, Mapping) else "all tasks"


Name = Annotated[str | bool | int | float, BeforeValidator(_plain_name)]
"""A task's label, or a column's name or position."""
Penalty = Annotated[float | Literal["auto"], auto_or(float, ge=0)]
Penalties = Annotated[
    Annotated[Penalty, Tag("all tasks")] | Annotated[dict[Name, Penalty], Tag("by task")],
    Discriminator(_form),
]
Features = Annotated[
    Annotated[list[Name], Tag("all tasks")] | Annotated[dict[Name, list[Name]], Tag("by task")],
    Discriminator(_form),
]

BY_TASK = ("penalty", "specific_penalty", "forced_features", "barred_features")
"""The parameters that may map task labels to values."""


class BoUTSSettings(Checked):
    """See `BoUTS` for the meaning of each."""

    penalty: Penalties = Field(
        default="auto",
        description="The gain that a new universal feature must beat: a number, auto, or by task.",
    )
    specific_penalty: Penalties | None = Field(
        default=None, description="The same for one task's own features. By default, penalty."
    )
    max_universal_features: NonNegativeInt | None = Field(
        default=None, description="The most features in the universal set."
    )
    max_specific_features: NonNegativeInt | None = Field(
        default=None, description="The most features that a task adds to the universal set."
    )
    feature_costs: dict[Name, NonNegativeFloat] | None = Field(
        default=None, description="What each named feature's penalty is multiplied by."
    )
    forced_features: Features | None = Field(
        default=None, description="Features that are always selected: a list, or a list by task."
    )
    barred_features: Features | None = Field(
        default=None, description="Features that are never selected: a list, or a list by task."
    )
    categorical_features: list[Name] | None = Field(
        default=None, description="Columns of numbers that stand for levels."
    )
    classification_tasks: list[Name] | None = Field(
        default=None, description="Tasks whose numeric targets stand for classes."
    )
    consensus: NonNegativeInt = Field(
        default=0, description="The number of resamples that choose the features, or 0 for none."
    )
    look_ahead: bool = Field(
        default=False, description="Also look for features that matter only in pairs."
    )
    n_universal_rounds: int = Field(default=50, ge=0)
    n_specific_rounds: int = Field(default=50, ge=0)
    max_depth: int = Field(default=3, ge=1, le=16)
    learning_rate: float = Field(default=0.1, gt=0, le=1)
    max_bins: int = Field(default=255, ge=2, le=255)
    min_samples_leaf: int = Field(default=1, ge=1)
    n_jobs: Threads = 1
    random_state: int | None = Field(default=0, ge=0)

    @field_validator("consensus")
    @classmethod
    def _check_resamples(cls, consensus: int) -> int:
        if consensus == 1:
            raise ValueError("give the number of resamples, such as 20, or 0 for none")
        return consensus
