"""The valid parameters of a lattice model, for the estimator, the config and the saved file."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from shapelab.core.columns import Feature
from shapelab.core.errors import InputError, suggestion
from shapelab.core.validation import Checked
from shapelab.lattice.shapes import shape_name

# The solver holds a few square matrices of this order, 800 MB each at the limit.
MAX_COEFFICIENTS = 10_000


def _rising(knots: list[float]) -> list[float]:
    if len(knots) < 2 or any(low >= high for low, high in pairwise(knots)):
        raise ValueError(f"give at least two knots, in rising order without repeats, not {knots}")
    return knots


def _class_weight(given: Any) -> Any:
    valid = given in (None, "balanced") or (
        isinstance(given, dict)
        and all(isinstance(w, int | float | np.number) and 0 < w < np.inf for w in given.values())
    )
    if not valid:
        raise ValueError(
            f"use 'balanced' or, in Python, a positive weight per label, not {given!r}"
        )
    return given


ShapeName = Annotated[str, AfterValidator(shape_name)]
Knots = Annotated[list[float], AfterValidator(_rising)]


class LatticeSettings(Checked):
    """See `LatticeClassifier` for the meaning of each."""

    loss: Literal["logistic", "hinge"] = "logistic"
    shapes: dict[Feature, ShapeName] | None = None
    default_shape: ShapeName = "free"
    n_knots: int = Field(default=11, ge=2, le=MAX_COEFFICIENTS)
    knots: dict[Feature, Knots] | None = None
    alpha: float = Field(default=0.01, gt=0)
    class_weight: Annotated[Any, BeforeValidator(_class_weight)] = None
    solver: Literal["newton", "pegasos"] = "newton"
    tol: float = Field(default=1e-5, ge=0)
    max_iter: int | None = Field(default=None, ge=1)
    batch_size: int | None = Field(default=None, ge=1)
    projection: Literal["exact", "stepwise"] = "exact"
    random_state: int | None = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _check_solver(self) -> Self:
        if self.solver == "pegasos" and self.loss != "hinge":
            raise ValueError("solver 'pegasos' needs loss 'hinge'; set it, or use solver 'newton'")
        return self

    def per_feature(self, features: Sequence[Feature]) -> list[tuple[str, list[float] | None]]:
        """Each feature's shape, and its knots if the user gave any."""
        shapes = _by_position("shapes", self.shapes or {}, features)
        knots = _by_position("knots", self.knots or {}, features)
        return [(shapes.get(at, self.default_shape), knots.get(at)) for at in range(len(features))]


def _by_position(
    parameter: str, given: dict[Feature, Any], features: Sequence[Feature]
) -> dict[int, Any]:
    positions: dict[Feature, int] = {feature: at for at, feature in enumerate(features)}
    found: dict[int, Any] = {}
    for key, value in given.items():
        at = key if isinstance(key, int) else positions.get(key, -1)
        if not 0 <= at < len(features):
            named = isinstance(key, str) and isinstance(features[0], str)
            way_out = (
                suggestion(key, features)
                if named
                else f"use a position from 0 to {len(features) - 1}, or a data frame's column name"
            )
            raise InputError(f"{parameter}: {key!r} is not a feature column; {way_out}")
        if at in found:
            raise InputError(
                f"{parameter}: column {features[at]!r} is given by both name and position; keep one"
            )
        found[at] = value
    return found
