"""Select on a training set, see what the features can predict, then select on all rows."""

from functools import partial
from typing import Any

import pandas as pd

from shapelab.baselines.selectors import SelectorBaseline
from shapelab.config.baselines import Refit
from shapelab.config.models import BoUTSConfig
from shapelab.config.schema import Config
from shapelab.config.studies import Holdout
from shapelab.config.sweep import grid_points
from shapelab.experiments.jobs import Job, Runner
from shapelab.experiments.lattices.explain import explain_selection
from shapelab.experiments.outcome import Outcome
from shapelab.experiments.selectors import views
from shapelab.experiments.selectors.inputs import fit_selector
from shapelab.experiments.selectors.methods import Bouts, Choice, Method, Rival
from shapelab.experiments.selectors.path import trace_paths
from shapelab.experiments.selectors.recovery import study_recovery
from shapelab.experiments.selectors.refits import score_refits
from shapelab.experiments.selectors.stability import study_stability
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import final_rows, holdout_split


def evaluate_selector(
    config: Config, evaluation: Holdout, data: Dataset, runner: Runner
) -> Outcome:
    model, seed, grid = config.model, config.seed, config.sweep
    assert isinstance(model, BoUTSConfig)
    sides = holdout_split(data, evaluation.split, seed)
    data, train, tables = final_rows(data), sides["train"], {}
    tasks = {
        task: {name: own.task(task) for name, own in sides.items()} for task in data.task_names
    }
    rivals = [
        Rival(baseline.name, baseline.settings)
        for baseline in config.baselines
        if isinstance(baseline.settings, SelectorBaseline)
    ]
    if grid:
        others = grid_points({key: grid[key] for key in grid if key != "penalty"})
        paths = [
            path for fixed in others for path in Bouts.along(model, fixed, grid.get("penalty"))
        ]
        choices, tables["path"] = trace_paths(
            [*paths, *rivals], train, sides["validation"], seed, runner
        )
        model = model.at(choices[0].parameters)

    selector, final = runner.run(
        "Selecting features",
        [
            Job("selection", partial(fit_selector, model, train), "" if grid else model.kind),
            Job("final model", partial(fit_selector, model, data)),
        ],
    )
    if not grid:
        universal, specific = selector.universal_features_, selector.specific_features_
        jobs = [Job(r.name, partial(r.match, train, len(universal)), r.name) for r in rivals]
        choices = [Choice(model.kind, {"penalty": model.penalty}, universal, specific)]
        choices += runner.run("Matching baselines", jobs)

    refits = {"lightgbm": "lightgbm"}
    refits |= {
        each.name: each.kind for each in config.baselines if isinstance(each.settings, Refit)
    }
    saved, lattices = final, {}
    if config.explain:
        found = explain_selection(
            config.explain, evaluation, (selector, tasks), (final, data), seed, runner
        )
        saved, lattices = found.model, found.predictions
        tables |= found.tables
    tables |= score_refits(
        choices, selector, lattices, refits, tasks, tune=bool(grid), seed=seed, runner=runner
    )
    tables |= _feature_tables(final, choices, data.task_names)
    tables |= _describe(config, choices[0], data, train, runner)
    if config.stability:
        tables |= study_stability(
            model, data, evaluation.split, config.stability.repeats, seed, runner
        )
    if config.recovery and config.data.simulation:
        methods: list[Method] = [*Bouts.along(model, {}, config.recovery.penalties), *rivals]
        tables["recovery"] = study_recovery(
            methods, config.data.simulation, config.recovery.repeats, seed, runner
        )
    return Outcome(tables, saved)


def _feature_tables(final: Any, choices: list[Choice], tasks: list[str]) -> dict[str, pd.DataFrame]:
    evaluated = [
        (choice.selector, task, feature, "universal" if feature in choice.universal else "specific")
        for choice in choices
        for task in tasks
        for feature in choice.features(task)
    ]
    unusable = [
        (task, feature, reason)
        for task, reasons in final.unusable_features_.items()
        for feature, reason in reasons.items()
    ]
    substitutes = [
        (feature, *other)
        for feature, others in final.near_substitutes_.items()
        for other in others.items()
    ]
    return {
        "features": final.feature_report_,
        "substitutes": pd.DataFrame(substitutes, columns=["feature", "substitute", "correlation"]),
        "limits": final.task_report_,
        "evaluated_features": pd.DataFrame(
            evaluated, columns=["selector", "task", "feature", "role"]
        ),
        "unusable_features": pd.DataFrame(unusable, columns=["task", "feature", "reason"]),
    }


def _describe(
    config: Config, choice: Choice, data: Dataset, train: Dataset, runner: Runner
) -> dict[str, pd.DataFrame]:
    jobs = [
        Job("target correlations", partial(views.target_correlations, data)),
        Job("feature clusters", partial(views.feature_clusters, choice, train, config.seed)),
    ]
    if config.tsne:
        jobs.append(Job("t-SNE", partial(views.tsne_map, data, config.tsne.rows, config.seed)))
    return {
        name: table
        for each in runner.run("Describing the data", jobs)
        for name, table in each.items()
    }
