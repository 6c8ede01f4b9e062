"""The `data` section of a config: which files and columns make the tasks."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from shapelab.core.errors import suggestion
from shapelab.core.validation import Checked
from shapelab.tables.dialect import Dialect, Names


def _key(description: str) -> Any:
    return Field(default=None, description=description)


def _columns(description: str) -> Any:
    return Field(default_factory=list, description=description)


class TargetRules(Checked):
    """How to read a target. Left unsaid, text or two values are classes, and the rest numbers."""

    positive: Annotated[Names, Field(min_length=1)] | None = _key("The positive label or labels.")
    threshold: float | None = _key("The positive class is target >= threshold.")
    target_kind: Literal["classes", "numbers"] | None = _key("Classification or regression.")

    @model_validator(mode="after")
    def _check_rules(self) -> Self:
        if self.positive is not None and self.threshold is not None:
            raise ValueError("'positive' and 'threshold' exclude each other; remove one")
        if self.target_kind == "numbers" and (self.positive or self.threshold is not None):
            raise ValueError("'positive' and 'threshold' make classes; remove 'target_kind'")
        return self

    @property
    def classifies(self) -> bool | None:
        if self.positive is not None or self.threshold is not None:
            return True
        return None if self.target_kind is None else self.target_kind == "classes"


class TaskFile(TargetRules):
    path: str = Field(description="The table, relative to the config.")
    target: str = Field(description="The column to predict.")
    test_path: str | None = _key("A table with the same columns, to evaluate on.")

    @property
    def paths(self) -> list[str]:
        return [self.path] if self.test_path is None else [self.path, self.test_path]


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


class DataSpec(TargetRules, Dialect):
    """Which files and columns make the tasks."""

    simulation: Simulation | None = _key("Simulated data, in place of files.")
    path: str | None = _key("The table, relative to the config.")
    target: str | None = _key("The column to predict.")
    targets: Annotated[Names, Field(min_length=1)] | None = _key("A column for each task.")
    task_column: str | None = _key("The column that names each row's task.")
    tasks: Annotated[dict[str, TaskFile], Field(min_length=1)] | None = _key("A file per task.")
    id: str | None = _key("Rows that share this column's value stay together in every split.")
    weight: str | None = _key("A column of row weights.")
    time: str | None = _key("A column of numbers or dates, to evaluate in time order.")
    time_format: str | None = _key("The layout of dates that are not ISO, such as %d/%m/%Y.")
    split_column: str | None = _key("A column that says train, validation or test.")
    test_path: str | None = _key("A table with the same columns, to evaluate on.")
    features: Names | None = _key("The feature columns; by default all that have no other role.")
    drop: Names = _columns("Columns to leave out.")
    categorical: Names = _columns("Columns to read as categories, even where they hold numbers.")
    drop_incomplete: bool = Field(default=False, description="Leave out rows with a blank feature.")
    smiles: str | None = _key("A column of molecules, whose descriptors become features.")
    log: Names = _columns("Features or targets to replace by their natural logarithm.")
    flags: Names = _columns("Columns of comma-separated sets, each member becoming a 0/1 feature.")
    largest_tasks: PositiveInt | None = _key("With task_column, how many tasks to keep.")
    max_rows: PositiveInt | None = _key("Keep a random sample of this many rows per task.")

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
            ("tasks", "test_path"),
            ("split_column", "test_path"),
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
        if self.time_format is not None and self.time is None:
            raise ValueError("'time_format' needs 'time'; add that, or remove this")
        tested = [task.test_path is not None for task in self.files.values()]
        if any(tested) and (not all(tested) or self.split_column is not None):
            raise ValueError("give every task a 'test_path' and no 'split_column', or give none")
        return self

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        for key in ("features", "flags", "categorical"):
            for name in self.reserved.intersection(getattr(self, key) or []):
                raise ValueError(f"{name!r} has another role; take it out of {key!r}")
        targets = {task.target for task in self.files.values()}
        for key in ("weight", "time", "split_column", "id", "task_column"):
            if getattr(self, key) in targets:
                raise ValueError(f"{getattr(self, key)!r} is a target; choose another {key!r}")
        for name in self.log:
            if name in {*self.reserved - targets, *self.flags, *self.categorical}:
                raise ValueError(f"{name!r} is not a numeric feature; take it out of 'log'")
        return self

    @property
    def files(self) -> dict[str, TaskFile]:
        """Each target with its file, by task name. `task_column` later divides the only one.

        A task that does not say how to read its target follows the section's own keys.
        """
        if self.simulation is not None:
            return {}
        tasks = self.tasks or {
            target: TaskFile(path=str(self.path), target=target, test_path=self.test_path)
            for target in self.targets or [str(self.target)]
        }
        rules = {key: getattr(self, key) for key in TargetRules.model_fields}
        return {
            name: task.model_copy(update=rules) if task.classifies is None else task
            for name, task in tasks.items()
        }

    @property
    def reserved(self) -> set[str]:
        """Columns that are never features. No task may be predicted from another's target."""
        roles = {self.id, self.task_column, self.smiles, self.weight, self.time, self.split_column}
        targets = {task.target for task in self.files.values()}
        return {name for name in roles | targets if name is not None}
