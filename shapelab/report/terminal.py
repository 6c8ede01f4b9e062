"""Print the main results of a stored run."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from shapelab.core.errors import listing
from shapelab.report import feature_tables, lattice_tables, selector_tables, term_tables
from shapelab.report.comparisons import Models
from shapelab.report.run import Run, open_run
from shapelab.report.table import Column, Table, one_line

_MOST_ROWS = 40


def print_run(folder: Path, console: Console) -> None:
    """Everything printed is `Text`, so that a name such as `[bold]` is never read as markup."""
    run = open_run(folder)
    sizes = ", ".join(f"{task} ({rows} rows)" for task, rows in run.record.data.rows.items())
    heading = f"{run.label}: {sizes}, {run.record.data.n_features} features"
    console.print(Text(f"\n{one_line(heading)}", "bold"))
    for part in _lattice(run) if run.is_lattice else _selector(run):
        if isinstance(part, str):
            console.print(Text(one_line(part)))
        elif part:
            _print_table(part.without("Run", "Chosen"), console)


def _lattice(run: Run) -> Iterator[Table | str]:
    yield term_tables.direction(run)
    for table in (term_tables.terms(run), term_tables.interactions(run)):
        if len(table.rows) > _MOST_ROWS:
            yield f"{table.title}: {len(table.rows)} rows, in {table.name}.csv"
        else:
            yield replace(table.without("SD of its term"), note="")
    yield lattice_tables.path(run, chosen_only=True)
    if run.classifies and run.published.accuracy:
        yield lattice_tables.accuracy([run])
        others = lattice_tables.metrics([run], spread=False).without("Accuracy")
        yield replace(others, title="Other metrics", note="")
    else:
        yield lattice_tables.metrics([run], spread=False)
    yield lattice_tables.solver(run).without("Most steps")


def _selector(run: Run) -> Iterator[Table | str]:
    if feature_tables.selected_nothing(run):
        yield feature_tables.NOTHING_SELECTED
    features = feature_tables.features(run, n_substitutes=1)
    yield features if len(run["features"]) <= _MOST_ROWS else _in_brief(run, features.title)
    yield from feature_tables.limiting_task(run)
    for (task, reason), rows in run["unusable_features"].groupby(["task", "reason"]):
        yield f"In {task}, {reason} and so not universal: {listing(rows['feature'])}"
    path = selector_tables.path(run, chosen_only=True)
    yield replace(path.without("Most features", "Least explained variance"), note="")

    rows = Models.of(run).headline
    if len(rows) > _MOST_ROWS:
        means = rows.groupby("model", sort=False, as_index=False).mean(numeric_only=True)
        rows = means.assign(task=f"mean of {len(run.tasks)}")
    yield selector_tables.scores(rows).without("Train R2", "Test NAE")
    yield term_tables.retained(run)
    yield feature_tables.stability(run).without(
        "Variance", "Clusters low", "Clusters high", "Rows", "Penalty", "Note"
    )
    undefined = run["stability"][run["stability"]["stability"].isna()]
    for name, note in zip(
        feature_tables.selection_names(undefined), undefined["note"], strict=True
    ):
        yield f"{name}: {note}"
    spare = "Parameters" if run["recovery"]["penalty"].notna().all() else "Penalty"
    yield feature_tables.recovery([run]).without("Repeats", spare)


def _in_brief(run: Run, title: str) -> Table:
    """The universal features once, then each task's own."""
    rows = run["features"]
    owners = ("specific to " + rows["task"]).where(rows["role"] != "universal", "universal")
    names = rows.groupby(owners, sort=False)["feature"].unique()
    columns = [
        Column("Role", names.index),
        Column("Count", names.map(len), "d"),
        Column("Features", names.map(listing)),
    ]
    return Table("features", title, columns, "features.csv has them all, with their gains.")


def _print_table(table: Table, console: Console) -> None:
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header, column in zip(table.header, table.columns, strict=True):
        shown.add_column(Text(header), justify="right" if column.spec else "left", overflow="fold")
    for row in table.rows:
        shown.add_row(*map(Text, row))
    console.print(Text(f"\n{table.title}", "bold"))
    console.print(shown)
    if table.note:
        console.print(Text(one_line(table.note), "dim"))
