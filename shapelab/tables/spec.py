"""The `data` section of a config: which files and columns make the tasks."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from shapelab.core.validation import Checked


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


def _distinct(names: list[str]) -> list[str]:
    for at, name in enumerate(names):
        if name in names[:at]:
            raise ValueError(f"{name!r} is listed twice; keep one")
    return names


Names = Annotated[list[str], BeforeValidator(_as_list), AfterValidator(_distinct)]


class TaskFile(Checked):
    path: str
    target: str


class DataSpec(Checked):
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

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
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
            raise ValueError("give 'path' for one table, or 'tasks' for a file per task")
        if self.path is not None and self.target is None and self.targets is None:
            raise ValueError("give 'target', the column to predict, or several as 'targets'")
        for name in self.features or []:
            if name in self.reserved:
                raise ValueError(
                    f"{name!r} is a target, id or task column; take it out of 'features'"
                )
        return self

    @property
    def files(self) -> dict[str, TaskFile]:
        """Each target with its file, by task name. `task_column` later divides the only one."""
        if self.tasks is not None:
            return self.tasks
        targets = self.targets or [str(self.target)]
        return {target: TaskFile(path=str(self.path), target=target) for target in targets}

    @property
    def reserved(self) -> set[str]:
        """Columns that are never features. No task may be predicted from another's target."""
        named = {self.id, self.task_column, *(file.target for file in self.files.values())}
        return {name for name in named if name is not None}
