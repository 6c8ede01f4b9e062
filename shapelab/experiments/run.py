"""`train` and `sweep`: check everything, evaluate the config, fit the final model and store it."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from shapelab.config.loading import ConfigFile
from shapelab.config.models import BoUTSConfig
from shapelab.config.schema import Config
from shapelab.config.studies import CrossValidation
from shapelab.config.sweep import grid_points
from shapelab.core.errors import InputError, JobError
from shapelab.core.run_folder import Command
from shapelab.experiments.cache import Cache
from shapelab.experiments.execution.pools import Pool
from shapelab.experiments.jobs import Failure, Runner, Stage, Watcher
from shapelab.experiments.lattices.checks import check_lattice, resolved
from shapelab.experiments.lattices.protocol import evaluate_lattice
from shapelab.experiments.outcome import Outcome
from shapelab.experiments.selectors.inputs import with_declared_classes
from shapelab.experiments.selectors.methods import check_rivals
from shapelab.experiments.selectors.protocol import evaluate_selector
from shapelab.experiments.store import RunFolder, describe_run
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


@dataclass(frozen=True)
class Summary:
    """`archive` is where the folder's earlier, different run has been moved, if it had one."""

    stages: list[Stage]
    warnings: list[tuple[str, str]]
    interrupted: bool
    archive: Path | None

    @property
    def whole(self) -> bool:
        return all(stage.whole for stage in self.stages)


def run_experiment(
    command: Command, source: ConfigFile, data: Dataset, path: Path, pool: Pool, watcher: Watcher
) -> Summary:
    """Store all that can be had: failed jobs or a signal leave a partial run."""
    source, outcome = _as_run(command, source, data), Outcome()
    record = describe_run(command, source, data)
    with RunFolder(path, record, outcome, data.preparation) as folder:
        runner = Runner(folder, pool, watcher)
        try:
            with _halting_on_signals(runner):
                _evaluate(source.config, data, runner, outcome)
            stages = list(runner.stages.values())
            outcome.tables |= _logs(runner)
            folder.save(whole="missing" not in outcome.tables)
        except OSError as error:
            raise JobError(
                f"cannot write to {path}: {error.strerror or error}. The finished jobs are kept; "
                "make room, and repeat the command"
            ) from None
    return Summary(stages, runner.warnings, runner.halted, folder.archive)


def count_jobs(
    command: Command, source: ConfigFile, data: Dataset, path: Path, pool: Pool
) -> list[Stage]:
    """Go through the run as far as the cache leads, without a fit and without writing."""
    runner = Runner(Cache(path), pool, Watcher(), halted=True)
    _evaluate(_as_run(command, source, data).config, data, runner, Outcome())
    return list(runner.stages.values())


def _as_run(command: Command, source: ConfigFile, data: Dataset) -> ConfigFile:
    """With its defaults settled, and with a grid exactly when it is to be swept."""
    config = resolved(source.config, data)
    grid = (config.sweep or config.model.default_sweep) if command == "sweep" else None
    return replace(source, config=config.model_copy(update={"sweep": grid}))


def _evaluate(config: Config, data: Dataset, runner: Runner, outcome: Outcome) -> None:
    if runner.pool.n_workers != 1:
        # Threads within a fit and workers across jobs would compete for the same cores.
        sections = {"model": config.model, "explain": config.explain}
        single = {name: own.at({"n_jobs": 1}) for name, own in sections.items() if own}
        config = config.model_copy(update=single)
    with runner.part("All later stages"):
        if isinstance(config.evaluation, CrossValidation):
            evaluate_lattice(config, config.evaluation, data, runner, outcome)
        else:
            evaluate_selector(config, config.evaluation, data, runner, outcome)


@contextmanager
def _halting_on_signals(runner: Runner) -> Iterator[None]:
    """A batch system ends a run with SIGTERM, as a user does with Ctrl-C."""

    def halt(*_: object) -> None:
        runner.halted = True
        raise KeyboardInterrupt

    before = {number: signal.signal(number, halt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _logs(runner: Runner) -> dict[str, pd.DataFrame]:
    missing: list[tuple[str, int | None, str, str, str]] = []
    for stage in runner.stages.values():
        missing += [(stage.title, 1, *failure) for failure in stage.failures]
        if stage.left:
            missing.append((stage.title, stage.left, "", "", "the run was stopped"))
        if stage.waiting or stage.blocked:
            n_jobs = None if stage.blocked else stage.waiting
            missing.append((stage.title, n_jobs, "", "", "needs a missing result"))
    tables = {
        "warnings": pd.DataFrame(runner.warnings, columns=["job", "message"]),
        "timings": pd.DataFrame(runner.timings, columns=["job", "selector", "seconds"]),
    }
    if missing:
        columns = ["stage", "n_jobs", *Failure._fields]
        tables["missing"] = pd.DataFrame(missing, columns=columns, dtype=object)
    return tables
