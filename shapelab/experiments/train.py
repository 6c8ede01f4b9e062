"""`shapelab train`: check everything, evaluate the config, fit the final model and store it all."""

from pathlib import Path

import pandas as pd

from shapelab.config.loading import ConfigFile
from shapelab.config.schema import CrossValidation
from shapelab.core.errors import InputError
from shapelab.experiments.ablation import ablate
from shapelab.experiments.cross_validation import cross_validate
from shapelab.experiments.jobs import Runner
from shapelab.experiments.store import describe_run, prepare_folder, store_run
from shapelab.tables.dataset import Dataset, load_dataset


def load_data(source: ConfigFile) -> Dataset:
    """The config's data, once every column that the config names has been found in it."""
    model = source.config.model
    try:
        data = load_dataset(
            source.config.data,
            source.path.parent,
            classify=model.classifies,
            allow_blanks=not model.classifies,
        )
        model.check_features(list(data.X))
    except InputError as error:
        raise InputError(f"{source.path}: {error}") from None
    return data


def train(source: ConfigFile, data: Dataset, folder: Path, runner: Runner) -> Path | None:
    """Returns where the folder's earlier, different results have been moved, if it had any."""
    config = source.config
    if runner.n_workers != 1 and hasattr(config.model, "n_jobs"):
        # Threads within a fit and workers across jobs would compete for the same cores.
        config = config.model_copy(update={"model": config.model.model_copy(update={"n_jobs": 1})})
    prepare_folder(folder)
    if isinstance(config.evaluation, CrossValidation):
        outcome = cross_validate(config, config.evaluation, data, runner)
    else:
        outcome = ablate(config, config.evaluation, data, runner)
    outcome.tables["warnings"] = pd.DataFrame(runner.warnings, columns=["job", "message"])
    outcome.tables["timings"] = pd.DataFrame(runner.timings, columns=["job", "seconds"])
    return store_run(folder, describe_run(source, data), outcome)
