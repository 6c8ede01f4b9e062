"""The BoUTS paper's protocol: select on a training set, then see what the features can predict."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
from sklearn.metrics import r2_score

from shapelab.baselines.refit import fit_lightgbm
from shapelab.config.models import ModelConfig
from shapelab.config.schema import Config, Holdout
from shapelab.core.compiled import Floats
from shapelab.experiments.jobs import Job, Runner
from shapelab.experiments.outcome import Outcome, Score
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import overlap_split


def ablate(config: Config, evaluation: Holdout, data: Dataset, runner: Runner) -> Outcome:
    sides = overlap_split(data, evaluation.split, config.seed)
    selector, final = runner.run(
        "Selecting features",
        [
            Job("selection", partial(_select, config.model, sides["train"])),
            Job("final model", partial(_select, config.model, data)),
        ],
    )

    scores, jobs = [], []
    for task in data.task_names:
        own = {name: side.task(task) for name, side in sides.items()}
        scores += _scores(config.model.kind, task, own, partial(selector.predict, tasks=task))
        universal = selector.universal_features_
        feature_sets = {
            "lightgbm_all": list(data.X),
            "lightgbm_selected": universal + selector.specific_features_[task],
            "lightgbm_universal": universal,
        }
        for name, features in feature_sets.items():
            # In the table's order, so that equal sets give equal scores.
            ordered = [feature for feature in data.X if feature in features]
            refit = partial(_refit, name, task, own, ordered, config.seed)
            jobs.append(Job(f"{name} on {task}", refit))
    scores += [score for rows in runner.run("Refitting LightGBM", jobs) for score in rows]

    unusable = [
        (task, feature, reason)
        for task, reasons in final.unusable_features_.items()
        for feature, reason in reasons.items()
    ]
    tables = {
        "scores": pd.DataFrame(scores),
        "features": final.feature_report_,
        "evaluated_features": selector.feature_report_,
        "unusable_features": pd.DataFrame(unusable, columns=["task", "feature", "reason"]),
    }
    return Outcome(tables, final)


def _select(model: ModelConfig, data: Dataset) -> Any:
    return model.build().fit(data.X, data.y, tasks=data.tasks)


def _refit(
    name: str, task: str, sides: dict[str, Dataset], features: list[str], seed: int
) -> list[Score]:
    train = sides["train"]
    predict = fit_lightgbm(train.X[features].to_numpy(), train.y, seed)
    return _scores(name, task, sides, lambda X: predict(X[features].to_numpy()))


def _scores(
    name: str, task: str, sides: dict[str, Dataset], predict: Callable[[pd.DataFrame], Floats]
) -> list[Score]:
    return [
        Score(name, task, split, "r2", float(r2_score(side.y, predict(side.X))))
        for split, side in sides.items()
    ]
