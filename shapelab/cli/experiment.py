"""`shapelab train` and `shapelab sweep`, which take the same arguments."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.console import Console

from shapelab.cli.console import plain_errors, progress_bar, say, say_warnings
from shapelab.core.errors import InputError

Config = Annotated[
    str, typer.Argument(help="A YAML file, or a bundled example such as wbc or wine.")
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where results go.", show_default="results/<config name>"),
]
Jobs = Annotated[int, typer.Option(metavar="N", help="Workers, or -1 for one a core.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, as in model.alpha=1e-3."),
]


def train(config: Config, out: Out = None, jobs: Jobs = 1, overrides: Overrides = None) -> None:
    """Evaluate a config, then fit and save its final model."""
    _run("train", config, out, jobs, overrides or [])


def sweep(config: Config, out: Out = None, jobs: Jobs = 1, overrides: Overrides = None) -> None:
    """Trace a config's regularisation path, choose a point on it and save that model."""
    _run("sweep", config, out, jobs, overrides or [])


def check_jobs(jobs: int) -> None:
    if jobs == 0:
        raise InputError("--jobs 0: give a number of workers, or -1 for one a core")


def _run(
    command: Literal["train", "sweep"],
    config: str,
    out: Path | None,
    jobs: int,
    overrides: list[str],
) -> None:
    from shapelab.config.loading import load_config
    from shapelab.experiments.jobs import Runner
    from shapelab.experiments.run import load_data, run_experiment
    from shapelab.report.terminal import print_run

    with plain_errors():
        check_jobs(jobs)
        source = load_config(config, overrides)
        data = load_data(source, jobs, lambda message: say("Note", message))
        for note in data.notes:
            say("Note", note)
        folder = out or Path("results") / source.path.stem
        with progress_bar() as progress:
            runner = Runner(jobs, progress)
            archive = run_experiment(command, source, data, folder, runner)
        print_run(folder, Console())
        say_warnings(runner.warnings)
        if archive:
            say("Note", f"{folder} held a different run, which is now in {archive}")
        typer.echo(f"\nResults and model: {folder}")
