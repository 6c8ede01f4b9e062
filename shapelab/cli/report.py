"""`shapelab report`."""

from pathlib import Path
from typing import Annotated

import typer

from shapelab.cli.console import plain_errors, say


def report(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Folders that train or sweep wrote.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the report goes.", show_default="the first DIR"),
    ] = None,
) -> None:
    """Write tables, figures and an HTML page from stored runs."""
    from shapelab.report.build import write_report
    from shapelab.report.folder import PAGE
    from shapelab.report.partial_runs import remark
    from shapelab.report.run import open_runs

    out = out or folders[0]
    with plain_errors():
        runs = open_runs(folders)
        files = write_report(runs, out)
    for run in runs:
        if run.record.partial:
            say("Warning", remark(run))
    n_tables, n_figures = (sum(name.endswith(end) for name in files) for end in (".csv", ".png"))
    typer.echo(f"Tables:  {out / 'tables'} ({n_tables})")
    typer.echo(f"Figures: {out / 'figures'} ({n_figures})")
    typer.echo(f"Report:  {out / PAGE}")
