"""Print a stored run as tables."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from shapelab.core.errors import listing
from shapelab.core.run_folder import RunRecord, read_csv, read_record


def print_run(folder: Path, console: Console) -> None:
    record = read_record(folder)
    tables = {
        name.removesuffix(".csv"): read_csv(folder / name)
        for name in record.files
        if name.endswith(".csv")
    }
    sizes = ", ".join(f"{task} ({rows} rows)" for task, rows in record.data.rows.items())
    console.print(Text(f"\n{record.name}: {sizes}, {record.data.n_features} features", "bold"))
    if record.data.positive is not None:
        _print_classifier(record, tables, console)
    else:
        _print_selector(record, tables, console)


def _print_classifier(record: RunRecord, tables: dict[str, pd.DataFrame], console: Console) -> None:
    console.print(Text(f'A higher score, and so "increasing", points to {record.data.positive}.'))
    terms = tables["terms"].itertuples()
    _print_table(
        console,
        "Final model, fitted on all rows",
        ["feature", "shape", "knots", "sd of its term"],
        [(term.feature, term.shape, term.n_knots, term.spread) for term in terms],
    )
    by_model = tables["scores"].groupby(["model", "metric"], sort=False)["value"]
    _print_table(
        console,
        f"{record.config['evaluation']['folds']}-fold cross-validation",
        ["model", "metric", "mean", "sd"],
        [(*key, values.mean(), values.std()) for key, values in by_model],
    )
    fits = tables["fits"]
    statuses = ", ".join(f"{n} {status}" for status, n in fits["status"].value_counts().items())
    console.print(Text(f"Fits: {statuses}. Largest relative duality gap: {fits['gap'].max():.1e}."))


def _print_selector(record: RunRecord, tables: dict[str, pd.DataFrame], console: Console) -> None:
    features = tables["features"]
    if features.empty:
        console.print("No feature earned its penalty. Lower model.penalty to select some.")
    else:
        _print_table(
            console,
            "Final selection, made on all rows",
            ["task", "order", "feature", "role", "share of gain"],
            [
                (row.task, row.order, row.feature, row.role, f"{row.gain_share:.1%}")
                for row in features.itertuples()
            ],
        )
    for (task, reason), rows in tables["unusable_features"].groupby(["task", "reason"]):
        console.print(Text(f"In {task}, {reason} and so not universal: {listing(rows['feature'])}"))

    evaluated, rows = tables["evaluated_features"], []
    for task in record.data.rows:
        roles = evaluated.loc[evaluated["task"] == task, "role"]
        sizes = {"all": record.data.n_features, "universal": int((roles == "universal").sum())}
        own = tables["scores"].query("metric == 'r2'").loc[lambda s, task=task: s["task"] == task]
        for model, scores in own.groupby("model", sort=False):
            size = sizes.get(model.rpartition("_")[2], len(roles))
            rows.append((task, model, size, *scores["value"]))
    _print_table(
        console,
        "R2, with the selection made on the training set alone",
        ["task", "model", "features", "train", "validation", "test"],
        rows,
    )
    console.print("That selection can differ from the final one: see evaluated_features.csv.")


def _print_table(
    console: Console, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Cells are `Text`, so that a name such as `[bold]` is never read as markup."""
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name, cell in zip(header, rows[0], strict=True):
        is_text = isinstance(cell, str) and not cell.endswith("%")
        table.add_column(name, justify="left" if is_text else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(f"{c:.4f}" if isinstance(c, float) else str(c)) for c in row))
    console.print(Text(f"\n{title}", "bold"))
    console.print(table)
