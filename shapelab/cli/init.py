"""`shapelab init` and `shapelab schema`, which help to write a config."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from shapelab.cli.console import plain_errors, say
from shapelab.core.errors import InputError

DataOverrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Set a key of data, as in data.encoding=cp1252."
    ),
]


def init(
    files: Annotated[
        list[Path], typer.Argument(metavar="DATA...", help="CSV, TSV, Excel or Parquet files.")
    ],
    targets: Annotated[
        list[str],
        typer.Option("--target", metavar="COLUMN", help="What to predict. Repeat it for several."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="CONFIG", help="The file to write.", show_default="<DATA's name>.yaml"
        ),
    ] = None,
    overrides: DataOverrides = None,
) -> None:
    """Write a commented config: a lattice model, or BoUTS for several files or targets."""
    from shapelab.config.overrides import data_overrides
    from shapelab.starter.plan import file_stem, plan_data
    from shapelab.starter.writing import config_text

    out = out or Path(f"{file_stem(files[0])}.yaml")
    with plain_errors(data_keys_by_option=True):
        if out.exists():
            raise InputError(f"{out} already exists; delete it, or choose another --out")
        plan = plan_data(files, targets, data_overrides({}, overrides or []), out.parent)
        text = config_text(plan)
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            out.write_text(text, encoding="utf-8")
        except OSError as error:
            raise InputError(
                f"cannot write {out}: {error.strerror}; choose another --out"
            ) from None
    for note in plan.notes:
        say("Note", note)
    typer.echo(f"Wrote {out}. Read it, then run: shapelab train {shlex.quote(str(out))}")


def schema() -> None:
    """Print the config's JSON Schema, with which an editor completes and checks keys."""
    from shapelab.config.json_schema import schema_text

    typer.echo(schema_text(), nl=False)
