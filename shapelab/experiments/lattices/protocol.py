"""Score a lattice model and its baselines on held-out rows, then fit and describe a final one."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from shapelab.config.models import LatticeConfig
from shapelab.config.schema import Config
from shapelab.config.studies import CrossValidation
from shapelab.config.sweep import Point
from shapelab.experiments.jobs import Job, Runner
from shapelab.experiments.lattices.calibration import calibration_table
from shapelab.experiments.lattices.constraints import (
    constraints_of,
    cost_table,
    flattening_warnings,
)
from shapelab.experiments.lattices.curves import describe_model, postpone_bands
from shapelab.experiments.lattices.fitting import (
    FIT_COLUMNS,
    convergence_of,
    fit_lattice,
    with_labels,
)
from shapelab.experiments.lattices.folds import FoldResult, score_baseline, score_lattice
from shapelab.experiments.lattices.nested import FINAL, choose_points
from shapelab.experiments.outcome import Outcome, Score
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import Fold, final_rows, make_folds

# Each constraint takes a refit per fold. Once this many rows are held out, more would add little.
_ROWS_FOR_COSTS = 10_000
_FOLDS, _FINAL_MODEL = "Cross-validating", "Fitting the final model"


def evaluate_lattice(
    config: Config, evaluation: CrossValidation, data: Dataset, runner: Runner, outcome: Outcome
) -> None:
    model, seed, tables = config.model, config.seed, outcome.tables
    assert isinstance(model, LatticeConfig)
    listed = make_folds(data, evaluation.folds, seed)
    splits = ["test"] if data.sides is not None else [str(n + 1) for n in range(len(listed))]
    folds = dict(zip(splits, listed, strict=True))

    points: dict[str, Point] = {split: {} for split in [*folds, FINAL]}
    if config.sweep:
        points, traced = choose_points(model, config.sweep, data, folds, evaluation, seed, runner)
        tables |= traced
    chosen = {split: model.at(point) for split, point in points.items()}

    held_before = np.cumsum([0, *(len(test) for _, test in listed[:-1])])
    costed = (held_before < _ROWS_FOR_COSTS) & evaluation.constraint_costs
    jobs = {
        split: Job(f"fold {split}", partial(score_lattice, chosen[split], data, fold, costs))
        for (split, fold), costs in zip(folds.items(), costed.tolist(), strict=True)
        if split in chosen
    }
    own = runner.attempt(_FOLDS, jobs)
    runner.postpone(_FOLDS, len(folds) - len(jobs))
    results = {(model.kind, split): result for split, result in own.items()}
    tables |= _score_tables(results, data)

    # The baselines follow the config's own model: the chosen point has seen the test folds.
    results |= runner.attempt(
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
    tables |= _score_tables(results, data)

    learnt, final = final_rows(data), None
    if FINAL in chosen:
        fit = Job("final model", partial(fit_lattice, chosen[FINAL].build(), learnt))
        final = runner.attempt(_FINAL_MODEL, {FINAL: fit}).get(FINAL)
    else:
        runner.postpone(_FINAL_MODEL, 1)
    if final is None:
        postpone_bands(evaluation.bootstrap, runner)
        return
    results[model.kind, FINAL] = FoldResult({}, convergence_of(final))
    tables |= _score_tables(results, data)
    outcome.model = with_labels(final, learnt)

    if found := [result.prediction for result in own.values() if result.prediction]:
        held = _held(data, [folds[split] for split in own])
        tables["calibration"] = calibration_table(found, held, chosen[FINAL].loss == "quantile")
    if trials := {split: result.trial for split, result in own.items() if result.trial}:
        held = _held(data, [folds[split] for split in trials])
        costs = cost_table(final, constraints_of(final), list(trials.values()), held)
        tables["constraints"] = costs
        runner.warnings += flattening_warnings(costs)
    tables |= describe_model(final, learnt, evaluation.bootstrap, seed, runner)


def _score_tables(
    results: dict[tuple[str, str], FoldResult], data: Dataset
) -> dict[str, pd.DataFrame]:
    task = data.task_names[0]
    scores = [
        Score(name, task, split, metric, value)
        for (name, split), result in results.items()
        for metric, value in result.scores.items()
    ]
    fits = [(name, task, n, *r.convergence) for (name, n), r in results.items() if r.convergence]
    return {
        "scores": pd.DataFrame(scores, columns=Score._fields),
        "fits": pd.DataFrame(fits, columns=FIT_COLUMNS),
    }


def _held(data: Dataset, folds: Sequence[Fold]) -> Dataset:
    return data.take(np.concatenate([test for _, test in folds]))
