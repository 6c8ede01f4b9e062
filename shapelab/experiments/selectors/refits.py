"""Refit regressors on all, selected and universal features, and score them on every side."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from shapelab.baselines.refit import REFITS, tune_lightgbm
from shapelab.config.sweep import Point
from shapelab.core.compiled import Floats
from shapelab.experiments.jobs import Job, Runner
from shapelab.experiments.outcome import Score
from shapelab.experiments.selectors.methods import Choice
from shapelab.tables.dataset import Dataset

Sides = dict[str, Dataset]


class Model(NamedTuple):
    """A row of `models.csv`."""

    model: str
    task: str
    selector: str
    refit: str
    feature_set: str
    n_features: int
    n_universal: int
    parameters: str


class Predictions(NamedTuple):
    by_side: dict[str, Floats]
    parameters: Point


def describe_parameters(parameters: Point) -> str:
    return ", ".join(
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in parameters.items()
    )


def score_refits(
    choices: list[Choice],
    own_predict: Callable[..., Floats],
    refits: dict[str, str],
    sides: Sides,
    *,
    tune: bool,
    seed: int,
    runner: Runner,
) -> dict[str, pd.DataFrame]:
    """The tables `scores`, `models` and `predictions`.

    The first choice is the main model's, and `own_predict` is that model's prediction. `refits`
    maps names to kinds. With `tune`, LightGBM's settings are chosen on the validation set.
    """
    main, everything = choices[0], list(sides["train"].X)
    tasks = {
        t: {name: side.task(t) for name, side in sides.items()} for t in sides["train"].task_names
    }
    planned, jobs = [], {}
    for task, own in tasks.items():
        for refit, kind in refits.items():
            sets: list[tuple[str, Choice | None, str, list[str]]]
            sets = [(f"{refit}_all", None, "all", everything)]
            for choice in choices:
                prefix = refit if choice is main else f"{choice.selector}_{refit}"
                sets.append((f"{prefix}_selected", choice, "selected", choice.features(task)))
                sets.append((f"{prefix}_universal", choice, "universal", choice.universal))
            for name, source, feature_set, features in sets:
                key = (task, kind, frozenset(features))
                if key not in jobs:
                    jobs[key] = Job(
                        f"{name} on {task}", partial(_refit, kind, own, key[2], tune, seed)
                    )
                planned.append((key, name, source, refit, feature_set))
    fitted = runner.run_keyed("Refitting", jobs)

    results = []
    for task, own in tasks.items():
        model = _model(main.selector, task, main, "", "selected", len(main.features(task)), {})
        results.append((model, {name: own_predict(side.X, task) for name, side in own.items()}))
    for key, name, source, refit, feature_set in planned:
        by_side, parameters = fitted[key]
        model = _model(name, key[0], source, refit, feature_set, len(key[2]), parameters)
        results.append((model, by_side))
    results.sort(key=lambda result: list(tasks).index(result[0].task))
    return _tables(results, tasks)


def _model(
    name: str,
    task: str,
    source: Choice | None,
    refit: str,
    feature_set: str,
    size: int,
    tuned: Point,
) -> Model:
    selector, n_universal = (source.selector, len(source.universal)) if source else ("", 0)
    parameters = describe_parameters((source.parameters if source else {}) | tuned)
    return Model(name, task, selector, refit, feature_set, size, n_universal, parameters)


def _refit(kind: str, sides: Sides, features: frozenset[str], tune: bool, seed: int) -> Predictions:
    X = {name: side.X.to_numpy()[:, side.X.columns.isin(features)] for name, side in sides.items()}
    y = sides["train"].y
    if tune and kind == "lightgbm":
        predict, parameters = tune_lightgbm(
            X["train"], y, X["validation"], sides["validation"].y, seed
        )
    else:
        predict, parameters = REFITS[kind](X["train"], y, seed), {}
    return Predictions({name: predict(rows) for name, rows in X.items()}, dict(parameters))


def _tables(
    results: list[tuple[Model, dict[str, Floats]]], tasks: dict[str, Sides]
) -> dict[str, pd.DataFrame]:
    scores, predictions = [], []
    for model, by_side in results:
        sides, names = tasks[model.task], {"model": model.model, "task": model.task}
        scale = sides["train"].y.std() or 1.0
        errors = {name: np.abs(by_side[name] - side.y) / scale for name, side in sides.items()}
        for name, side in sides.items():
            metrics = {"r2": r2_score(side.y, by_side[name]), "nae": errors[name].mean()}
            scores += [
                Score(model.model, model.task, name, m, float(v)) for m, v in metrics.items()
            ]
        test = sides["test"]
        rows = {"row": test.X.index, "group": test.groups, "target": test.y}
        fitted = {"prediction": by_side["test"], "error": errors["test"]}
        predictions.append(pd.DataFrame(names | rows | fitted))
    return {
        "scores": pd.DataFrame(scores),
        "models": pd.DataFrame([model for model, _ in results]),
        "predictions": pd.concat(predictions),
    }
