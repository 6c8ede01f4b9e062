"""Choose a point on a lattice model's grid: for each outer fold, and for the final model."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shapelab.config.models import LatticeConfig
from shapelab.config.studies import CrossValidation
from shapelab.config.sweep import Grid, Point, grid_points
from shapelab.core.errors import InputError
from shapelab.experiments.jobs import Job, Runner
from shapelab.experiments.lattices.folds import score_path
from shapelab.experiments.metrics import sign
from shapelab.experiments.outcome import point_cells
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import Fold, make_folds

FINAL = "all"
"""The name of the final model's split."""


def choose_points(
    model: LatticeConfig,
    grid: Grid,
    data: Dataset,
    outer: dict[str, Fold],
    evaluation: CrossValidation,
    seed: int,
    runner: Runner,
) -> tuple[dict[str, Point], dict[str, pd.DataFrame]]:
    """The point that each outer fold and `FINAL` chose, unless it lacks a job; and the tables."""
    metric, folds = str(evaluation.metric), {}
    for split, (train, _) in outer.items():
        inner = make_folds(data.take(train), evaluation.inner_folds, seed, "evaluation.inner_folds")
        for number, (inner_train, inner_test) in enumerate(inner, start=1):
            name = f"fold {split}, inner fold {number}"
            folds[split, name] = train[inner_train], train[inner_test]
    # The outer folds choose the final point, unless they are the user's own test rows.
    final = FINAL if data.sides is None else "test"
    if data.sides is None:
        folds |= {(final, f"fold {split}"): fold for split, fold in outer.items()}

    paths = _paths(grid)
    models = [[model.at(point) for point in path] for path in paths]
    jobs = {
        (chooser, name, number): Job(
            f"path {number} on {name}", partial(score_path, path, data, fold, metric)
        )
        for (chooser, name), fold in folds.items()
        for number, path in enumerate(models, start=1)
    }
    traced = runner.attempt("Tracing paths", jobs)
    lacking = {key[0] for key in jobs if key not in traced}
    unknown = [np.nan] * len(paths[0])
    scores = np.concatenate([traced.get(key, unknown) for key in jobs]).reshape(len(folds), -1)
    by_chooser = pd.DataFrame(scores).groupby(np.array([chooser for chooser, _ in folds]))
    means, points = by_chooser.mean(), [point for path in paths for point in path]
    best = {
        chooser: _best(points, own.to_numpy(), metric)
        for chooser, own in means.iterrows()
        if chooser not in lacking
    }

    path = pd.DataFrame(map(point_cells, points))
    path.insert(0, "point", np.arange(1, len(points) + 1))
    path[metric], path[f"{metric}_sd"] = means.loc[final], by_chooser.std().loc[final]
    path["chosen"] = np.arange(len(points)) == best.get(final)
    choices = [(split, best[split] + 1) for split in outer if split in best]
    tables = {"path": path, "choices": pd.DataFrame(choices, columns=["split", "point"])}
    choosers = {split: split for split in outer} | {FINAL: final}
    return {split: points[best[own]] for split, own in choosers.items() if own in best}, tables


def _paths(grid: Grid) -> list[list[Point]]:
    """A warm-started path for each combination of the parameters other than alpha and knots.

    It runs from strong to weak alpha, then back with the next number of knots, and so on. So each
    fit starts from a neighbour.
    """
    falling = sorted(grid.get("alpha", []), key=_size, reverse=True)
    alphas = [{"alpha": alpha} for alpha in falling] or [{}]
    knots = {key: grid[key] for key in grid if key.partition(".")[0] in ("n_knots", "knots")}
    if "n_knots" in knots:
        knots["n_knots"] = sorted(knots["n_knots"], key=_size)
    others = {key: grid[key] for key in grid if key != "alpha" and key not in knots}
    return [
        [
            other | layout | alpha
            for turn, layout in enumerate(grid_points(knots))
            for alpha in (alphas[::-1] if turn % 2 else alphas)
        ]
        for other in grid_points(others)
    ]


def _size(value: Any) -> float:
    return 0 if value in ("auto", None) else value


def _best(points: list[Point], means: np.ndarray, metric: str) -> int:
    """The point with the best mean over the folds. Ties go to larger alpha, then fewer knots."""
    if np.isnan(means).all():
        raise InputError(
            f"evaluation.metric: {metric} is undefined on every fold; choose another metric, or "
            "use fewer folds"
        )
    merit = np.nan_to_num(sign(metric) * means, nan=-np.inf)
    tied = np.flatnonzero(np.isclose(merit, merit.max(), rtol=1e-12, atol=0))
    return int(
        max(
            tied, key=lambda at: (_size(points[at].get("alpha")), -_size(points[at].get("n_knots")))
        )
    )
