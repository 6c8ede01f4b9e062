"""The Lattice-SVM paper's protocol: stratified k-fold accuracy, then a fit on all rows."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shapelab.config.models import ModelConfig
from shapelab.config.schema import Config, CrossValidation
from shapelab.core.compiled import Ints
from shapelab.experiments.jobs import Job, Runner
from shapelab.experiments.outcome import Outcome, Score
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import stratified_folds


def cross_validate(
    config: Config, evaluation: CrossValidation, data: Dataset, runner: Runner
) -> Outcome:
    folds = stratified_folds(data, evaluation.folds, config.seed)
    splits = {str(number): fold for number, fold in enumerate(folds, start=1)}
    everything = np.arange(len(data.y))
    jobs = [
        Job(f"fold {name}", partial(_fit, config.model, data, *fold))
        for name, fold in splits.items()
    ]
    jobs.append(Job("final model", partial(_fit, config.model, data, everything, everything)))
    fitted = dict(zip([*splits, "all"], runner.run("Cross-validating", jobs), strict=True))

    kind, task = config.model.kind, data.task_names[0]
    scores = [Score(kind, task, name, "accuracy", fitted[name][1]) for name in splits]
    fits = [
        (kind, task, name, model.status_, model.gap_, model.objective_, model.n_iter_)
        for name, (model, _) in fitted.items()
    ]
    final = fitted["all"][0]
    assert data.classes is not None
    # The fit saw 0 and 1, so that shapes point to the config's positive class however labels sort.
    final.classes_ = data.classes.labels
    fit_columns = ["model", "task", "split", "status", "gap", "objective", "n_iter"]
    tables = {
        "scores": pd.DataFrame(scores),
        "fits": pd.DataFrame(fits, columns=fit_columns),
        "terms": _term_table(final, data),
    }
    return Outcome(tables, final)


def _fit(model: ModelConfig, data: Dataset, train: Ints, test: Ints) -> tuple[Any, float]:
    """Knots and scaling are part of the fit, so they never see the test rows."""
    fitted = model.build().fit(data.X.iloc[train], data.y[train])
    return fitted, float(fitted.score(data.X.iloc[test], data.y[test]))


def _term_table(model: Any, data: Dataset) -> pd.DataFrame:
    rows = [
        (name, term.shape, len(term.knots), float(np.std(term(data.X[name]))))
        for name, term in model.terms_.items()
    ]
    return pd.DataFrame(rows, columns=["feature", "shape", "n_knots", "spread"])
