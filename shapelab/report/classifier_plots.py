"""The figures of classifier runs."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.ticker import MaxNLocator

from shapelab.report import classifier_tables as tables
from shapelab.report import plot
from shapelab.report.plot import BLUE, GREY, ORANGE, Plot
from shapelab.report.run import Run

_MOST_PANELS = 20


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
    note = f"Lines reach one standard deviation each way. {tables.accuracy_note(runs)}"
    yield Plot("accuracy", "Accuracy by model", figure, note)


def differences(run: Run) -> Iterator[Plot]:
    rows = tables.fold_differences(run)
    if rows.empty:
        return
    figure = plot.canvas(0.8 + 0.24 * len(rows), 4.5)
    ax = figure.subplots()
    ax.axvline(0, color=GREY, linewidth=0.8)
    plot.dots(ax, range(len(rows)), rows["mean"], rows["low"], rows["high"])
    plot.name_rows(ax, rows["model"])
    ax.set_xlabel(f"accuracy minus that of {plot.short(run.kind)}")
    note = "With 95% intervals from the Nadeau-Bengio corrected t."
    yield Plot("differences", "Paired differences in accuracy", figure, note)


def _by_feature(run: Run, table: str) -> tuple[dict[str, pd.DataFrame], str]:
    """The table's rows for as many features as stay legible, and a note if that is not all."""
    parts = dict(list(run[table].groupby("feature", sort=False)))
    spreads = run["terms"].set_index("feature")["spread"].reindex(list(parts)).fillna(0)
    kept = spreads.nlargest(_MOST_PANELS).index
    note = plot.cut_note(len(kept), len(parts), "whose terms vary most")
    return {name: rows for name, rows in parts.items() if name in kept}, note


def _few_ticks(x: pd.Series) -> MaxNLocator:
    return MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], integer=np.ptp(x) >= 2)


def histograms(run: Run) -> Iterator[Plot]:
    parts, cut = _by_feature(run, "histograms")
    if not parts:
        return
    figure, axes = plot.panels(list(parts), 1.5)
    for ax, bins in zip(axes, parts.values(), strict=True):
        width = (bins["right"] - bins["left"]) * 0.45
        middle = (bins["right"] + bins["left"]) / 2
        ax.bar(middle - width / 2, bins["negative"], width, color=BLUE)
        ax.bar(middle + width / 2, bins["positive"], width, color=ORANGE)
        ax.xaxis.set_major_locator(_few_ticks(middle))
    figure.supylabel("rows", size="medium")
    positive = str(run.record.data.positive)
    plot.legend(figure, plot.swatches({positive: ORANGE, "the other rows": BLUE}))
    yield Plot("histograms", "Each feature by class", figure, f"Orange is {positive}.{cut}")


def curves(run: Run) -> Iterator[Plot]:
    parts, cut = _by_feature(run, "curves")
    if not parts:
        return
    shapes = run["terms"].set_index("feature")["shape"]
    figure, axes = plot.panels(list(parts), 1.7)
    least = run["curves"]["value"].abs().max() / 100
    simulated = run["curves"]["truth"].notna().any()
    for ax, (feature, curve) in zip(axes, parts.items(), strict=True):
        ax.axhline(0, color="0.85", linewidth=0.8)
        # Otherwise the rounding noise of a flat term would fill its panel and look like a shape.
        ax.update_datalim([(0, -least), (0, least)], updatex=False)
        ax.plot(curve["x"], curve["value"], color=BLUE)
        knots = curve[curve["knot"] == 1]
        ax.plot(knots["x"], knots["value"], "o", color=BLUE, ms=3.5 if len(knots) <= 30 else 2)
        if simulated:
            truth = _unit(curve["truth"]) * np.ptp(curve["value"]) + curve["value"].min()
            ax.plot(curve["x"], truth, "--", color=ORANGE)
        ax.set_title(ax.get_title(), pad=13)
        shape = plot.short(shapes.get(feature, ""))
        ax.text(0.5, 1.03, shape, transform=ax.transAxes, ha="center", color=GREY, size=7)
        ax.xaxis.set_major_locator(_few_ticks(curve["x"]))
    figure.supylabel("term of the score", size="medium")
    figure.supxlabel(f"Higher points to {plot.short(run.record.data.positive, 80)}", size="medium")
    if simulated:
        true = plot.line("true, scaled to the fitted range", color=ORANGE, linestyle="--")
        plot.legend(figure, [plot.line("fitted", color=BLUE), true])
    note = f"{tables.direction(run)} Each panel has its own scale. Dots mark knots.{cut}"
    yield Plot("curves", "Fitted terms", figure, note)


def surfaces(run: Run) -> Iterator[Plot]:
    parts = dict(list(run["curves"].groupby("feature", sort=False)))
    if len(parts) != 2 or run["curves"]["truth"].isna().any():
        return
    grids = [np.linspace(curve["x"].min(), curve["x"].max(), 41) for curve in parts.values()]
    figure = plot.canvas(3.2)
    axes = figure.subplots(1, 2, subplot_kw={"projection": "3d"})
    for ax, column, title in zip(axes, ("truth", "value"), ("True", "Recovered"), strict=True):
        first, second = (
            np.interp(grid, curve["x"], curve[column])
            for grid, curve in zip(grids, parts.values(), strict=True)
        )
        height = _unit(first[None, :] + second[:, None])
        ax.plot_surface(*np.meshgrid(*grids), height, cmap="viridis", vmin=0, vmax=1)
        x_name, y_name = map(plot.short, parts)
        ax.set(title=title, xlabel=x_name, ylabel=y_name, zlim=(0, 1))
        ax.view_init(25, -125)
        ax.set_box_aspect(None, zoom=0.88)
    note = f"Each surface is rescaled to [0, 1]. Higher points to {run.record.data.positive}."
    yield Plot("surfaces", "True and recovered surfaces", figure, note)


def _unit(values: np.ndarray) -> np.ndarray:
    return (values - values.min()) / (np.ptp(values) or 1)


def path(run: Run) -> Iterator[Plot]:
    if run["path"].empty:
        return
    figure = plot.canvas(2.8, 4.5)
    ax = figure.subplots()
    rows = run["path"].assign(x=plot.parameter_axis(ax, run["path"], run.path_parameters))
    rows = rows.sort_values("x")
    mean, sd, chosen = rows["accuracy"], rows["accuracy_sd"], rows[rows["chosen"] == 1]
    ax.fill_between(rows["x"], mean - sd, mean + sd, color=BLUE, alpha=0.15, linewidth=0)
    entries: list[tuple[str, Artist]] = [
        ("mean ± SD", ax.plot(rows["x"], mean, "o-", color=BLUE)[0]),
        ("chosen", ax.plot(chosen["x"], chosen["accuracy"], "*", color=ORANGE, ms=11)[0]),
    ]
    if run.kind in (folds := tables.fold_scores(run)):
        entries.append(("nested score", ax.axhline(folds[run.kind].mean(), color=GREY, ls="--")))
    ax.set_ylabel("cross-validated accuracy")
    plot.legend(figure, entries)
    yield Plot("path", "Accuracy along the sweep", figure, tables.NESTED)
