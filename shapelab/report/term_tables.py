"""The tables that describe fitted lattice models: their terms, and what their shapes cost."""

from collections.abc import Iterator

import pandas as pd

from shapelab.report.lattice_tables import metric_name
from shapelab.report.run import Run
from shapelab.report.table import Column, Table, interval_columns, ticks

IMPORTANCE = (
    "A term's importance is its standard deviation over the final model's rows, as a share of the "
    "sum over all terms."
)


def direction(run: Run) -> str:
    data = run.record.data
    if not run.is_lattice:
        return "Terms are in each target's own units, or in log-odds for a task with two classes."
    if data.classes is None:
        return f"Terms are in the units of {run.tasks[0]}."
    if len(data.classes) == 2:
        return f'A higher score, and so "increasing", points to {data.positive}.'
    if run.settings.model.multi_class == "ordinal":
        order = " < ".join(data.classes)
        return f'A higher score, and so "increasing", points to a later class in {order}.'
    return "Each score sets classes against each other, and rises towards the one named first."


def interaction_names(rows: pd.DataFrame) -> list[str]:
    features = rows[["first", "second", "third"]].itertuples(index=False)
    return [" x ".join(filter(None, names)) for names in features]


def importances(run: Run) -> pd.DataFrame:
    """The rows of `terms`, then those of `interactions`, each with a `name` and a `share`."""
    single = run["terms"].assign(name=run["terms"]["feature"], joint=False)
    joint = run["interactions"].assign(name=interaction_names(run["interactions"]), joint=True)
    rows = pd.concat([single, joint], ignore_index=True)
    total = rows.groupby(["task", "output"])["spread"].transform("sum")
    return rows.assign(share=(rows["spread"] / total).fillna(0))


def _owners(run: Run, rows: pd.DataFrame) -> list[Column]:
    tasks = [] if run.is_lattice else [Column("Task", rows["task"])]
    return [*tasks, Column("Score", rows["output"])]


def _sizes(rows: pd.DataFrame) -> list[Column]:
    return [
        Column("SD of its term", rows["spread"], ".4g"),
        Column("Importance", rows["share"], ".1%"),
    ]


def terms(run: Run) -> Table:
    rows = importances(run).query("not joint")
    columns = [
        *_owners(run, rows),
        Column("Feature", rows["feature"]),
        Column("Shape", rows["shape"]),
        Column("Found from", rows["declared"].where(rows["declared"] != rows["shape"], "")),
        Column("Knots", rows["n_knots"], "d"),
        *_sizes(rows),
    ]
    note = (
        f"{direction(run)} Where the fit chose a shape or a turning point, Found from has what was "
        f"declared. {IMPORTANCE}"
    )
    return Table("terms", "Terms of the final model", columns, note)


def interactions(run: Run) -> Table:
    rows = importances(run).query("joint")
    columns = [
        *_owners(run, rows),
        Column("Features", rows["name"]),
        Column("Origin", rows["origin"]),
        Column("Declared", rows["relation"]),
        *_sizes(rows),
    ]
    return Table("interactions", "Interactions of the final model", columns, IMPORTANCE)


def levels(run: Run) -> Table:
    rows = run["levels"]
    columns = [
        *_owners(run, rows),
        Column("Feature", rows["feature"]),
        Column("Kind", rows["kind"]),
        Column("Level", rows["level"]),
        Column("Rows", rows["rows"], "d"),
        Column("Value", rows["value"], "+.4g"),
        *interval_columns(rows["low"], rows["high"], "+.4g"),
    ]
    return Table("levels", "Levels, blanks and special codes", columns, direction(run))


def constraint_costs(run: Run) -> Table:
    rows = run["constraints"]
    columns = [
        *([] if run.is_lattice else [Column("Task", rows["task"])]),
        Column("Feature", rows["feature"]),
        Column("Constraint", rows["constraint"]),
        Column("Metric", rows["metric"].map(metric_name)),
        Column("Rows", rows["rows"], "d"),
        Column("Constrained", rows["constrained"], ".4f"),
        Column("Free", rows["free"], ".4f"),
        Column("Cost", rows["cost"], "+.4f"),
        *interval_columns(rows["low"], rows["high"], "+.4f"),
        Column("Flattened", ticks(rows["flattened"])),
    ]
    note = (
        "Each evaluated model is refitted without one feature's constraints, and both are scored "
        "on the same held-out rows. A positive cost means that the free model does better. "
        "Intervals are paired over rows, or over ids where rows share one."
    )
    return Table("constraints", "What each constraint costs", columns, note)


def flattened(run: Run) -> Iterator[str]:
    rows = run["constraints"].query("flattened == 1").drop_duplicates(["task", "feature"])
    for row in rows.itertuples():
        yield (
            f"Warning: the declared shape of {row.feature} ({row.constraint}) has flattened its "
            f"term in the model of {row.task}, because the data says the opposite. Check the shape "
            "and the target's direction."
        )


def retained(run: Run) -> Table:
    """A selector run's lattice models, beside LightGBM on every feature."""
    scores = run["scores"].query("split == 'test' and metric in ('r2', 'auc')")
    own, full = (scores[scores["model"] == name] for name in ("lattice", "lightgbm_all"))
    rows = own.merge(full, on=["task", "metric"], suffixes=("", "_all"))
    sizes = run["models"].query("model == 'lattice'").set_index("task")["n_features"]
    kept = rows["value"] / rows["value_all"].where(rows["value_all"] > 0)
    columns = [
        Column("Task", rows["task"]),
        Column("Features", rows["task"].map(sizes), "d"),
        Column("Test metric", rows["metric"].map(metric_name)),
        Column("Lattice", rows["value"], ".3f"),
        Column("LightGBM, all features", rows["value_all"], ".3f"),
        Column("Lattice over LightGBM", kept.where(rows["metric"] == "r2"), ".1%"),
    ]
    return Table("explain", "Lattice models on the selected features", columns)
