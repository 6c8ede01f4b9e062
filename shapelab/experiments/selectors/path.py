"""The BoUTS paper's choice of a penalty. Nothing here sees the test set."""

import warnings
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shapelab.config.sweep import Point
from shapelab.core.selection import Selection
from shapelab.experiments.execution.keys import Keys
from shapelab.experiments.jobs import Job, Runner
from shapelab.experiments.metrics import explained
from shapelab.experiments.outcome import point_cells
from shapelab.experiments.selectors.methods import Choice, Method
from shapelab.experiments.selectors.refits import describe_parameters, refit_task
from shapelab.tables.dataset import Dataset

_KEPT_SHARE = 0.9
# A fixed number, so that the length of a path does not depend on the number of workers.
_POINTS_PER_EXTENSION = 2

# What a path's points share, such as bins, is too large to cache. Each worker makes it once.
_PREPARED: dict[str, tuple[Any, list[warnings.WarningMessage]]] = {}
_MOST_PREPARED = 3


class Quality(NamedTuple):
    """Of a default LightGBM on one task's features."""

    explained_variance: float
    validation_r2: float


@dataclass
class _Path:
    method: Method
    key: str
    waiting: list[Point]
    further: list[Point]
    choices: list[Choice] = field(default_factory=list)
    qualities: list[dict[str, Quality]] = field(default_factory=list)
    has_gaps: bool = False

    def first_fall(self) -> int | None:
        """The first point at which some task explains 10% less than at the smallest penalty."""
        for at, by_task in enumerate(self.qualities):
            for task, first in self.qualities[0].items():
                floor = _KEPT_SHARE * first.explained_variance
                if floor > 0 and by_task[task].explained_variance < floor:
                    return at
        return None

    def chosen(self) -> int:
        return (self.first_fall() or len(self.choices)) - 1

    def extend(self) -> None:
        if self.has_gaps:
            self.waiting = []
            return
        last = self.choices[-1]
        going = self.first_fall() is None and any(map(last.features, last.specific))
        self.waiting = self.further[:_POINTS_PER_EXTENSION] if going else []
        del self.further[:_POINTS_PER_EXTENSION]


def trace_paths(
    methods: list[Method], train: Dataset, validation: Dataset, seed: int, runner: Runner
) -> tuple[dict[str, Choice], pd.DataFrame]:
    """Each selector's chosen point, unless it lacks a job; and `path.csv`.

    A selector that has several paths takes the one whose chosen point validates best.
    """
    key_of = Keys()
    paths = [_Path(method, key_of((method, train)), *method.path(train)) for method in methods]
    measured: dict[tuple[str, frozenset[str]], Quality] = {}
    while going := [path for path in paths if path.waiting]:
        _select(going, train, runner)
        _measure(going, measured, train, validation, seed, runner)
        for path in going:
            path.extend()

    def validated(path: _Path) -> float:
        scores = [quality.validation_r2 for quality in path.qualities[path.chosen()].values()]
        return float(np.nansum(scores))

    choices = {}
    for name in dict.fromkeys(method.name for method in methods):
        own = [path for path in paths if path.method.name == name]
        if any(path.has_gaps for path in own):
            continue
        best = max(own, key=validated)
        choices[name] = best.choices[best.chosen()]
        if len(best.choices) > 1 and best.first_fall() is None:
            message = "explained variance never fell by 10%, so the path's last point was chosen"
            runner.warnings.append((f"path of {name}", message))
    return choices, _table(paths, list(choices.values()))


def _select(paths: list[_Path], train: Dataset, runner: Runner) -> None:
    jobs = {
        (number, at): Job(
            f"{path.method.name} at {describe_parameters(point)}",
            partial(_select_at, path.method, train, path.key, point),
            path.method.name,
        )
        for number, path in enumerate(paths)
        for at, point in enumerate(path.waiting)
    }
    found = runner.attempt("Tracing paths", jobs)
    for number, at in jobs:
        path = paths[number]
        if (number, at) in found:
            choice = Choice.of(path.method.name, path.waiting[at], found[number, at], train)
            path.choices.append(choice)
        else:
            path.has_gaps = True


def _select_at(method: Method, train: Dataset, key: str, point: Point) -> Selection:
    """`key` names the method and the data."""
    if key not in _PREPARED:
        while len(_PREPARED) >= _MOST_PREPARED:
            del _PREPARED[next(iter(_PREPARED))]
        # Which job happens to come first must not change any job's warnings.
        with warnings.catch_warnings(record=True) as caught:
            _PREPARED[key] = method.prepare(train), caught
    prepared, caught = _PREPARED[key]
    for warning in caught:
        warnings.warn(warning.message, stacklevel=1)
    return method.select(prepared, point)


def _measure(
    paths: list[_Path],
    measured: dict[tuple[str, frozenset[str]], Quality],
    train: Dataset,
    validation: Dataset,
    seed: int,
    runner: Runner,
) -> None:
    """Fill in the paths' qualities, with one refit for each feature set not yet in `measured`."""
    sides = {task: (train.task(task), validation.task(task)) for task in train.task_names}
    jobs = {
        key: Job(f"{len(key[1])} features of {task}", partial(_quality, *sides[task], key[1], seed))
        for path in paths
        for choice in path.choices
        for task in sides
        if (key := (task, frozenset(choice.features(task)))) not in measured
    }
    measured |= runner.attempt("Measuring feature sets", jobs)
    for path in paths:
        path.qualities = []
        for choice in path.choices:
            keys = [(task, frozenset(choice.features(task))) for task in sides]
            path.qualities.append({key[0]: measured[key] for key in keys if key in measured})
            path.has_gaps |= len(path.qualities[-1]) < len(sides)


def _quality(train: Dataset, validation: Dataset, features: frozenset[str], seed: int) -> Quality:
    sides = {"train": train, "validation": validation}
    found = refit_task("lightgbm", sides, features, False, seed).by_side
    return Quality(
        round(explained(found["train"], train, centred=True), 12),
        explained(found["validation"], validation),
    )


def _table(paths: list[_Path], chosen: list[Choice]) -> pd.DataFrame:
    heads, tails, numbers = [], [], dict.fromkeys((path.method.name for path in paths), 0)
    for path in paths:
        for choice, by_task in zip(path.choices, path.qualities, strict=True):
            numbers[choice.selector] += 1
            head = {"selector": choice.selector, "point": numbers[choice.selector]}
            for task, quality in by_task.items():
                heads.append(head | point_cells(choice.parameters))
                sizes = len(choice.universal), len(choice.features(task))
                tails.append((task, *sizes, quality.explained_variance, choice in chosen))
    columns = ["task", "n_universal", "n_features", "explained_variance", "chosen"]
    return pd.DataFrame(heads).join(pd.DataFrame(tails, columns=columns))
