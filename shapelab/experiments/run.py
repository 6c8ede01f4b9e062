"""`train` and `sweep`: check everything, evaluate the config, fit the final model and store it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from shapelab.config.loading import ConfigFile
from shapelab.config.models import BoUTSConfig
from shapelab.config.studies import CrossValidation
from shapelab.config.sweep import grid_points
from shapelab.core.errors import InputError
from shapelab.core.run_folder import Command
from shapelab.experiments.jobs import Runner
from shapelab.experiments.lattices.checks import check_lattice, resolved
from shapelab.experiments.lattices.protocol import evaluate_lattice
from shapelab.experiments.selectors.inputs import with_declared_classes
from shapelab.experiments.selectors.methods import check_rivals
from shapelab.experiments.selectors.protocol import evaluate_selector
from shapelab.experiments.store import describe_run, prepare_folder, store_run
from shapelab.selection.rules import read_rules
from shapelab.tables.dataset import Dataset, load_dataset


def load_data(
    source: ConfigFile, n_jobs: int = 1, announce: Callable[[str], None] = lambda _: None
) -> Dataset:
    """The config's data, once every column that the config names has been found in it."""
    config, model = source.config, source.config.model
    lattice = config.explain or model
    try:
        data = load_dataset(
            config.data,
            source.path.parent,
            classify=model.classifies,
            finite=model.kind == "lattice",
            categorical=[
                *(getattr(lattice, "categories", None) or ()),
                *(getattr(model, "categorical_features", None) or ()),
            ],
            class_order=getattr(lattice, "class_order", None),
            seed=config.seed,
            n_jobs=n_jobs,
            announce=announce,
        )
        for point in [{}, *grid_points(config.sweep or {})]:
            model.at(point).check_features(list(data.X))
            if isinstance(model, BoUTSConfig):
                read_rules(model.at(point), data.task_names, list(data.X))
        if isinstance(model, BoUTSConfig):
            data = with_declared_classes(model, data)
            check_rivals(config.baselines, data)
        check_lattice(config, data)
    except InputError as error:
        raise InputError(f"{source.path}: {error}") from None
    return data


def run_experiment(
    command: Command, source: ConfigFile, data: Dataset, folder: Path, runner: Runner
) -> Path | None:
    """Returns where the folder's earlier, different results have been moved, if it had any."""
    # From here on, a config has a grid exactly when it is to be swept.
    grid = (
        (source.config.sweep or source.config.model.default_sweep) if command == "sweep" else None
    )
    source = replace(
        source, config=resolved(source.config, data).model_copy(update={"sweep": grid})
    )
    config = source.config
    if runner.n_workers != 1:
        # Threads within a fit and workers across jobs would compete for the same cores.
        sections = {"model": config.model, "explain": config.explain}
        single = {name: own.at({"n_jobs": 1}) for name, own in sections.items() if own}
        config = config.model_copy(update=single)
    prepare_folder(folder)
    if isinstance(config.evaluation, CrossValidation):
        outcome = evaluate_lattice(config, config.evaluation, data, runner)
    else:
        outcome = evaluate_selector(config, config.evaluation, data, runner)
    outcome.tables["warnings"] = pd.DataFrame(runner.warnings, columns=["job", "message"])
    outcome.tables["timings"] = pd.DataFrame(runner.timings, columns=["job", "selector", "seconds"])
    return store_run(folder, describe_run(command, source, data), outcome, data.preparation)
