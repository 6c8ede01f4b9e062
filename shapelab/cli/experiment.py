"""`shapelab train` and `shapelab sweep`, which take the same arguments."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.console import Console

from shapelab.cli.console import plain_errors, say, say_warnings
from shapelab.core.errors import InputError, counted

if TYPE_CHECKING:
    from shapelab.experiments.run import Summary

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
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Count the cached jobs and the others, and run none.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
]

_INTERRUPTED = 130


def _command(name: Literal["train", "sweep"], summary: str) -> Callable[..., None]:
    def command(
        config: Config,
        out: Out = None,
        jobs: Jobs = 1,
        overrides: Overrides = None,
        dry_run: DryRun = False,
        scheduler: Scheduler = None,
    ) -> None:
        try:
            with plain_errors():
                status = _run(name, config, out, jobs, overrides or [], dry_run, scheduler)
        except KeyboardInterrupt:
            status = _INTERRUPTED
        if status == _INTERRUPTED:
            say("Note", "stopped. The finished jobs are kept, and the same command goes on")
        raise typer.Exit(status)

    command.__name__, command.__doc__ = name, summary
    return command


train = _command("train", "Evaluate a config, then fit and save its final model.")
sweep = _command(
    "sweep", "Trace a config's regularisation path, choose a point on it and save that model."
)


def check_jobs(jobs: int) -> None:
    if jobs == 0:
        raise InputError("--jobs 0: give a number of workers, or -1 for one a core")


def _run(
    command: Literal["train", "sweep"],
    config: str,
    out: Path | None,
    jobs: int,
    overrides: list[str],
    dry_run: bool,
    scheduler: str | None,
) -> int:
    from shapelab.cli.progress import print_counts, watching
    from shapelab.config.loading import load_config
    from shapelab.experiments.execution.cluster import connect
    from shapelab.experiments.execution.pools import Pool, local_workers
    from shapelab.experiments.run import count_jobs, load_data, run_experiment

    check_jobs(jobs)
    source = load_config(config, overrides)
    folder = out or Path("results") / source.path.stem
    local = nullcontext(Pool(-1 if scheduler else jobs))
    with connect(scheduler) if scheduler and not dry_run else local as pool:
        with local_workers(jobs):
            data = load_data(source, jobs, lambda message: say("Note", message))
        for note in data.notes:
            say("Note", note)
        if dry_run:
            print_counts(count_jobs(command, source, data, folder, pool))
            return 0
        with watching() as watcher:
            summary = run_experiment(command, source, data, folder, pool, watcher)
    return _conclude(summary, folder)


def _conclude(summary: "Summary", folder: Path) -> int:
    from shapelab.report.terminal import print_run

    if summary.whole:
        print_run(folder, Console())
    say_warnings(summary.warnings)
    if summary.archive:
        say("Note", f"{folder} held a different run, which is now in {summary.archive}")
        if (folder / "report.html").exists():
            say("Note", f"report.html still shows that run; renew it with shapelab report {folder}")
    stages = summary.stages
    computed, cached = sum(s.computed for s in stages), sum(s.cached for s in stages)
    typer.echo(f"\nJobs: {computed} run, {cached} cached")
    if summary.whole:
        typer.echo(f"Results and model: {folder}")
        return 0
    typer.echo(f"Partial results: {folder}")
    if n_failed := sum(len(stage.failures) for stage in stages):
        say("Error", f"{counted(n_failed, 'job')} failed; the same command tries them again")
    return _INTERRUPTED if summary.interrupted else 1
