"""Stratified k-fold accuracy of the lattice model and its baselines, then a fit on all rows."""

from functools import partial

import pandas as pd

from shapelab.config.models import LatticeConfig
from shapelab.config.schema import Config
from shapelab.config.studies import CrossValidation
from shapelab.experiments.classifiers.curves import describe_terms
from shapelab.experiments.classifiers.folds import (
    Convergence,
    convergence_of,
    score_baseline,
    score_path,
)
from shapelab.experiments.classifiers.nested import sweep_nested
from shapelab.experiments.jobs import Job, Runner
from shapelab.experiments.outcome import Outcome, Score
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import make_folds


def evaluate_classifier(
    config: Config, evaluation: CrossValidation, data: Dataset, runner: Runner
) -> Outcome:
    model, seed, task = config.model, config.seed, data.task_names[0]
    assert isinstance(model, LatticeConfig) and data.classes is not None
    folds = make_folds(data, evaluation.folds, seed)
    numbered = list(enumerate(folds, start=1))

    if config.sweep:
        nested = sweep_nested(
            model, config.sweep, data, folds, evaluation.inner_folds, seed, runner
        )
        chosen, by_fold, tables = model.at(nested.chosen), nested.by_fold, nested.tables
    else:
        jobs = [Job(f"fold {n}", partial(score_path, [model], data, fold)) for n, fold in numbered]
        chosen, by_fold, tables = model, [r for (r,) in runner.run("Cross-validating", jobs)], {}
    results = {(model.kind, n): result for n, result in enumerate(by_fold, start=1)}

    # The baselines follow the config's own model: the chosen point has seen the test folds.
    results |= runner.run_keyed(
        "Fitting baselines",
        {
            (baseline.name, n): Job(
                f"{baseline.name} on fold {n}",
                partial(score_baseline, baseline, model, data, fold, seed),
            )
            for baseline in config.baselines
            for n, fold in numbered
        },
    )
    fit = partial(chosen.build().fit, data.X, data.y)
    (final,) = runner.run("Fitting the final model", [Job("final model", fit)])
    # The fit saw 0 and 1, so that shapes point to the config's positive class however labels sort.
    final.classes_ = data.classes.labels

    tables["scores"] = pd.DataFrame(
        Score(name, task, str(n), "accuracy", result.accuracy)
        for (name, n), result in results.items()
    )
    fits = [(name, task, n, *r.convergence) for (name, n), r in results.items() if r.convergence]
    tables["fits"] = pd.DataFrame(
        [*fits, (model.kind, task, "all", *convergence_of(final))],
        columns=["model", "task", "split", *Convergence._fields],
    )
    return Outcome(tables | describe_terms(final, data), final)
