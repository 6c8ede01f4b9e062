"""The tables of a lattice run's scores."""

from collections.abc import Sequence

import pandas as pd

from shapelab.report.intervals import Difference, corrected_t
from shapelab.report.run import Run
from shapelab.report.table import Column, Table, interval_columns, parameter_columns, ticks

NESTED = (
    "The score of a swept model is nested: each fold chose its own point without its test rows."
)
_METRIC_NAMES = {"auc": "AUC", "r2": "R2", "rmse": "RMSE", "mae": "MAE"}


def metric_name(metric: str) -> str:
    return _METRIC_NAMES.get(metric, metric.replace("_", " "))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def fold_note(runs: Sequence[Run]) -> str:
    """Say which rows were scored, and which runs were swept."""
    notes = dict.fromkeys(_scored_rows(run) for run in runs)
    swept = [run.label for run in runs if run.record.command == "sweep"]
    which = f" Swept: {', '.join(swept)}." if len(runs) > 1 else ""
    return " ".join(notes) + (f" {NESTED}{which}" if swept else "")


def _scored_rows(run: Run) -> str:
    if run.record.splits == "given":
        return "Scored once, on the given test rows."
    how = {"groups": " that keep each id together", "time": ", each later than its training rows"}
    folds = f"{'those that finished of ' * run.record.partial}{run.settings.evaluation.folds} folds"
    return f"Mean over {folds}{how.get(run.record.splits, '')}."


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


def fold_scores(run: Run, metric: str) -> pd.DataFrame:
    """A row per fold and a column per model."""
    scores = run["scores"][run["scores"]["metric"] == metric]
    wide = scores.pivot_table(index="split", columns="model", values="value", sort=False)
    return wide.reindex(columns=scores["model"].unique())


def accuracies(runs: Sequence[Run]) -> pd.DataFrame:
    """A row per run and model, including the models that were published but not run."""
    rows = []
    for run in runs:
        folds, paper = fold_scores(run, "accuracy"), run.published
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
    return Table("accuracy", "Accuracy by model", columns, fold_note(runs))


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
    return Table("accuracy_wide", "Accuracy, a column per model", columns, fold_note(runs))


def metrics(runs: Sequence[Run], spread: bool = True) -> Table:
    """Every metric of every model, each followed by its standard deviation if `spread`."""
    scores = pd.concat([run["scores"].assign(run=run.label) for run in runs])
    by_model = scores.groupby(["run", "model", "metric"], sort=False)["value"]
    models = pd.MultiIndex.from_frame(scores[["run", "model"]].drop_duplicates())
    mean, sd = (each.unstack().reindex(models) for each in (by_model.mean(), by_model.std()))
    columns = [Column(name.title(), models.get_level_values(name)) for name in models.names]
    for metric in scores["metric"].unique():
        columns.append(Column(capitalised(metric_name(metric)), mean[metric], ".4f"))
        if spread:
            columns.append(Column(f"SD of {metric_name(metric)}", sd[metric], ".4f"))
    return Table("metrics", "Metrics by model", columns, fold_note(runs))


def fold_differences(run: Run) -> pd.DataFrame:
    """Each other model minus the main one, over the folds that both have."""
    folds, rows = fold_scores(run, run.settings.metric), []
    for model in folds.columns.drop(run.kind) if run.kind in folds else []:
        if not (shared := (folds[model] - folds[run.kind]).dropna()).empty:
            rows.append((model, len(shared), *corrected_t(shared, run.settings.evaluation.folds)))
    return pd.DataFrame(rows, columns=["model", "folds", *Difference._fields])


def differences(run: Run) -> Table:
    rows, metric = fold_differences(run), metric_name(run.settings.metric)
    columns = [
        Column("Model", rows["model"]),
        Column("Folds", rows["folds"], "d"),
        Column("Difference", rows["mean"], "+.4f"),
        *interval_columns(rows["low"], rows["high"], "+.4f"),
        Column("p-value", rows["p_value"], ".3g"),
    ]
    method = (
        "Intervals and p-values use the Nadeau-Bengio corrected t over the shared folds, which "
        "allows for overlapping training sets. They are not adjusted for the number of comparisons."
        if rows["low"].notna().any()
        else "One test set gives no interval."
    )
    note = f"Each model's {metric} minus that of {run.kind}. {method}"
    return Table("differences", f"Paired differences in {metric}", columns, note)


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
    metric = run.settings.metric
    votes = run["choices"]["point"].value_counts()
    columns = [
        Column("Point", rows["point"], "d"),
        *parameter_columns(rows, run.path_parameters),
        Column(capitalised(metric_name(metric)), rows[metric], ".4f"),
        Column("SD", rows[f"{metric}_sd"], ".4f"),
        Column("Outer folds", rows["point"].map(votes), "d"),
        Column("Chosen", ticks(rows["chosen"])),
    ]
    note = (
        "Cross-validation on the final model's rows chose its point, so the score here is "
        "optimistic: quote the nested score, in the table of metrics. Outer folds counts those "
        "that chose a point by themselves."
    )
    return Table("path", "Chosen point" if chosen_only else "Sweep", columns, note)
