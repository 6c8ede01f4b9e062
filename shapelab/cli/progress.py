"""Show how far a run has come: bars on a terminal, plain lines in a log, or a dry run's counts."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeElapsedColumn
from rich.table import Column, Table

from shapelab.cli.console import say
from shapelab.experiments.jobs import Failure, Stage, Watcher

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def watching() -> Iterator[Watcher]:
    console = Console(stderr=True)
    if not console.is_interactive:
        yield _Lines()
        return
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.fields[estimate]}"
    with Progress("{task.description}", *columns, console=console) as progress:
        yield _Bars(progress)


class _Timed(Watcher):
    def __init__(self) -> None:
        self._starts: dict[str, tuple[float, int]] = {}

    def failed(self, failure: Failure) -> None:
        given = f" ({failure.parameters})" if failure.parameters else ""
        say("Error", f"{failure.job}{given} failed: {failure.reason}")

    def estimate(self, stage: Stage) -> str:
        """From the pace since the stage's latest jobs were added. Cached jobs set no pace."""
        if not stage.left:
            self._starts.pop(stage.title, None)
            return ""
        start, left = self._starts.setdefault(stage.title, (monotonic(), stage.left))
        if left == stage.left:
            return ""
        seconds = (monotonic() - start) * stage.left / (left - stage.left)
        return f"about {timedelta(seconds=round(seconds))} left"


class _Bars(_Timed):
    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self._progress = progress
        self._bars: dict[str, TaskID] = {}

    def progressed(self, stage: Stage) -> None:
        if stage.title not in self._bars:
            self._bars[stage.title] = self._progress.add_task(stage.title, estimate="")
        self._progress.update(
            self._bars[stage.title],
            total=stage.total,
            completed=stage.total - stage.left,
            estimate=self.estimate(stage),
        )


class _Lines(_Timed):
    """A line when a stage starts, when it ends, and now and then between."""

    def __init__(self) -> None:
        super().__init__()
        self._last_line = 0.0

    def progressed(self, stage: Stage) -> None:
        estimate = self.estimate(stage)
        if estimate and monotonic() - self._last_line < _SECONDS_BETWEEN_LINES:
            return
        parts = [f"{stage.title}: {stage.total - stage.left} of {stage.total} jobs"]
        parts += [f"{stage.cached} cached"] if stage.cached else []
        parts += [f"{len(stage.failures)} failed"] if stage.failures else []
        typer.echo(", ".join(filter(None, [*parts, estimate])), err=True)
        self._last_line = monotonic()


def print_counts(stages: list[Stage]) -> None:
    counts = (Column(name, justify="right") for name in ("Cached", "To run", "After those"))
    table = Table("Stage", *counts, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for stage in stages:
        later = "?" if stage.blocked else str(stage.waiting or "")
        table.add_row(stage.title, str(stage.cached), str(stage.left), later)
    Console().print(table)
    cached, left = sum(stage.cached for stage in stages), sum(stage.left for stage in stages)
    waiting = sum(stage.waiting for stage in stages)
    later = f", then up to {waiting} that need their results" if waiting else ""
    if any(stage.blocked for stage in stages):
        later = ", then more, whose number depends on their results"
    typer.echo(f"\nJobs: {cached} cached, {left} would run{later}")
