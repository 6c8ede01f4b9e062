"""Score a lattice model and its baselines on held-out rows, then fit and describe a final one."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from shapelab.config.models import LatticeConfig
from shapelab.config.schema import Config
from shapelab.config.studies import CrossValidation
from shapelab.experiments.jobs import Job, Runner
from shapelab.experiments.lattices.calibration import calibration_table
from shapelab.experiments.lattices.constraints import (
    constraints_of,
    cost_table,
    flattening_warnings,
)
from shapelab.experiments.lattices.curves import describe_model
from shapelab.experiments.lattices.fitting import (
    FIT_COLUMNS,
    convergence_of,
    fit_lattice,
    with_labels,
)
from shapelab.experiments.lattices.folds import score_baseline, score_lattice
from shapelab.experiments.lattices.nested import choose_points
from shapelab.experiments.outcome import Outcome, Score
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import Fold, final_rows, make_folds

# Each constraint takes a refit per fold. Once this many rows are held out, more would add little.
_ROWS_FOR_COSTS = 10_000


def evaluate_lattice(
    config: Config, evaluation: CrossValidation, data: Dataset, runner: Runner
) -> Outcome:
    model, seed, task = config.model, config.seed, data.task_names[0]
    assert isinstance(model, LatticeConfig)
    listed = make_folds(data, evaluation.folds, seed)
    splits = ["test"] if data.sides is not None else [str(n + 1) for n in range(len(listed))]
    folds = dict(zip(splits, listed, strict=True))

    chosen, by_fold = model, [model] * len(folds)
    tables: dict[str, pd.DataFrame] = {}
    if config.sweep:
        choices = choose_points(model, config.sweep, data, folds, evaluation, seed, runner)
        chosen, by_fold = model.at(choices.final), [model.at(point) for point in choices.by_fold]
        tables |= choices.tables
    held_before = np.cumsum([0, *(len(test) for _, test in listed[:-1])])
    costed = int(np.sum(held_before < _ROWS_FOR_COSTS)) if evaluation.constraint_costs else 0
    jobs = [
        Job(f"fold {split}", partial(score_lattice, by_fold[at], data, fold, at < costed))
        for at, (split, fold) in enumerate(folds.items())
    ]
    own = runner.run("Cross-validating", jobs)
    results = {(model.kind, split): result for split, result in zip(folds, own, strict=True)}

    # The baselines follow the config's own model: the chosen point has seen the test folds.
    results |= runner.run_keyed(
        "Fitting baselines",
        {
            (baseline.name, split): Job(
                f"{baseline.name} on fold {split}",
                partial(score_baseline, baseline, model, data, fold, seed),
            )
            for baseline in config.baselines
            for split, fold in folds.items()
        },
    )
    learnt = final_rows(data)
    fit = Job("final model", partial(fit_lattice, chosen.build(), learnt))
    (final,) = runner.run("Fitting the final model", [fit])

    tables["scores"] = pd.DataFrame(
        Score(name, task, split, metric, value)
        for (name, split), result in results.items()
        for metric, value in result.scores.items()
    )
    fits = [(name, task, n, *r.convergence) for (name, n), r in results.items() if r.convergence]
    fits.append((model.kind, task, "all", *convergence_of(final)))
    tables["fits"] = pd.DataFrame(fits, columns=FIT_COLUMNS)
    found = [result.prediction for result in own if result.prediction]
    tables["calibration"] = calibration_table(found, _held(data, listed), chosen.loss == "quantile")
    if trials := [result.trial for result in own if result.trial]:
        held = _held(data, listed[:costed])
        tables["constraints"] = cost_table(final, constraints_of(final), trials, held)
        runner.warnings += flattening_warnings(tables["constraints"])
    tables |= describe_model(final, learnt, evaluation.bootstrap, seed, runner)
    return Outcome(tables, with_labels(final, chosen, learnt))


def _held(data: Dataset, folds: Sequence[Fold]) -> Dataset:
    return data.take(np.concatenate([test for _, test in folds]))
