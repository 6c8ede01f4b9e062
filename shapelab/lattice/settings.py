"""The valid parameters of lattice models, for the estimators, the config and the saved file."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, model_validator

from shapelab.core.cells import level_name, plain
from shapelab.core.columns import Feature
from shapelab.core.errors import InputError
from shapelab.core.validation import Checked, Threads, auto_or
from shapelab.lattice.shapes import AUTO, shape_name

# The solver holds a few square matrices of this order, 800 MB each at the limit.
MAX_COEFFICIENTS = 10_000
MAX_LEVELS = 2_000

BY_COLUMN = ("shapes", "knots", "slopes", "categories", "special_values")
MAPPINGS = (*BY_COLUMN, "class_weight")

_SEQUENCES = (list, tuple, np.ndarray, range)


def _rising(knots: list[float]) -> list[float]:
    if len(knots) < 2 or any(low >= high for low, high in pairwise(knots)):
        raise ValueError(f"give at least two knots, in rising order without repeats, not {knots}")
    return knots


def _slope_pair(given: Any) -> Any:
    if not isinstance(given, _SEQUENCES) or len(given) != 2:
        raise ValueError(f"give the least and the greatest slope, as in [0, 2.5], not {given!r}")
    least, greatest = given
    return None if least == -np.inf else least, None if greatest == np.inf else greatest


def _slopes_in_order(bounds: tuple[float | None, float | None]) -> Any:
    if bounds[0] is not None and bounds[1] is not None and bounds[0] > bounds[1]:
        raise ValueError(f"give the least slope first, not {list(bounds)}")
    return bounds


def _order(given: Any) -> Any:
    if isinstance(given, str) and given == "unordered":
        return given
    nested = {isinstance(each, _SEQUENCES) for each in given} if _is_list(given) else set()
    if len(nested) != 1:
        raise ValueError(
            "give 'unordered', the levels from low to high, or several such lists for a partial "
            f"order, not {given!r}"
        )
    partial = nested.pop()
    chains = [list(map(level_name, chain)) for chain in (given if partial else [given])]
    graph: TopologicalSorter[str] = TopologicalSorter()
    for lower, higher in (pair for chain in chains for pair in pairwise(chain)):
        graph.add(higher, lower)
    try:
        graph.prepare()
    except CycleError as error:
        circle = " < ".join(map(repr, error.args[1]))
        raise ValueError(f"the order runs in a circle, {circle}; remove one step") from None
    return chains if partial else chains[0]


def _is_list(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | dict)


def _codes(given: Any) -> list[str]:
    return list(dict.fromkeys(map(level_name, given if _is_list(given) else [given])))


def _interactions(given: Any) -> Any:
    if _is_list(given):
        groups = list(given)
        if all(isinstance(group, _SEQUENCES) and len(group) in (2, 3) for group in groups):
            return [[plain(name) for name in group] for group in groups]
    elif str(given).isdecimal():
        return int(given)
    raise ValueError(
        "give how many pairs to find, or lists of two or three columns, as in [[age, dose]], not "
        f"{given!r}"
    )


def _splits(given: Any) -> Any:
    if _is_list(given) or (hasattr(given, "get_n_splits") and hasattr(given, "split")):
        return given
    if str(given).isdecimal() and int(given) >= 2:
        return int(given)
    raise ValueError(f"give two or more folds or, in Python, a splitter or splits, not {given!r}")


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
Slopes = Annotated[
    tuple[float | None, float | None],
    BeforeValidator(_slope_pair),
    AfterValidator(_slopes_in_order),
]
Order = Annotated[Literal["unordered"] | list[str] | list[list[str]], BeforeValidator(_order)]
Pairs = list[tuple[Feature, Feature]]


class LatticeSettings(Checked):
    """What both estimators take. See `LatticeEstimator` for the meaning of each."""

    loss: str
    shapes: dict[Feature, ShapeName] | None = None
    default_shape: ShapeName = "free"
    slopes: dict[Feature, Slopes] | None = None
    categories: dict[Feature, Order] | None = None
    special_values: dict[Feature, Annotated[list[str], BeforeValidator(_codes)]] | None = None
    interactions: Annotated[int | list[tuple[Feature, ...]], BeforeValidator(_interactions)] = 0
    reinforcing: Pairs | None = None
    offsetting: Pairs | None = None
    n_knots: Annotated[int | Literal["auto"], auto_or(int, ge=2, le=MAX_COEFFICIENTS)] = "auto"
    knots: dict[Feature, Knots] | None = None
    alpha: Annotated[float | Literal["auto"], auto_or(float, gt=0)] = "auto"
    smoothing: Annotated[float | Literal["auto"], auto_or(float, ge=0)] = "auto"
    prune: float = Field(default=0.0, ge=0)
    tol: float = Field(default=1e-5, ge=0)
    max_iter: int | None = Field(default=None, ge=1)
    cv: Annotated[Any, BeforeValidator(_splits)] = 5
    n_jobs: Threads = 1
    random_state: int | None = Field(default=0, ge=0)


class ClassifierSettings(LatticeSettings):
    loss: Literal["logistic", "hinge"] = "logistic"
    calibrate: bool = False
    class_weight: Annotated[Any, BeforeValidator(_class_weight)] = None
    multi_class: Literal["ovr", "ovo", "ordinal"] = "ovr"
    class_order: list[Annotated[Any, BeforeValidator(plain)]] | None = None
    solver: Literal["newton", "pegasos"] = "newton"
    batch_size: int | None = Field(default=None, ge=1)
    projection: Literal["exact", "stepwise"] = "exact"

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.class_order is not None and self.multi_class != "ordinal":
            raise ValueError("class_order needs multi_class 'ordinal'; set that, or remove this")
        if self.calibrate and self.slopes:
            raise ValueError(
                "calibrate rescales the score, which would break the bounds in slopes; use loss "
                "'logistic' without calibrate"
            )
        if self.solver == "pegasos":
            if self.loss != "hinge":
                raise ValueError(
                    "solver 'pegasos' needs loss 'hinge'; set it, or use solver 'newton'"
                )
            beyond = ("interactions", "reinforcing", "offsetting", "slopes", "prune")
            used = [name for name in beyond if getattr(self, name)]
            used += ["smoothing"] * (self.smoothing not in ("auto", 0))
            used += ["ordinal classes"] * (self.multi_class == "ordinal")
            if used:
                raise ValueError(f"solver 'pegasos' takes no {used[0]}; use solver 'newton'")
        return self

    def check_unordered(self) -> None:
        """Raise an InputError for what means nothing with three or more unordered classes."""
        harmless = ("free", "linear", AUTO)
        shapes = {f"shapes[{name!r}]": shape for name, shape in (self.shapes or {}).items()}
        shapes |= {"default_shape": self.default_shape}
        shapes |= {
            f"the order in categories[{name!r}]": "increasing"
            for name, order in (self.categories or {}).items()
            if order != "unordered" and name not in (self.shapes or {})
        }
        found = [f"{key} = {shape!r}" for key, shape in shapes.items() if shape not in harmless]
        found += [name for name in ("slopes", "reinforcing", "offsetting") if getattr(self, name)]
        if found:
            raise InputError(
                f"{found[0]} means nothing for unordered classes, as one class can only gain what "
                "another loses. If the classes have an order, set multi_class to 'ordinal' and "
                "list them from low to high in class_order. Otherwise fit one class against the "
                "rest, or use the shape 'free', 'linear' or 'auto'"
            )


class RegressorSettings(LatticeSettings):
    loss: Literal["squared", "huber", "quantile", "epsilon_insensitive"] = "squared"
    quantile: float = Field(default=0.5, gt=0, lt=1)
    epsilon: Annotated[float | Literal["auto"], auto_or(float, ge=0)] = "auto"
    huber_delta: Annotated[PositiveFloat | Literal["auto"], auto_or(float, gt=0)] = "auto"
