"""How a config made a model's features from a file's columns, so that scoring can repeat it."""

from typing import Self

from pydantic import Field

from shapelab.core.validation import Checked
from shapelab.tables.dialect import Dialect
from shapelab.tables.spec import DataSpec


def logged_name(column: str) -> str:
    return f"log({column})"


class Preparation(Checked):
    """Stored in the model file. A model saved from Python has the defaults.

    `logs` has the column behind each logged feature, and `flags` the column and member behind each
    flag. `descriptors` are computed from the column `smiles`. `logged_tasks` have a logged target.
    """

    dialect: Dialect = Field(default_factory=Dialect)
    id: str | None = None
    task_column: str | None = None
    logs: dict[str, str] = Field(default_factory=dict)
    flags: dict[str, tuple[str, str]] = Field(default_factory=dict)
    smiles: str | None = None
    descriptors: list[str] = Field(default_factory=list)
    logged_tasks: list[str] = Field(default_factory=list)

    @classmethod
    def of(
        cls,
        spec: DataSpec,
        features: list[str],
        flags: dict[str, list[str]],
        descriptors: list[str],
    ) -> Self:
        used = set(features)
        return cls(
            dialect=spec.dialect,
            id=spec.id,
            task_column=spec.task_column,
            logs={logged_name(column): column for column in spec.log if column in used},
            flags={
                name: (column, name.removeprefix(f"{column}="))
                for column, names in flags.items()
                for name in names
                if name in used
            },
            smiles=spec.smiles,
            descriptors=[name for name in descriptors if name in used],
            logged_tasks=[name for name, task in spec.files.items() if task.target in spec.log],
        )

    def predicts_logarithm(self, task: object = None) -> bool:
        """Whether this task's target was logged. A model of one target needs no `task`."""
        if task is None or self.task_column is not None:
            return bool(self.logged_tasks)
        return task in self.logged_tasks
