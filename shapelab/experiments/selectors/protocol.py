"""Select on a training set, see what the features can predict, then select on all rows."""

from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd

from shapelab.baselines.selectors import SelectorBaseline
from shapelab.config.baselines import Refit
from shapelab.config.models import BoUTSConfig
from shapelab.config.schema import Config
from shapelab.config.studies import Holdout
from shapelab.config.sweep import grid_points
from shapelab.experiments.jobs import Job, Runner, Unfinished
from shapelab.experiments.lattices.explain import SHAPING, explain_selection
from shapelab.experiments.outcome import Outcome
from shapelab.experiments.selectors import views
from shapelab.experiments.selectors.inputs import fit_selector
from shapelab.experiments.selectors.methods import Bouts, Choice, Method, Rival
from shapelab.experiments.selectors.path import trace_paths
from shapelab.experiments.selectors.recovery import study_recovery
from shapelab.experiments.selectors.refits import Sides, score_refits
from shapelab.experiments.selectors.stability import study_stability
from shapelab.selection.selector import BoUTS
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import final_rows, holdout_split

_DESCRIBING = "Describing the data"


def evaluate_selector(
    config: Config, evaluation: Holdout, data: Dataset, runner: Runner, outcome: Outcome
) -> None:
    model, seed, grid, tables = config.model, config.seed, config.sweep, outcome.tables
    assert isinstance(model, BoUTSConfig)
    sides = holdout_split(data, evaluation.split, seed)
    data, train = final_rows(data), sides["train"]
    rivals = [
        Rival(baseline.name, baseline.settings)
        for baseline in config.baselines
        if isinstance(baseline.settings, SelectorBaseline)
    ]
    choices: dict[str, Choice] = {}
    if grid:
        others = grid_points({key: grid[key] for key in grid if key != "penalty"})
        paths = [
            path for fixed in others for path in Bouts.along(model, fixed, grid.get("penalty"))
        ]
        choices, tables["path"] = trace_paths(
            [*paths, *rivals], train, sides["validation"], seed, runner
        )
        if model.kind not in choices:
            raise Unfinished
        model = model.at(choices[model.kind].parameters)

    jobs = {
        "train": Job("selection", partial(fit_selector, model, train), "" if grid else model.kind),
        "all": Job("final model", partial(fit_selector, model, data)),
    }
    selectors = runner.attempt("Selecting features", jobs)
    if "all" in selectors:
        tables |= _final_tables(selectors["all"])
        outcome.model = None if config.explain else selectors["all"]
    with runner.part("Refitting"):
        if "train" not in selectors:
            raise Unfinished
        choices = choices or _matched(model, selectors["train"], rivals, train, runner)
        tables["evaluated_features"] = _evaluated_features(choices, data.task_names)
        _score(config, list(choices.values()), selectors, sides, data, runner, outcome)
    tables |= _describe(config, choices.get(model.kind), data, train, runner)
    if config.stability:
        with runner.part("The rest of the stability study"):
            tables |= study_stability(
                model, data, evaluation.split, config.stability.repeats, seed, runner
            )
    if config.recovery and config.data.simulation:
        methods: list[Method] = [*Bouts.along(model, {}, config.recovery.penalties), *rivals]
        with suppress(Unfinished):
            tables["recovery"] = study_recovery(
                methods, config.data.simulation, config.recovery.repeats, seed, runner
            )


def _matched(
    model: BoUTSConfig, selector: Any, rivals: list[Rival], train: Dataset, runner: Runner
) -> dict[str, Choice]:
    """The selector's choice, and each rival's with as many universal features."""
    universal = selector.universal_features_
    own = Choice(model.kind, {"penalty": model.penalty}, universal, selector.specific_features_)
    jobs = {r.name: Job(r.name, partial(r.match, train, len(universal)), r.name) for r in rivals}
    return {model.kind: own} | runner.attempt("Matching baselines", jobs)


def _score(
    config: Config,
    choices: list[Choice],
    selectors: dict[str, BoUTS],
    sides: Sides,
    data: Dataset,
    runner: Runner,
    outcome: Outcome,
) -> None:
    assert isinstance(config.evaluation, Holdout)
    tasks = {t: {name: side.task(t) for name, side in sides.items()} for t in data.task_names}
    lattices, selector = {}, selectors["train"]
    if config.explain and "all" in selectors:
        final = selectors["all"], data
        found = explain_selection(
            config.explain, config.evaluation, (selector, tasks), final, config.seed, runner
        )
        outcome.model, lattices = found.model, found.predictions
        outcome.tables |= found.tables
    elif config.explain:
        runner.postpone(SHAPING)
    refits = {"lightgbm": "lightgbm"}
    refits |= {b.name: b.kind for b in config.baselines if isinstance(b.settings, Refit)}
    tune = bool(config.sweep)
    outcome.tables |= score_refits(
        choices, selector, lattices, refits, tasks, tune=tune, seed=config.seed, runner=runner
    )


def _final_tables(final: BoUTS) -> dict[str, pd.DataFrame]:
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
        "unusable_features": pd.DataFrame(unusable, columns=["task", "feature", "reason"]),
    }


def _evaluated_features(choices: dict[str, Choice], tasks: list[str]) -> pd.DataFrame:
    rows = [
        (name, task, feature, "universal" if feature in choice.universal else "specific")
        for name, choice in choices.items()
        for task in tasks
        for feature in choice.features(task)
    ]
    return pd.DataFrame(rows, columns=["selector", "task", "feature", "role"])


def _describe(
    config: Config, choice: Choice | None, data: Dataset, train: Dataset, runner: Runner
) -> dict[str, pd.DataFrame]:
    jobs = [Job("target correlations", partial(views.target_correlations, data))]
    if choice:
        clustering = partial(views.feature_clusters, choice, train, config.seed)
        jobs.append(Job("feature clusters", clustering))
    if config.tsne:
        jobs.append(Job("t-SNE", partial(views.tsne_map, data, config.tsne.rows, config.seed)))
    found = runner.attempt(_DESCRIBING, dict(enumerate(jobs)))
    runner.postpone(_DESCRIBING, int(choice is None))
    return {name: table for tables in found.values() for name, table in tables.items()}
