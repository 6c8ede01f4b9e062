"""Refit regressors on all, selected and universal features, and score them on every side."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from shapelab.baselines.boosters import Validation
from shapelab.baselines.refit import REFITS, tune_lightgbm
from shapelab.config.models import CLASS_METRICS
from shapelab.config.sweep import Point
from shapelab.core.compiled import Floats
from shapelab.experiments.jobs import Job, Runner
from shapelab.experiments.metrics import (
    Prediction,
    as_numbers,
    count_classes,
    measure,
    variance,
)
from shapelab.experiments.outcome import Score
from shapelab.experiments.selectors.inputs import indicators
from shapelab.experiments.selectors.methods import Choice
from shapelab.selection.selector import BoUTS
from shapelab.tables.dataset import Dataset

Sides = dict[str, Dataset]
BySide = dict[str, Prediction]

# A regressor on a class's indicator can leave the range from 0 to 1.
_LEAST_CHANCE = 1e-3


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


class Refitted(NamedTuple):
    by_side: BySide
    parameters: Point


def describe_parameters(parameters: Point) -> str:
    return ", ".join(
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in parameters.items()
    )


def score_refits(
    choices: list[Choice],
    selector: BoUTS,
    lattices: dict[str, BySide],
    refits: dict[str, str],
    tasks: dict[str, Sides],
    *,
    tune: bool,
    seed: int,
    runner: Runner,
) -> dict[str, pd.DataFrame]:
    """The tables `scores`, `models` and `predictions`.

    The first choice is that of `selector`, and `lattices` has each task's predictions from the
    `explain` section. `refits` maps names to kinds. With `tune`, LightGBM's settings are chosen on
    the validation set.
    """
    main, planned, jobs = choices[0], [], {}
    for task, own in tasks.items():
        for refit, kind in refits.items():
            sets: list[tuple[str, Choice | None, str, list[str]]]
            sets = [(f"{refit}_all", None, "all", list(own["train"].X))]
            for choice in choices:
                prefix = refit if choice is main else f"{choice.selector}_{refit}"
                sets.append((f"{prefix}_selected", choice, "selected", choice.features(task)))
                sets.append((f"{prefix}_universal", choice, "universal", choice.universal))
            for name, source, feature_set, features in sets:
                key = (task, kind, frozenset(features))
                if key not in jobs:
                    jobs[key] = Job(
                        f"{name} on {task}", partial(refit_task, kind, own, key[2], tune, seed)
                    )
                planned.append((key, name, source, refit, feature_set))
    fitted = runner.attempt("Refitting", jobs)

    results = []
    for task, own in tasks.items():
        trees = {name: _own_prediction(selector, side) for name, side in own.items()}
        model = _model(main.selector, task, main, "", "selected", len(main.features(task)), {})
        results.append((model, trees))
        if task in lattices:
            results.append((model._replace(model="lattice"), lattices[task]))
    for key, name, source, refit, feature_set in planned:
        if key in fitted:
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


def _own_prediction(selector: BoUTS, data: Dataset) -> Prediction:
    task = data.task_names[0]
    if data.classes is None:
        return Prediction(selector.predict(data.X, task))
    known = selector.task_classes_[task].tolist()
    chances = pd.DataFrame(selector.predict_proba(data.X, task), columns=known)
    return _likeliest(chances.reindex(columns=data.classes.labels, fill_value=0.0).to_numpy())


def refit_task(
    kind: str, sides: Sides, features: Collection[str], tune: bool, seed: int
) -> Refitted:
    """Classes get a regressor for each one's indicator, as in the selector's gains."""
    train, validation = sides["train"], sides["validation"]
    columns = train.X.columns.isin(features)
    X = {
        name: indicators(side.X.loc[:, columns], train.X).matrix.astype(float)
        for name, side in sides.items()
    }
    fitted: list[Callable[[Floats], Floats]] = []
    parameters: Point = {}
    for y, y_validation in zip(_regressed(train), _regressed(validation), strict=True):
        if tune and kind == "lightgbm":
            held = Validation(X["validation"], y_validation, validation.weights)
            predict, parameters = tune_lightgbm(X["train"], y, held, seed, train.weights)
        else:
            predict = REFITS[kind](X["train"], y, seed, train.weights)
        fitted.append(predict)

    def predicted(rows: Floats) -> Prediction:
        outputs = np.column_stack([predict(rows) for predict in fitted])
        if train.classes is None:
            return Prediction(outputs[:, 0])
        if len(fitted) == 1:
            outputs = np.hstack([1 - outputs, outputs])
        chances = np.maximum(outputs, _LEAST_CHANCE)
        return _likeliest(chances / chances.sum(axis=1, keepdims=True))

    by_side = {name: predicted(rows) for name, rows in X.items()}
    return Refitted(by_side, dict(parameters) if len(fitted) == 1 else {})


def _regressed(data: Dataset) -> Floats:
    """A row for each regressor. Two classes need only one."""
    return as_numbers(data).T[int(count_classes(data) == 2) :]


def _likeliest(chances: Floats) -> Prediction:
    return Prediction(chances.argmax(axis=1), chances, chances)


def _tables(
    results: list[tuple[Model, BySide]], tasks: dict[str, Sides]
) -> dict[str, pd.DataFrame]:
    scores, predictions = [], []
    for model, by_side in results:
        sides = tasks[model.task]
        for name, side in sides.items():
            rows = _rows(by_side[name], side, sides["train"])
            metrics = {
                "r2": measure("r2", by_side[name], side),
                "nae": np.average(rows["error"], weights=side.weights),
            }
            if side.classes is not None:
                metrics |= {each: measure(each, by_side[name], side) for each in CLASS_METRICS}
            scores += [
                Score(model.model, model.task, name, m, float(v)) for m, v in metrics.items()
            ]
            if name == "test" and np.isfinite(rows["prediction"]).all():
                predictions.append(pd.DataFrame({"model": model.model, "task": model.task} | rows))
    return {
        "scores": pd.DataFrame(scores),
        "models": pd.DataFrame([model for model, _ in results]),
        "predictions": pd.concat(predictions),
    }


def _rows(found: Prediction, data: Dataset, train: Dataset) -> dict[str, np.ndarray]:
    """Of two classes, the target is the later one's indicator; of more, the row's own class's."""
    target, prediction = data.y, found.values
    if data.classes is not None:
        codes = np.ones_like(data.y) if count_classes(data) == 2 else data.y
        target, prediction = (data.y == codes).astype(float), np.full(len(codes), np.nan)
        if found.probabilities is not None:
            prediction = found.probabilities[np.arange(len(codes)), codes.astype(int)]
    scale = sum(variance(column, train.weights) for column in _regressed(train)) ** 0.5
    return {
        "row": data.X.index.to_numpy(),
        "group": data.groups,
        "weight": np.ones(len(target)) if data.weights is None else data.weights,
        "target": target,
        "prediction": prediction,
        "error": np.abs(prediction - target) / (scale or 1.0),
    }
