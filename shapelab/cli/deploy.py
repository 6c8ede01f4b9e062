"""`shapelab predict`, `export` and `verify`, which work on a saved model."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shapelab.cli.console import plain_errors, say
from shapelab.cli.experiment import Jobs, check_jobs
from shapelab.cli.init import DataOverrides
from shapelab.core.errors import InputError, counted

if TYPE_CHECKING:
    from shapelab.deploy.certificate import Verdict

Model = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model.json, or the results folder that holds it.")
]
Task = Annotated[str | None, typer.Option(metavar="NAME", help="Only this task of the model.")]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Copy this column to the output. May be repeated."),
]


class Format(StrEnum):
    SCORECARD = "scorecard"
    SQL = "sql"


class Direction(StrEnum):
    EITHER = "either"
    RAISE = "raise"
    LOWER = "lower"


def predict(
    model: Model,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The table to score.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .tsv or .parquet to write.")],
    contributions: Annotated[
        bool, typer.Option("--contributions", help="Add each term's share of the score.")
    ] = False,
    reasons: Annotated[
        int, typer.Option(metavar="N", min=0, help="Add each row's N strongest terms.")
    ] = 0,
    reasons_that: Annotated[
        Direction, typer.Option(help="Count only terms that raise, or that lower, the score.")
    ] = Direction.EITHER,
    keep: Keep = None,
    task: Task = None,
    jobs: Jobs = 1,
    overrides: DataOverrides = None,
) -> None:
    """Score a table, matching its columns by name."""
    from shapelab.config.overrides import data_overrides
    from shapelab.deploy.output import write_blocks
    from shapelab.deploy.predictions import Details
    from shapelab.deploy.saved import SavedModel
    from shapelab.deploy.scoring import Scorer
    from shapelab.tables.dialect import Dialect

    with plain_errors(data_keys_by_option=True):
        check_jobs(jobs)
        if reasons_that != Direction.EITHER and not reasons:
            raise InputError("--reasons-that needs --reasons; add it, as in --reasons 3")
        saved = SavedModel.read(model).only(task)
        if out.exists() and any(
            each.exists() and out.samefile(each) for each in (data, saved.path)
        ):
            raise InputError(f"--out {out} would replace an input; choose another name")
        direction = {Direction.RAISE: 1, Direction.LOWER: -1}.get(reasons_that, 0)
        details = Details(contributions, reasons, direction)
        scorer = Scorer(saved, details, keep or [], task is None, jobs, lambda m: say("Note", m))
        trained = scorer.preparation.dialect.model_dump(exclude_defaults=True)
        dialect = Dialect.parse(data_overrides(trained, overrides or []), "--set data")
        n_rows = write_blocks(scorer.score_file(data, dialect), out)
    for note in scorer.notes:
        say("Note", note)
    typer.echo(f"Scored {counted(n_rows)}: {out}")


def export(
    model: Model,
    format: Annotated[Format, typer.Option(help="A table in CSV, or a query of the table `data`.")],
    points: Annotated[
        float | None, typer.Option(metavar="N", help="Scale to points: this many at --odds.")
    ] = None,
    odds: Annotated[
        float | None,
        typer.Option(metavar="N", help="Odds against the positive class.", show_default="50"),
    ] = None,
    pdo: Annotated[
        float | None,
        typer.Option(metavar="N", help="Points that double the odds.", show_default="20"),
    ] = None,
    keep: Keep = None,
    task: Task = None,
) -> None:
    """Print a model as a scorecard or as SQL, which give its scores without shapelab."""
    from shapelab.deploy.points import PointsScale
    from shapelab.deploy.saved import SavedModel
    from shapelab.deploy.scorecard import scorecard_csv
    from shapelab.deploy.sql import sql_notes, sql_query

    with plain_errors():
        saved = SavedModel.read(model).only(task)
        scores, scaled = saved.scores(), []
        if points is not None:
            scale = PointsScale(points, 50 if odds is None else odds, 20 if pdo is None else pdo)
            scaled = list(map(scale.apply, scores))
        elif odds is not None or pdo is not None:
            raise InputError("--odds and --pdo need --points; add it, as in --points 600")
        if format == Format.SQL:
            text = sql_query(scores + scaled, saved.preparation, keep or [])
            for note in sql_notes(saved.preparation):
                say("Note", note)
        elif keep:
            raise InputError("--keep is for SQL, since a scorecard has no rows of data; remove it")
        else:
            text = scorecard_csv(scaled or scores)
    for note in saved.meaning:
        say("Note", note + (", and gives fewer points" if scaled and scale.pdo > 0 else ""))
    typer.echo(text.encode(), nl=False)  # As bytes, it is UTF-8 whatever the terminal's encoding.


def verify(model: Model) -> None:
    """Prove every declared shape from a model's saved numbers. Exits with 1 if one is broken."""
    from shapelab.deploy.certificate import certify
    from shapelab.deploy.saved import SavedModel

    with plain_errors():
        saved = SavedModel.read(model)
        scores = saved.scores()
        try:
            verdicts = [(s.name, v) for s in scores for v in certify(s.score, s.model.settings())]
        except InputError as error:
            raise InputError(f"{model}: {error}") from None
    for note in saved.meaning:
        say("Note", note)
    for name, verdict in verdicts:
        _print_verdict(verdict, f"{name}: " if len(scores) > 1 else "")
    if n_broken := sum(bool(verdict.inputs) for _, verdict in verdicts):
        typer.echo(f"{n_broken} of {len(verdicts)} declared shapes are broken.")
        raise typer.Exit(1)
    typer.echo(
        f"Every declared shape holds ({len(verdicts)}), for all finite inputs but special codes."
        if verdicts
        else "The model declares no shapes, so there is nothing to prove."
    )


def _print_verdict(verdict: "Verdict", prefix: str) -> None:
    from shapelab.explain.stored import column_name

    features = " and ".join(repr(column_name(name)) for name in verdict.claim.features)
    outcome = "BROKEN" if verdict.inputs else "proved"
    words = verdict.claim.words
    if verdict.claim.codes and not verdict.inputs:
        words += "; special codes: " + ", ".join(f"{code:.15g}" for code in verdict.claim.codes)
    if verdict.rounding:
        words += f" (to within about {verdict.rounding:.0e})"
    typer.echo(f"{outcome}  {prefix}{features}: {words}")
    for cells, score in zip(verdict.inputs, verdict.scores, strict=True):
        # NaN, the only value that differs from itself, is no JSON.
        plain = {column_name(name): cell if cell == cell else None for name, cell in cells.items()}
        typer.echo(f"  {json.dumps(plain, ensure_ascii=False)} scores {score!r}")
