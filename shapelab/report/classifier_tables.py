"""The tables of classifier runs."""

from collections.abc import Sequence

import pandas as pd

from shapelab.report.intervals import Difference, corrected_t
from shapelab.report.run import Run
from shapelab.report.table import Column, Table, interval_columns, parameter_columns, ticks

NESTED = (
    "The score of a swept model is nested: each fold chose its own point without its test rows."
)


def direction(run: Run) -> str:
    return f'A higher score, and so "increasing", points to {run.record.data.positive}.'


def data(runs: Sequence[Run]) -> Table:
    ours, theirs = [run.record.data for run in runs], [run.published for run in runs]
    columns = [
        Column("Run", [run.label for run in runs]),
        Column("Rows", [sum(data.rows.values()) for data in ours], "d"),
        Column("Published rows", [data.rows for data in theirs], "d"),
        Column("Features", [data.n_features for data in ours], "d"),
        Column("Published features", [data.features for data in theirs], "d"),
        Column("Target values", [data.n_target_values for data in ours], "d"),
        Column("Published classes", [data.classes for data in theirs], "d"),
        Column("Positive class", [data.positive for data in ours]),
    ]
    note = "Features are those that the models use. Target values are counted before grouping."
    return Table("data", "Data", columns, note)


def fold_scores(run: Run) -> pd.DataFrame:
    """Accuracy, with a row per fold and a column per model."""
    scores = run["scores"].query("metric == 'accuracy'")
    wide = scores.pivot_table(index="split", columns="model", values="value", sort=False)
    return wide.reindex(columns=scores["model"].unique())


def accuracies(runs: Sequence[Run]) -> pd.DataFrame:
    """A row per run and model, including the models that were published but not run."""
    rows = []
    for run in runs:
        folds, paper = fold_scores(run), run.published
        mean, sd = folds.mean(), folds.std()
        for model in dict.fromkeys([*folds, *paper.accuracy]):
            figures = (mean, sd, paper.accuracy, paper.accuracy_sd)
            rows.append((run.label, model, *(f.get(model, float("nan")) for f in figures)))
    return pd.DataFrame(rows, columns=["run", "model", "mean", "sd", "published", "published_sd"])


def accuracy(runs: Sequence[Run]) -> Table:
    rows = accuracies(runs)
    columns = [
        Column("Run", rows["run"]),
        Column("Model", rows["model"]),
        Column("Accuracy", rows["mean"], ".4f"),
        Column("SD", rows["sd"], ".4f"),
        Column("Published", rows["published"], ".4f"),
        Column("Published SD", rows["published_sd"], ".4f"),
    ]
    return Table("accuracy", "Accuracy by model", columns, accuracy_note(runs))


def accuracy_wide(runs: Sequence[Run]) -> Table:
    """The same figures in the paper's layout, with a column per model."""
    rows = accuracies(runs)
    names = {"mean": "ours", "sd": "SD", "published": "published", "published_sd": "published SD"}
    lines = [
        (label, name, own.set_index("model")[figure])
        for label, own in rows.groupby("run", sort=False)
        for figure, name in names.items()
        if own[figure].notna().any()
    ]
    columns = [
        Column("Run", [label for label, _, _ in lines]),
        Column("Accuracy", [name for _, name, _ in lines]),
        *(Column(m, [cells.get(m) for *_, cells in lines], ".4f") for m in rows["model"].unique()),
    ]
    return Table("accuracy_wide", "Accuracy, a column per model", columns, accuracy_note(runs))


def accuracy_note(runs: Sequence[Run]) -> str:
    folds = " or ".join(map(str, sorted({run.settings.evaluation.folds for run in runs})))
    note = f"Mean and standard deviation over {folds} folds."
    swept = [run.label for run in runs if run.record.command == "sweep"]
    which = f" Swept: {', '.join(swept)}." if len(runs) > 1 else ""
    return f"{note} {NESTED}{which}" if swept else note


def fold_differences(run: Run) -> pd.DataFrame:
    """Each other model minus the main one, over the folds that both have."""
    folds, rows = fold_scores(run), []
    for model in folds.columns.drop(run.kind) if run.kind in folds else []:
        if not (shared := (folds[model] - folds[run.kind]).dropna()).empty:
            rows.append((model, len(shared), *corrected_t(shared, run.settings.evaluation.folds)))
    return pd.DataFrame(rows, columns=["model", "folds", *Difference._fields])


def differences(run: Run) -> Table:
    rows = fold_differences(run)
    columns = [
        Column("Model", rows["model"]),
        Column("Folds", rows["folds"], "d"),
        Column("Difference", rows["mean"], "+.4f"),
        *interval_columns(rows["low"], rows["high"], "+.4f"),
        Column("p-value", rows["p_value"], ".3g"),
    ]
    note = (
        f"Each model's accuracy minus that of {run.kind}, paired over the shared folds. Intervals "
        "and p-values use the Nadeau-Bengio corrected t, which allows for overlapping training "
        "sets. They are not adjusted for the number of comparisons."
    )
    return Table("differences", "Paired differences in accuracy", columns, note)


def terms(run: Run) -> Table:
    rows = run["terms"]
    columns = [
        Column("Feature", rows["feature"]),
        Column("Shape", rows["shape"]),
        Column("Knots", rows["n_knots"], "d"),
        Column("SD of its term", rows["spread"], ".4f"),
    ]
    return Table("terms", "Final model, fitted on all rows", columns, direction(run))


def solver(run: Run) -> Table:
    by_status = run["fits"].groupby(["model", "status"], sort=False, as_index=False)
    rows = by_status.agg(fits=("split", "size"), gap=("gap", "max"), steps=("n_iter", "max"))
    columns = [
        Column("Model", rows["model"]),
        Column("Status", rows["status"]),
        Column("Fits", rows["fits"], "d"),
        Column("Largest relative duality gap", rows["gap"], ".1e"),
        Column("Most steps", rows["steps"], "d"),
    ]
    return Table("solver", "Solver status", columns)


def path(run: Run, chosen_only: bool = False) -> Table:
    rows = run["path"].query("chosen == 1") if chosen_only else run["path"]
    votes = run["choices"]["point"].value_counts()
    columns = [
        Column("Point", rows["point"], "d"),
        *parameter_columns(rows, run.path_parameters),
        Column("Accuracy", rows["accuracy"], ".4f"),
        Column("SD", rows["accuracy_sd"], ".4f"),
        Column("Outer folds", rows["point"].map(votes), "d"),
        Column("Chosen", ticks(rows["chosen"])),
    ]
    note = (
        "Cross-validation on all rows chose the final point, so its accuracy here is optimistic: "
        "quote the nested score, in the accuracy table. Outer folds counts those that chose a "
        "point by themselves."
    )
    return Table("path", "Chosen point" if chosen_only else "Sweep", columns, note)
