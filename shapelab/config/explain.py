"""The `explain` section of a config: a lattice model per task, on the selected features."""

from typing import Literal

from pydantic import Field

from shapelab.config.models import LatticeConfig
from shapelab.lattice.settings import ShapeName


class ExplainConfig(LatticeConfig):
    """The parameters of every task's model. Those about columns that it lacks are ignored."""

    kind: Literal["lattice"] = "lattice"
    task_shapes: dict[str, dict[str, ShapeName]] | None = Field(
        default=None, description="By task, shapes that take the place of those in `shapes`."
    )
