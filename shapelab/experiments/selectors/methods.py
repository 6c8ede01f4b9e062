"""BoUTS and the baseline selectors behind one interface, in terms of task and column names."""

import warnings
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from shapelab.baselines.selectors import SelectorBaseline
from shapelab.config.baselines import Baseline
from shapelab.config.models import BoUTSConfig
from shapelab.config.sweep import Point
from shapelab.core.cells import row_weights
from shapelab.core.compiled import Ints
from shapelab.core.errors import InputError
from shapelab.core.selection import Selection
from shapelab.experiments.selectors.inputs import indicators, prepare_selector
from shapelab.selection.boosting import boost
from shapelab.selection.fitted import final_rules
from shapelab.selection.preparation import PreparedTasks
from shapelab.tables.dataset import Dataset

# An extended path grows by at least this factor a step, however fine the user's own steps are.
_LEAST_STEP = 1.5


class Choice(NamedTuple):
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
    # They change no job's result, so a longer path finds its earlier points in the cache.
    penalties: list[float] | None = field(default=None, compare=False)

    @classmethod
    def along(cls, model: BoUTSConfig, fixed: Point, penalties: list[Any] | None) -> list["Bouts"]:
        """The numbers form one path. "auto" and penalties by task are each a path of one point."""
        numbers = [each for each in penalties or [] if isinstance(each, int | float)]
        others = [fixed | {"penalty": each} for each in penalties or [] if each not in numbers]
        paths = [cls(model, fixed, numbers or None)] if numbers or not others else []
        return paths + [cls(model, point) for point in others]

    @property
    def name(self) -> str:
        return self.model.kind

    def prepare(self, data: Dataset) -> PreparedTasks:
        return prepare_selector(self.model.at(self.fixed), data)

    def select(self, prepared: PreparedTasks, parameters: Point) -> Selection:
        settings = self.model.at(parameters)
        return boost(prepared, final_rules(prepared, settings), settings).selection()

    def path(self, data: Dataset) -> tuple[list[Point], list[Point]]:
        if self.penalties is None:
            return [{"penalty": self.model.penalty} | self.fixed], []
        *earlier, last = given = sorted(self.penalties)
        step = max(last / earlier[-1], _LEAST_STEP) if earlier and earlier[-1] else 2.0
        further = []
        # No gain exceeds a task's weight, so a larger penalty changes nothing more.
        weights = row_weights(data.weights, len(data.y))
        most_gain = max(weights[data.tasks == task].sum() for task in data.task_names)
        while last < most_gain:
            last = float(f"{(last or 1 / step) * step:.12g}")
            further.append(last)
        return (
            [self.fixed | {"penalty": penalty} for penalty in given],
            [self.fixed | {"penalty": penalty} for penalty in further],
        )


def check_rivals(baselines: list[Baseline], data: Dataset) -> None:
    names = [each.name for each in baselines if isinstance(each.settings, SelectorBaseline)]
    for task, classes in data.task_classes.items():
        if names and len(classes.labels) > 2:
            raise InputError(
                f"baselines: {names[0]} takes numbers or two classes, but task {task!r} has "
                f"{len(classes.labels)}; set data.positive or remove this baseline"
            )


@dataclass(frozen=True)
class Rival:
    """A baseline selector. It sees two classes as 0 and 1, and a category as its indicators."""

    name: str
    baseline: SelectorBaseline

    def prepare(self, data: Dataset) -> tuple[Any, Ints]:
        if data.weights is not None:
            warnings.warn(f"{self.name} selects without the rows' weights", stacklevel=1)
        # Tasks are in sorted order, as in the estimator.
        rows = [np.flatnonzero(data.tasks == task) for task in sorted(data.task_names)]
        X, sources = indicators(data.X, data.X)
        return self.baseline.prepare(X, rows, [data.y[own].astype(float) for own in rows]), sources

    def select(self, prepared: tuple[Any, Ints], parameters: Point) -> Selection:
        """A task has a category if it has any of its indicators."""
        state, sources = prepared
        shared, own = self.baseline.select(state, parameters)
        used = [list(dict.fromkeys(sources[shared + each].tolist())) for each in own]
        universal = [at for at in used[0] if all(at in each for each in used)]
        return Selection(universal, [[at for at in each if at not in universal] for each in used])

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
