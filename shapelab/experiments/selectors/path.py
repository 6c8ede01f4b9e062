"""The BoUTS paper's choice of a penalty. Nothing here sees the test set."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shapelab.config.sweep import Point
from shapelab.experiments.jobs import Job, Runner
from shapelab.experiments.metrics import explained
from shapelab.experiments.outcome import point_cells
from shapelab.experiments.selectors.methods import Choice, Method
from shapelab.experiments.selectors.refits import refit_task
from shapelab.tables.dataset import Dataset

_KEPT_SHARE = 0.9
# A fixed number, so that the length of a path does not depend on the number of workers.
_POINTS_PER_EXTENSION = 2


class Quality(NamedTuple):
    """Of a default LightGBM on one task's features."""

    explained_variance: float
    validation_r2: float


@dataclass
class _Path:
    method: Method
    prepared: Any
    waiting: list[Point]
    further: list[Point]
    choices: list[Choice] = field(default_factory=list)
    qualities: list[dict[str, Quality]] = field(default_factory=list)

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
        last = self.choices[-1]
        going = self.first_fall() is None and any(map(last.features, last.specific))
        self.waiting = self.further[:_POINTS_PER_EXTENSION] if going else []
        del self.further[:_POINTS_PER_EXTENSION]


def trace_paths(
    methods: list[Method], train: Dataset, validation: Dataset, seed: int, runner: Runner
) -> tuple[list[Choice], pd.DataFrame]:
    """Each selector's chosen point, and `path.csv`.

    A selector that has several paths takes the one whose chosen point validates best.
    """
    jobs = [Job(f"preparing {m.name}", partial(m.prepare, train), m.name) for m in methods]
    prepared = runner.run("Preparing", jobs)
    paths = [_Path(m, own, *m.path(train)) for m, own in zip(methods, prepared, strict=True)]
    measured: dict[tuple[str, frozenset[str]], Quality] = {}
    while going := [path for path in paths if path.waiting]:
        _select(going, train, runner)
        _measure(going, measured, train, validation, seed, runner)
        for path in going:
            path.extend()

    def validated(path: _Path) -> float:
        scores = [quality.validation_r2 for quality in path.qualities[path.chosen()].values()]
        return float(np.nansum(scores))

    names = dict.fromkeys(method.name for method in methods)
    best = [max((p for p in paths if p.method.name == name), key=validated) for name in names]
    for path in best:
        if len(path.choices) > 1 and path.first_fall() is None:
            message = "explained variance never fell by 10%, so the path's last point was chosen"
            runner.warnings.append((f"path of {path.method.name}", message))
    choices = [path.choices[path.chosen()] for path in best]
    return choices, _table(paths, choices)


def _select(paths: list[_Path], train: Dataset, runner: Runner) -> None:
    points = [(path, point) for path in paths for point in path.waiting]
    jobs = [
        Job(
            f"{path.method.name} at {point}",
            partial(path.method.select, path.prepared, point),
            path.method.name,
        )
        for path, point in points
    ]
    for (path, point), selection in zip(points, runner.run("Tracing paths", jobs), strict=True):
        path.choices.append(Choice.of(path.method.name, point, selection, train))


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
    measured |= runner.run_keyed("Measuring feature sets", jobs)
    for path in paths:
        path.qualities = [
            {task: measured[task, frozenset(choice.features(task))] for task in sides}
            for choice in path.choices
        ]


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
