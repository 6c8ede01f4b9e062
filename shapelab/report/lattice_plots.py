"""The figures of a lattice run's scores."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist

from shapelab.report import lattice_tables as tables
from shapelab.report import plot
from shapelab.report.plot import BLUE, GREY, ORANGE, Plot
from shapelab.report.run import Run

_MOST_CLASSES = 12


def accuracy(runs: Sequence[Run]) -> Iterator[Plot]:
    rows = tables.accuracies(runs)
    if rows.empty:
        return
    models, by_run = rows["model"].unique(), dict(list(rows.groupby("run", sort=False)))
    figure, axes = plot.panels(list(by_run), 0.6 + 0.22 * len(models), most=3, sharey=True)
    sources = [("ours", "mean", "sd", BLUE)]
    if rows["published"].notna().any():
        sources.append(("published", "published", "published_sd", ORANGE))
        plot.legend(figure, [plot.line(s[0], color=s[3], marker="o") for s in sources])
    for ax, own in zip(axes, by_run.values(), strict=True):
        own = own.set_index("model").reindex(models)
        for number, (_, mean, sd, colour) in enumerate(sources):
            at = np.arange(len(models)) + 0.3 * (number - (len(sources) - 1) / 2)
            plot.dots(ax, at, own[mean], own[mean] - own[sd], own[mean] + own[sd], colour)
        plot.name_rows(ax, models)
        ax.set_xlabel("accuracy")
    note = f"Lines reach one standard deviation each way. {tables.fold_note(runs)}"
    yield Plot("accuracy", "Accuracy by model", figure, note)


def differences(run: Run) -> Iterator[Plot]:
    rows, metric = tables.fold_differences(run), tables.metric_name(run.settings.metric)
    if rows["low"].isna().all():
        return
    figure = plot.canvas(0.8 + 0.24 * len(rows), 4.5)
    ax = figure.subplots()
    ax.axvline(0, color=GREY, linewidth=0.8)
    plot.dots(ax, range(len(rows)), rows["mean"], rows["low"], rows["high"])
    plot.name_rows(ax, rows["model"])
    ax.set_xlabel(f"{metric} minus that of {plot.short(run.kind)}")
    note = "With 95% intervals from the Nadeau-Bengio corrected t."
    yield Plot("differences", f"Paired differences in {metric}", figure, note)


def path(run: Run) -> Iterator[Plot]:
    if run["path"].empty:
        return
    figure = plot.canvas(2.8, 4.5)
    ax = figure.subplots()
    rows = run["path"].assign(x=plot.parameter_axis(ax, run["path"], run.path_parameters))
    rows = rows.sort_values("x")
    metric, name = run.settings.metric, tables.metric_name(run.settings.metric)
    mean, sd, chosen = rows[metric], rows[f"{metric}_sd"], rows[rows["chosen"] == 1]
    ax.fill_between(rows["x"], mean - sd, mean + sd, color=BLUE, alpha=0.15, linewidth=0)
    entries: list[tuple[str, Artist]] = [
        ("mean ± SD", ax.plot(rows["x"], mean, "o-", color=BLUE)[0]),
        ("chosen", ax.plot(chosen["x"], chosen[metric], "*", color=ORANGE, ms=11)[0]),
    ]
    if run.kind in (folds := tables.fold_scores(run, metric)):
        entries.append(("nested score", ax.axhline(folds[run.kind].mean(), color=GREY, ls="--")))
    ax.set_ylabel(f"cross-validated {name}")
    plot.legend(figure, entries)
    yield Plot("path", f"{tables.capitalised(name)} along the sweep", figure, tables.NESTED)


def calibration(run: Run) -> Iterator[Plot]:
    parts = dict(list(run["calibration"].groupby("label", sort=False))[:_MOST_CLASSES])
    if not parts:
        return
    figure, axes = plot.panels(list(parts), 2.6 if len(parts) == 1 else 1.8)
    quantile = run.settings.model.quantile if run.settings.model.loss == "quantile" else None
    for ax, bins in zip(axes, parts.values(), strict=True):
        ends = bins["predicted"].agg(["min", "max"])
        ax.plot(ends, ends if quantile is None else [quantile] * 2, "--", color=GREY, lw=0.8)
        ax.vlines(bins["predicted"], bins["low"], bins["high"], color=BLUE, linewidth=0.8)
        ax.plot(bins["predicted"], bins["observed"], "o-", color=BLUE)
    if run.classifies:
        labels = "predicted probability", "observed share"
    else:
        labels = "prediction", "mean target" if quantile is None else "share of targets below it"
    figure.supxlabel(labels[0], size="medium")
    figure.supylabel(labels[1], size="medium")
    note = (
        "Held-out rows, in bins of about equal size, with 95% intervals. A calibrated model "
        "follows the dashed line."
    )
    if len(parts) < run["calibration"]["label"].nunique():
        note += f" Shown: the first {len(parts)} classes."
    yield Plot("calibration", "Calibration", figure, note)


def constraint_costs(run: Run) -> Iterator[Plot]:
    parts = dict(list(run["constraints"].groupby("metric", sort=False)))
    if not parts:
        return
    first = next(iter(parts.values()))
    features = first.sort_values("cost", ascending=False)["feature"][: plot.MOST_ROWS]
    titles = [tables.metric_name(metric) for metric in parts]
    figure, axes = plot.panels(titles, 0.7 + 0.18 * len(features), sharey=True)
    for ax, rows in zip(axes, parts.values(), strict=True):
        rows = rows.set_index("feature").reindex(features)
        ax.axvline(0, color=GREY, linewidth=0.8)
        plot.dots(ax, range(len(rows)), rows["cost"], rows["low"], rows["high"])
        plot.name_rows(ax, features)
        ax.set_xlabel("cost of the constraint")
    note = "Right of 0, the model does better on held-out rows without that feature's constraints."
    note += plot.cut_note(len(features), len(first), "whose constraints cost most")
    yield Plot("constraints", "What each constraint costs", figure, note)
