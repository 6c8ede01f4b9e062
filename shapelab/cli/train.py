"""`shapelab train`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from shapelab.cli.console import plain_errors, progress_bar, say, say_warnings
from shapelab.core.errors import InputError


def train(
    config: Annotated[
        str, typer.Argument(help="A YAML file, or a bundled example such as wbc or wine.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where results go.", show_default="results/<config name>"),
    ] = None,
    jobs: Annotated[int, typer.Option(metavar="N", help="Workers, or -1 for one a core.")] = 1,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override a key, as in model.alpha=1e-3."),
    ] = None,
) -> None:
    """Evaluate a config, then fit and save its final model."""
    from shapelab.config.loading import load_config
    from shapelab.experiments import train as experiment
    from shapelab.experiments.jobs import Runner
    from shapelab.report.terminal import print_run

    with plain_errors():
        if jobs == 0:
            raise InputError("--jobs 0: give a number of workers, or -1 for one a core")
        source = load_config(config, overrides or [])
        data = experiment.load_data(source)
        for note in data.notes:
            say("Note", note)
        folder = out or Path("results") / source.path.stem
        with progress_bar() as progress:
            runner = Runner(jobs, progress)
            archive = experiment.train(source, data, folder, runner)
        print_run(folder, Console())
        say_warnings(runner.warnings)
        if archive:
            say("Note", f"{folder} held a different run, which is now in {archive}")
        typer.echo(f"\nResults and model: {folder}")
