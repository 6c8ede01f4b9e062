"""The tables of which features are selected, how reliably and how fast."""

from collections.abc import Iterator, Sequence

import pandas as pd

from shapelab.core.errors import counted
from shapelab.report.run import Run
from shapelab.report.table import Column, Table, interval_columns, or_undefined, ticks

NOTHING_SELECTED = "No feature earned its penalty. Lower model.penalty to select some."
TIMED = "The total for selecting on the training set, over any path or search for a match."


def selected_nothing(run: Run) -> bool:
    return "features.csv" in run.record.files and run["features"].empty


def tasks(runs: Sequence[Run]) -> Table:
    pairs = [(run, task) for run in runs for task in run.tasks]
    columns = [
        Column("Run", [run.label for run, _ in pairs]),
        Column("Task", [task for _, task in pairs]),
        Column("Rows", [run.record.data.rows[task] for run, task in pairs], "d"),
        Column("Features", [run.record.data.n_features for run, _ in pairs], "d"),
        Column("Published rows, all tasks", [run.published.rows for run, _ in pairs], "d"),
        Column("Published features", [run.published.features for run, _ in pairs], "d"),
    ]
    return Table("tasks", "Tasks", columns)


def universal_features(runs: Sequence[Run]) -> Table:
    sets = {run.label: set(run["features"].query("role == 'universal'")["feature"]) for run in runs}
    names = sorted(set().union(*sets.values()), key=lambda name: (name.casefold(), name))
    columns = [Column(label, ticks(name in own for name in names)) for label, own in sets.items()]
    note = "Those of each run's final model, fitted on all rows."
    if none := [label for label, own in sets.items() if not own]:
        note += f" None in: {', '.join(none)}."
    columns.insert(0, Column("Feature", names))
    return Table("universal_features", "Universal features", columns, note)


def features(run: Run, n_substitutes: int = 5) -> Table:
    rows, near = run["features"], {}
    for feature, own in run["substitutes"].groupby("feature"):
        named = [f"{row.substitute} ({row.correlation:.2f})" for row in own.itertuples()]
        hidden = f" and {len(named) - n_substitutes} more" * (len(named) > n_substitutes)
        near[feature] = ", ".join(named[:n_substitutes]) + hidden
    columns = [
        Column("Task", rows["task"]),
        Column("Order", rows["order"], "d"),
        Column("Feature", rows["feature"]),
        Column("Role", rows["role"]),
        Column("Share of gain", rows["gain_share"], ".1%"),
        Column("Near-substitutes", rows["feature"].map(near)),
    ]
    note = (
        "A near-substitute orders the rows almost as the feature does, with the absolute rank "
        "correlation shown. substitutes.csv has them all."
    )
    return Table("features", "Final selection, made on all rows", columns, note if near else "")


def partly_shared(run: Run) -> Table:
    users = run["features"].groupby("feature", sort=False)["task"].agg(list)
    shared = [(name, own) for name, own in users.items() if 1 < len(own) < len(run.tasks)]
    shared.sort(key=lambda item: -len(item[1]))
    others = [[task for task in run.tasks if task not in own] for _, own in shared]
    columns = [
        Column("Feature", [name for name, _ in shared]),
        Column("Selected by", [", ".join(own) for _, own in shared]),
        Column("Not by", map(", ".join, others)),
    ]
    return Table("partly_shared", "Features shared by some tasks but not all", columns)


def limiting_task(run: Run) -> Iterator[str]:
    for row in run["limits"].query("limiting == 1").itertuples():
        yield (
            f"The task that limits the universal set is {row.task}. It alone leaves out "
            f"{counted(int(row.blocks), 'feature')} that every other task selects, and it gained "
            f"least at {row.weakest_share:.0%} of the universal splits."
        )


def limits(run: Run) -> Table:
    rows = run["limits"] if len(run.tasks) > 1 else run["limits"][:0]
    columns = [
        Column("Task", rows["task"]),
        Column("Features it alone leaves out", rows["blocks"], "d"),
        Column("Splits where it gains least", rows["weakest_share"], ".0%"),
        Column("Limiting", ticks(rows["limiting"])),
    ]
    note = "A universal feature must gain in every task, so the weakest task decides."
    return Table("limits", "What limits the universal set", columns, note)


def unusable_features(run: Run) -> Table:
    rows = run["unusable_features"]
    columns = [Column(name.capitalize(), rows[name]) for name in ("task", "feature", "reason")]
    return Table("unusable_features", "Features that cannot be universal", columns)


def clusters(run: Run) -> Table:
    rows = run["clusters"].sort_values("cluster", kind="stable")
    columns = [
        Column("Cluster", rows["cluster"], "d"),
        Column("Feature", rows["feature"]),
        Column("Role", rows["role"]),
    ]
    note = "Spectral clusters of the features selected on the training set."
    return Table("clusters", "Feature clusters", columns, note)


def target_correlations(run: Run) -> Table:
    rows = run["target_correlations"]
    columns = [
        Column("Task", rows["first"]),
        Column("Other task", rows["second"]),
        Column("Spearman", or_undefined(rows["spearman"]), ".3f"),
        Column("Shared ids", rows["n_shared"], "d"),
    ]
    return Table("target_correlations", "Correlation between targets", columns)


def selection_names(rows: pd.DataFrame) -> pd.Series:
    return (rows["task"] + " alone").where(rows["selection"] != "universal", "universal")


def stability(run: Run, selection: str | None = None) -> Table:
    """One kind of selection, `universal` or `single_task`, or both."""
    rows, summary = run["stability"], ""
    rows = rows[rows["selection"] == selection] if selection else rows
    if selection == "single_task" and (values := rows["stability"].dropna()).size > 1:
        sizes = rows.loc[values.index, "mean_size"]
        summary = (
            f" Over the {values.size} tasks with a stability, its mean is {values.mean():.4f} "
            f"(SD {values.std():.4f}), with {sizes.mean():.2f} features (SD {sizes.std():.2f})."
        )
    columns = [
        Column("Selection", selection_names(rows)),
        Column("Stability", or_undefined(rows["stability"]), ".4f"),
        Column("Variance", rows["variance"], ".1e"),
        *interval_columns(rows["low"], rows["high"], ".4f"),
        Column("Over clusters", rows["cluster_stability"], ".4f"),
        Column("Clusters low", rows["cluster_low"], ".4f"),
        Column("Clusters high", rows["cluster_high"], ".4f"),
        Column("Mean features", rows["mean_size"], ".2f"),
        Column("Rows", rows["rows"], "d"),
        Column("Penalty", map(_number_or_text, rows["penalty"]), ".4g"),
        Column("Note", rows["note"].where(rows["stability"].isna())),
    ]
    repeats = f"{run.settings.stability.repeats} " if run.settings.stability else ""
    note = f"Nogueira's measure over {repeats}random splits: 1 is the same selection every time."
    note += " Over clusters, features that are near-substitutes count as one."
    subject = {"universal": "the universal features", "single_task": "single-task selection"}
    title = f"Stability of {subject.get(selection or '', 'the selection')}"
    return Table(f"stability_{selection}", title, columns, note + summary)


def _number_or_text(cell: str) -> float | str:
    number = pd.to_numeric(cell, errors="coerce")
    return cell if pd.isna(number) else float(number)


def stability_tests(run: Run) -> Table:
    rows = run["stability"].query("selection == 'single_task'")
    columns = [
        Column("Task", rows["task"]),
        Column("Cohen's d", or_undefined(rows["cohens_d"]), ".3f"),
        Column("p-value", or_undefined(rows["p_value"]), ".3g"),
        Column("Note", rows["note"]),
    ]
    note = "A positive d means that the universal features are more stable. The test is two-sided."
    return Table("stability_tests", "Universal against single-task stability", columns, note)


def frequency_matrix(run: Run) -> pd.DataFrame:
    """A column per selection and a row per feature, the most often selected first."""
    stored = run["frequencies"]
    parts = stored.assign(name=selection_names(stored)).groupby("name", sort=False)
    shares = {name: rows.set_index("feature")["frequency"] for name, rows in parts}
    wide = pd.DataFrame(shares).fillna(0.0)
    rank = wide.max(axis=1) + wide.mean(axis=1)
    return wide.loc[rank.sort_values(ascending=False, kind="stable").index]


def frequencies(run: Run) -> Table:
    wide = frequency_matrix(run)
    columns = [Column("Feature", wide.index), *(Column(name, wide[name], ".2f") for name in wide)]
    note = "The share of the repeats that select each feature."
    return Table("frequencies", "Selection frequencies", columns, note)


def recovery(runs: Sequence[Run]) -> Table:
    pairs = [(run, row) for run in runs for row in run["recovery"].itertuples()]
    rows = pd.concat([run["recovery"] for run in runs], ignore_index=True)
    published = [run.published.recovery.get(row.selector) for run, row in pairs]
    columns = [
        Column("Run", [run.label for run, _ in pairs]),
        Column("Selector", rows["selector"]),
        Column("Parameters", rows["parameters"]),
        Column("Penalty", rows["penalty"], ".4g"),
        Column("Repeats", rows["repeats"], "d"),
        Column("Rate", rows["rate"], ".1%"),
        *interval_columns(rows["low"], rows["high"], ".1%"),
        Column("Published", published, ".0%"),
    ]
    note = "How often the universal set is exactly the planted one, with Wilson intervals."
    if any(rate is not None for rate in published):
        note += " No penalty is stated for the published rates, so ours is shown at each."
    return Table("recovery", "Recovery of the planted features", columns, note)


def selection_times(runs: Sequence[Run]) -> pd.DataFrame:
    rows = [
        (run.label, selector, len(own), own["seconds"].sum())
        for run in runs
        for selector, own in run["timings"].query("selector != ''").groupby("selector", sort=False)
    ]
    return pd.DataFrame(rows, columns=["run", "selector", "jobs", "seconds"])


def run_times(runs: Sequence[Run]) -> Table:
    rows = selection_times(runs)
    columns = [
        Column("Run", rows["run"]),
        Column("Selector", rows["selector"]),
        Column("Jobs", rows["jobs"], "d"),
        Column("Seconds", rows["seconds"], ".2f"),
    ]
    return Table("run_times", "Run time by selector", columns, TIMED)
