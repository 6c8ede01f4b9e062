"""The `shapelab` command."""

from typing import Annotated

import typer

from shapelab import __version__
from shapelab.cli.deploy import export, predict, verify
from shapelab.cli.experiment import sweep, train
from shapelab.cli.init import init, schema
from shapelab.cli.report import report

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(init)
app.command()(train)
app.command()(sweep)
app.command()(report)
app.command()(predict)
app.command()(export)
app.command()(verify)
app.command()(schema)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"shapelab {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Find the few features that matter across tables, and fit models with guaranteed shapes."""
