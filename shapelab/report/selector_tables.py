"""The tables of what a selector run's features can predict."""

import pandas as pd

from shapelab.report.comparisons import Models
from shapelab.report.intervals import N_RESAMPLES
from shapelab.report.run import Run
from shapelab.report.table import Column, Table, parameter_columns, ticks

NAE = "NAE is the mean absolute error over the standard deviation of the task's training targets."
EQUAL_UNIVERSAL = "Selectors at equal numbers of universal features"
_HELD_OUT = "Features were selected on the training set alone, and can differ from the final ones."


def scores(rows: pd.DataFrame) -> Table:
    columns = [
        Column("Task", rows["task"]),
        Column("Model", rows["model"]),
        Column("Features", rows["n_features"].round(1), "g"),
        Column("Train R2", rows["train_r2"], ".4f"),
        Column("Validation R2", rows["validation_r2"], ".4f"),
        *_test_columns(rows),
    ]
    return Table("scores", "Scores by model", columns, _HELD_OUT)


def ablation(models: Models) -> Table:
    rows = models.ablation
    columns = [
        Column("Task", rows["task"]),
        Column("Feature set", rows["feature_set"]),
        Column("Features", rows["n_features"], "d"),
        *_test_columns(rows),
    ]
    note = f"Each feature set is refitted with {models.refit}. {_HELD_OUT} {NAE}"
    return Table("ablation", "All, selected and universal features", columns, note)


def methods(run: Run, models: Models) -> Table:
    rows = models.methods("selected")
    columns = [
        Column("Task", rows["task"]),
        Column("Selector", rows["selector"]),
        Column("Features", rows["n_features"], "d"),
        Column("Universal", rows["n_universal"], "d"),
        *_test_columns(rows),
    ]
    note = f"Each selection is refitted with {models.refit}. {matching(run)} {NAE}"
    return Table("methods", "Selection methods", columns, note)


def matching(run: Run) -> str:
    if run.record.command == "sweep":
        return "Each selector is at the chosen point of its own path."
    return f"The other selectors are matched to the number of universal features of {run.kind}."


def equal_universal(run: Run, models: Models) -> Table:
    rows = models.methods("universal")
    rows = rows if run.record.command == "train" else rows[:0]
    columns = [
        Column("Task", rows["task"]),
        Column("Selector", rows["selector"]),
        Column("Universal features", rows["n_features"], "d"),
        *_test_columns(rows),
    ]
    note = (
        f"The universal features alone, refitted with {models.refit}. {matching(run)} Where the "
        "counts differ, that selector found no exact match."
    )
    return Table("equal_universal", EQUAL_UNIVERSAL, columns, note)


def refits(models: Models, metric: str) -> Table:
    rows = models.refits
    lines = rows[["features", "task"]].drop_duplicates()
    lines = lines.sort_values("features", key=lambda sets: sets.factorize()[0], kind="stable")
    columns = [Column("Features", lines["features"]), Column("Task", lines["task"])]
    for refit, own in rows.groupby("refit", sort=False):
        columns.append(Column(refit, lines.merge(own, how="left")[f"test_{metric}"], ".4f"))
    title = f"Test {metric.upper()} by refitted model"
    return Table(f"refits_{metric}", title, columns, NAE if metric == "nae" else "")


def differences(rows: pd.DataFrame) -> Table:
    columns = [Column(name.capitalize(), rows[name]) for name in ("task", "model", "against")]
    for metric in ("r2", "nae"):
        for part, header in (("", "difference"), ("_low", "low"), ("_high", "high")):
            columns.append(Column(f"{metric.upper()} {header}", rows[metric + part], "+.4f"))
    note = (
        "Each model's test score minus that of the model it is set against. Low and high bound a "
        f"95% percentile interval from {N_RESAMPLES} seeded bootstrap draws of the test set's "
        "groups, the same for both models. The intervals hold the fitted models fixed, and are "
        "not adjusted for the number of comparisons."
    )
    return Table("differences", "Paired differences in test scores", columns, note)


def path(run: Run, chosen_only: bool = False) -> Table:
    stored = run["path"].query("chosen == 1") if chosen_only else run["path"]
    by_point = stored.groupby(["selector", "point"], sort=False)
    rows = stored.assign(
        most=by_point["n_features"].transform("max"),
        worst=by_point["explained_variance"].transform("min"),
    ).drop_duplicates(["selector", "point"])
    columns = [
        Column("Selector", rows["selector"]),
        Column("Point", rows["point"], "d"),
        *parameter_columns(rows, run.path_parameters),
        Column("Universal", rows["n_universal"], "d"),
        Column("Most features", rows["most"], "d"),
        Column("Least explained variance", rows["worst"], ".4f"),
        Column("Chosen", ticks(rows["chosen"])),
    ]
    note = "On the training set. Most and least are taken over the tasks."
    return Table("path", "Chosen point" if chosen_only else "Regularization path", columns, note)


def _test_columns(rows: pd.DataFrame) -> list[Column]:
    return [Column("Test R2", rows["test_r2"], ".4f"), Column("Test NAE", rows["test_nae"], ".4f")]
