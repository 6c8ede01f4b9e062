"""Sweep a lattice model's grid, and score the choice by nested cross-validation."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from shapelab.config.models import LatticeConfig
from shapelab.config.sweep import Grid, Point, grid_points
from shapelab.experiments.classifiers.folds import Fold, FoldResult, score_path
from shapelab.experiments.jobs import Job, Runner
from shapelab.experiments.outcome import point_cells
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import make_folds


@dataclass(frozen=True)
class NestedResult:
    """`by_fold` is each outer fold's result at the point that its own inner folds chose."""

    chosen: Point
    by_fold: list[FoldResult]
    tables: dict[str, pd.DataFrame]


def sweep_nested(
    model: LatticeConfig,
    grid: Grid,
    data: Dataset,
    outer: list[Fold],
    n_inner: int,
    seed: int,
    runner: Runner,
) -> NestedResult:
    folds = {f"fold {number}": fold for number, fold in enumerate(outer, start=1)}
    for name, (train, _) in list(folds.items()):
        inner = make_folds(data.take(train), n_inner, seed, "evaluation.inner_folds")
        for number, (inner_train, inner_test) in enumerate(inner, start=1):
            folds[f"{name}, inner fold {number}"] = train[inner_train], train[inner_test]

    paths = _paths(grid)
    models = [[model.at(point) for point in path] for path in paths]
    jobs = [
        Job(f"path {number} on {name}", partial(score_path, path, data, fold))
        for name, fold in folds.items()
        for number, path in enumerate(models, start=1)
    ]
    results = [result for path in runner.run("Tracing paths", jobs) for result in path]
    points = [point for path in paths for point in path]
    accuracy = np.reshape([result.accuracy for result in results], (len(folds), len(points)))
    on_outer, on_inner = accuracy[: len(outer)], accuracy[len(outer) :]

    choices = [_best(points, each) for each in np.split(on_inner, len(outer))]
    chosen = _best(points, on_outer)
    path = pd.DataFrame(map(point_cells, points)).assign(
        accuracy=on_outer.mean(axis=0),
        accuracy_sd=on_outer.std(axis=0, ddof=1),
        chosen=np.arange(len(points)) == chosen,
    )
    path.insert(0, "point", np.arange(1, len(points) + 1))
    by_split = pd.DataFrame({"split": range(1, len(outer) + 1), "point": np.add(choices, 1)})
    by_fold = [results[fold * len(points) + choice] for fold, choice in enumerate(choices)]
    return NestedResult(points[chosen], by_fold, {"path": path, "choices": by_split})


def _paths(grid: Grid) -> list[list[Point]]:
    """A warm-started path for each combination of the parameters other than alpha and knots.

    It runs from strong to weak alpha, then back with the next number of knots, and so on. So each
    fit starts from a neighbour.
    """
    alphas = [{"alpha": alpha} for alpha in sorted(grid.get("alpha", []), reverse=True)] or [{}]
    knots = {key: grid[key] for key in grid if key.partition(".")[0] in ("n_knots", "knots")}
    if "n_knots" in knots:
        knots["n_knots"] = sorted(knots["n_knots"])
    others = {key: grid[key] for key in grid if key != "alpha" and key not in knots}
    return [
        [
            other | layout | alpha
            for turn, layout in enumerate(grid_points(knots))
            for alpha in (alphas[::-1] if turn % 2 else alphas)
        ]
        for other in grid_points(others)
    ]


def _best(points: list[Point], accuracy: np.ndarray) -> int:
    """The point with the best mean over the folds. Ties go to larger alpha, then fewer knots."""
    means = accuracy.mean(axis=0).round(12)
    return max(
        range(len(points)),
        key=lambda at: (means[at], points[at].get("alpha", 0), -points[at].get("n_knots", 0)),
    )
