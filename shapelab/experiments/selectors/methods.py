"""BoUTS and the baseline selectors behind one interface, in terms of task and column names."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from shapelab.baselines.selectors import SelectorBaseline
from shapelab.config.models import BoUTSConfig
from shapelab.config.sweep import Point
from shapelab.core.compiled import Floats, Ints
from shapelab.core.selection import Selection
from shapelab.selection.boosting import boost
from shapelab.selection.preparation import PreparedTasks, prepare_tasks
from shapelab.selection.summary import universal_positions
from shapelab.tables.dataset import Dataset

# An extended path grows by at least this factor a step, however fine the user's own steps are.
_LEAST_STEP = 1.5


@dataclass(frozen=True)
class Choice:
    """The features that a selector chose with some parameters."""

    selector: str
    parameters: Point
    universal: list[str]
    specific: dict[str, list[str]]

    @classmethod
    def of(cls, selector: str, parameters: Point, selection: Selection, data: Dataset) -> "Choice":
        names = data.X.columns
        by_task = zip(sorted(data.task_names), selection.specific, strict=True)
        specific = {task: names[own].tolist() for task, own in by_task}
        return cls(selector, parameters, names[selection.universal].tolist(), specific)

    def features(self, task: str) -> list[str]:
        return self.universal + self.specific[task]


class Method(Protocol):
    @property
    def name(self) -> str: ...

    def prepare(self, data: Dataset) -> Any:
        """The work that every point of a path shares."""

    def select(self, prepared: Any, parameters: Point) -> Selection: ...

    def path(self, data: Dataset) -> tuple[list[Point], list[Point]]:
        """The points to try, from most features to fewest, and those that may extend them."""


@dataclass(frozen=True)
class Bouts:
    """`fixed` holds any swept parameters that stay the same along this path of `penalties`."""

    model: BoUTSConfig
    fixed: Point
    penalties: list[float] | None = None

    @property
    def name(self) -> str:
        return self.model.kind

    def prepare(self, data: Dataset) -> PreparedTasks:
        return prepare_tasks(*_task_arrays(data), list(data.X), self.model.at(self.fixed))

    def select(self, prepared: PreparedTasks, parameters: Point) -> Selection:
        fits = boost(prepared, self.model.at(parameters))
        universal = universal_positions(fits)
        return Selection(
            universal, [[f for f in fit.entered if f not in universal] for fit in fits]
        )

    def path(self, data: Dataset) -> tuple[list[Point], list[Point]]:
        if self.penalties is None:
            return [self.fixed | {"penalty": self.model.penalty}], []
        *earlier, last = given = sorted(self.penalties)
        step = max(last / earlier[-1], _LEAST_STEP) if earlier and earlier[-1] else 2.0
        further = []
        # No gain exceeds a task's number of rows, so a larger penalty changes nothing more.
        most_gain = np.unique(data.tasks, return_counts=True)[1].max()
        while last < most_gain:
            last = float(f"{(last or 1 / step) * step:.12g}")
            further.append(last)
        return (
            [self.fixed | {"penalty": penalty} for penalty in given],
            [self.fixed | {"penalty": penalty} for penalty in further],
        )


@dataclass(frozen=True)
class Rival:
    """A baseline selector."""

    name: str
    baseline: SelectorBaseline

    def prepare(self, data: Dataset) -> Any:
        return self.baseline.prepare(*_task_arrays(data))

    def select(self, prepared: Any, parameters: Point) -> Selection:
        return self.baseline.select(prepared, parameters)

    def path(self, data: Dataset) -> tuple[list[Point], list[Point]]:
        baseline = self.baseline
        points = [baseline.parameters(at) for at in range(int(baseline.positions[1]) + 1)]
        return points[: baseline.n_points], points[baseline.n_points :]

    def match(self, data: Dataset, n_universal: int) -> Choice:
        """The sparsest selection with `n_universal` common features, found by bisection.

        If several enter at once, the weakest count as specific. If the path never has enough, its
        densest point is returned.
        """
        prepared = self.prepare(data)
        dense, sparse = self.baseline.positions
        found = None
        while sparse - dense > 0.02:
            middle = (dense + sparse) / 2
            selection = self.select(prepared, self.baseline.parameters(middle))
            if len(selection.universal) >= n_universal:
                dense, found = middle, selection
            else:
                sparse = middle
        parameters = self.baseline.parameters(dense)
        universal, specific = found or self.select(prepared, parameters)
        cut = Selection(universal[:n_universal], [universal[n_universal:] + s for s in specific])
        return Choice.of(self.name, parameters, cut, data)


def _task_arrays(data: Dataset) -> tuple[Floats, list[Ints], list[Floats]]:
    """Tasks are in sorted order, as in the estimator, so that both make the same selection."""
    rows = [np.flatnonzero(data.tasks == task) for task in sorted(data.task_names)]
    return data.X.to_numpy(), rows, [data.y[own] for own in rows]
