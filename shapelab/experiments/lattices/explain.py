"""A selector's `explain` section: a lattice model per task, to be scored and to be saved."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
from sklearn.base import clone

from shapelab.config.explain import ExplainConfig
from shapelab.config.studies import Holdout
from shapelab.experiments.jobs import Job, Runner
from shapelab.experiments.lattices.constraints import (
    constraints_of,
    cost_table,
    flattening_warnings,
    try_freeing,
)
from shapelab.experiments.lattices.curves import describe_model, postpone_bands
from shapelab.experiments.lattices.fitting import (
    FIT_COLUMNS,
    Convergence,
    convergence_of,
    fit_lattice,
    with_labels,
)
from shapelab.experiments.metrics import Prediction, count_classes, predict
from shapelab.explain.estimator import SelectThenShape, selected_features
from shapelab.explain.narrowing import Lattice, training_columns, without_infinity
from shapelab.selection.selector import BoUTS
from shapelab.tables.dataset import Dataset

SHAPING = "Shaping the selected features"


@dataclass(frozen=True)
class Explanation:
    """`predictions` are by task and side, from the models that saw the training set alone.

    There is no `model` if a task lacks its own.
    """

    predictions: dict[str, dict[str, Prediction]]
    tables: dict[str, pd.DataFrame]
    model: SelectThenShape | None


def explain_selection(
    section: ExplainConfig,
    evaluation: Holdout,
    evaluated: tuple[BoUTS, dict[str, dict[str, Dataset]]],
    final: tuple[BoUTS, Dataset],
    seed: int,
    runner: Runner,
) -> Explanation:
    """`evaluated` is the selector of the training set, with each task's three sets."""
    (selector, sides), (final_selector, data) = evaluated, final
    model = SelectThenShape(clone(final_selector), section.build(), task_shapes=section.task_shapes)
    on_training, on_all = model._lattices(selector), model._lattices(final_selector)
    jobs, rows = {}, {}
    for task in data.task_names:
        own = dict(sides[task])
        own["train"] = _narrowed(own["train"], selected_features(selector, task))
        rows[task] = _narrowed(data.task(task), selected_features(final_selector, task))
        scoring = partial(_evaluate, on_training[task], own, evaluation.constraint_costs)
        jobs[task, "train"] = Job[Any](f"lattice on {task}", scoring)
        jobs[task, "all"] = Job(
            f"final model of {task}", partial(fit_lattice, on_all[task], rows[task])
        )
    results = runner.attempt(SHAPING, jobs)

    parts, fits, predictions, models = defaultdict(list), [], {}, {}
    for task, learnt in rows.items():
        if (task, "train") in results:
            predictions[task], convergence, costs = results[task, "train"]
            fits.append((section.kind, task, "train", *convergence))
            if costs is not None:
                parts["constraints"].append(costs)
                runner.warnings += flattening_warnings(costs)
        if (fitted := results.get((task, "all"))) is None:
            postpone_bands(evaluation.bootstrap, runner)
            continue
        fits.append((section.kind, task, "all", *convergence_of(fitted)))
        for name, table in describe_model(
            fitted, learnt, evaluation.bootstrap, seed, runner
        ).items():
            parts[name].append(table)
        models[task] = with_labels(fitted, learnt)
    tables = {name: pd.concat(own) for name, own in parts.items()}
    tables["fits"] = pd.DataFrame(fits, columns=FIT_COLUMNS)
    whole = model._record(final_selector, models) if len(models) == len(rows) else None
    return Explanation(predictions, tables, whole)


def _narrowed(data: Dataset, features: list[Any]) -> Dataset:
    return replace(data, X=training_columns(data.X, features))


def _evaluate(
    model: Lattice, sides: dict[str, Dataset], costs: bool
) -> tuple[dict[str, Prediction], Convergence, pd.DataFrame | None]:
    train = sides["train"]
    sides = {name: replace(s, X=without_infinity(s.X[list(train.X)])) for name, s in sides.items()}
    fitted, table = fit_lattice(model, train), None
    if costs and (declared := constraints_of(fitted, declared_only=True)):
        trial = try_freeing(fitted, declared, train, sides["validation"])
        table = cost_table(fitted, declared, [trial], sides["validation"])
    found = {name: predict(fitted, side.X, count_classes(train)) for name, side in sides.items()}
    return found, convergence_of(fitted), table
