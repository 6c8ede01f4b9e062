"""The `sweep` section of a config: a list of values for each of some model parameters."""

import math
from itertools import product
from typing import Any, get_args

import numpy as np
from pydantic import Field, PositiveFloat

from shapelab.config.models import ModelConfig
from shapelab.core.errors import suggestion
from shapelab.core.validation import Checked
from shapelab.lattice.settings import BY_COLUMN

MAX_POINTS = 100_000

Grid = dict[str, list[Any]]
Point = dict[str, Any]


class LogRange(Checked):
    """Values from `start` to `stop`, each the same factor from the one before."""

    start: PositiveFloat
    stop: PositiveFloat
    points: int = Field(ge=2, le=MAX_POINTS)

    def values(self, whole: bool) -> list[float]:
        spaced = np.geomspace(self.start, self.stop, self.points)
        return [round(value) if whole else float(f"{value:.12g}") for value in spaced]


def parse_grid(given: Any, model: ModelConfig) -> Grid:
    """Expand the ranges, and check every point as the model section is checked."""
    if not isinstance(given, dict) or not given:
        raise ValueError("give values for each parameter, as in {alpha: [0.1, 0.01]}")
    fields = {name: field for name, field in type(model).model_fields.items() if name != "kind"}
    grid: Grid = {}
    for key, values in _flatten(given).items():
        name, _, column = key.partition(".")
        if name not in fields or (column and name not in BY_COLUMN):
            raise ValueError(f"{key!r} is not a parameter of the model; {suggestion(key, fields)}")
        if isinstance(values, dict):
            annotation = fields[name].annotation
            values = LogRange.parse(values, key).values(int in (annotation, *get_args(annotation)))
        if not isinstance(values, list) or not values:
            raise ValueError(
                f"{key}: give a list, or a range as in {{start: 1, stop: 100, points: 5}}"
            )
        grid[key] = values
        if (size := math.prod(map(len, grid.values()))) > MAX_POINTS:
            raise ValueError(
                f"the grid reaches {size} points at {key!r}, and the limit is {MAX_POINTS}; "
                "use fewer"
            )

    checked: Grid = {key: [] for key in grid}
    for point in grid_points(grid):
        changed = model.at(point)
        for key, seen in checked.items():
            name, _, column = key.partition(".")
            value = getattr(changed, name)[column] if column else getattr(changed, name)
            if value not in seen:
                seen.append(value)
    return checked


def grid_points(grid: Grid) -> list[Point]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _flatten(given: dict[str, Any]) -> dict[str, Any]:
    """Turn `shapes: {age: [...]}` into `shapes.age: [...]`."""
    flat: dict[str, Any] = {}
    for key, values in given.items():
        if key in BY_COLUMN and isinstance(values, dict):
            flat |= {f"{key}.{column}": each for column, each in values.items()}
        else:
            flat[str(key)] = values
    return flat
