"""The `data` section of a config: which files and columns make the tasks."""

import io
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from shapelab.core.errors import suggestion
from shapelab.core.validation import Checked


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


def _distinct(names: list[str]) -> list[str]:
    for at, name in enumerate(names):
        if name in names[:at]:
            raise ValueError(f"{name!r} is listed twice; keep one")
    return names


Name = Annotated[str, Field(min_length=1)]
Names = Annotated[list[Name], BeforeValidator(_as_list), AfterValidator(_distinct)]


class TaskFile(Checked):
    path: str
    target: str


class AdditiveSimulation(Checked):
    kind: Literal["bowl", "logarithms"]
    rows: int = Field(default=5000, ge=2, le=10**8)

    @property
    def classifies(self) -> bool:
        return True


class ConditionalSimulation(Checked):
    kind: Literal["conditional"]
    balanced: bool = False
    spread: PositiveFloat = 0.25

    @property
    def classifies(self) -> bool:
        return False


Simulation = AdditiveSimulation | ConditionalSimulation
_SIMULATIONS: dict[str, type[Simulation]] = {
    "bowl": AdditiveSimulation,
    "logarithms": AdditiveSimulation,
    "conditional": ConditionalSimulation,
}


class DataSpec(Checked):
    simulation: Simulation | None = None
    path: str | None = None
    target: str | None = None
    targets: Annotated[Names, Field(min_length=1)] | None = None
    task_column: str | None = None
    tasks: Annotated[dict[str, TaskFile], Field(min_length=1)] | None = None
    id: str | None = None
    features: Names | None = None
    drop: Names = Field(default_factory=list)
    drop_incomplete: bool = False
    positive: Annotated[Names, Field(min_length=1)] | None = None
    threshold: float | None = None
    smiles: str | None = None
    columns: Annotated[Names, Field(min_length=2)] | None = None
    encoding: str | None = None
    log: Names = Field(default_factory=list)
    flags: Names = Field(default_factory=list)
    largest_tasks: PositiveInt | None = None
    max_rows: PositiveInt | None = None

    @field_validator("simulation", mode="before")
    @classmethod
    def _parse_simulation(cls, given: Any) -> Any:
        if given is None or isinstance(given, Simulation):
            return given
        if not isinstance(given, Mapping) or "kind" not in given:
            raise ValueError(f"write {{kind: NAME}}, and {suggestion('', _SIMULATIONS)}")
        if (kind := str(given["kind"])) not in _SIMULATIONS:
            raise ValueError(f"unknown kind {kind!r}; {suggestion(kind, _SIMULATIONS)}")
        return _SIMULATIONS[kind].model_validate(given)

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), name or "utf-8")
        except LookupError:
            raise ValueError(
                f"{name!r} is not a text encoding; use a name such as 'cp1252' or 'utf-16'"
            ) from None
        return name

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        if self.simulation is not None:
            for key in self.model_dump(exclude_defaults=True, exclude={"simulation"}):
                raise ValueError(f"{key!r} is for files, and excludes 'simulation'; remove one")
            return self
        for first, second in [
            ("tasks", "path"),
            ("tasks", "target"),
            ("tasks", "targets"),
            ("tasks", "task_column"),
            ("targets", "target"),
            ("targets", "task_column"),
            ("positive", "threshold"),
        ]:
            if getattr(self, first) is not None and getattr(self, second) is not None:
                raise ValueError(f"{first!r} and {second!r} exclude each other; remove one")
        if self.tasks is None and self.path is None:
            raise ValueError(
                "give 'path' for one table, 'tasks' for a file per task, or 'simulation'"
            )
        if self.path is not None and self.target is None and self.targets is None:
            raise ValueError("give 'target', the column to predict, or several as 'targets'")
        if self.largest_tasks is not None and self.task_column is None:
            raise ValueError("'largest_tasks' needs 'task_column'; add that, or remove this")
        return self

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        for key, names in {"features": self.features or [], "flags": self.flags}.items():
            for name in names:
                if name in self.reserved:
                    raise ValueError(
                        f"{name!r} is a target, id, task or SMILES column; take it out of {key!r}"
                    )
        for name in self.log:
            if name in (self.id, self.task_column, self.smiles, *self.flags):
                raise ValueError(f"{name!r} holds names, not numbers; take it out of 'log'")
        return self

    @property
    def files(self) -> dict[str, TaskFile]:
        """Each target with its file, by task name. `task_column` later divides the only one."""
        if self.simulation is not None:
            return {}
        if self.tasks is not None:
            return self.tasks
        targets = self.targets or [str(self.target)]
        return {target: TaskFile(path=str(self.path), target=target) for target in targets}

    @property
    def reserved(self) -> set[str]:
        """Columns that are never features. No task may be predicted from another's target."""
        targets = [file.target for file in self.files.values()]
        named = {self.id, self.task_column, self.smiles, *targets}
        return {name for name in named if name is not None}
