"""The figures of what a selector run's features can predict."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shapelab.report import plot, selector_tables
from shapelab.report.comparisons import Models
from shapelab.report.plot import GREY, HATCH, Plot
from shapelab.report.run import Run, slugs

_VIOLINS = (
    "Test-set errors over the standard deviation of the training targets. The dot is the median, "
    "the thick bar spans the 25th to 75th percentile and the thin one the 5th to 95th. Violins "
    "end at the 99th."
)
_MOST_IN_A_ROW = 26


class _Groups:
    """A group of marks per task, coloured by the column `by`, in as many bands as stay legible.

    Each band has `depth` axes, one above the other.
    """

    def __init__(self, rows: pd.DataFrame, by: str, depth: int = 1) -> None:
        self.palette = plot.colours(rows[by])
        tasks = rows["task"].unique()
        n_bands = int(np.ceil(len(tasks) / max(_MOST_IN_A_ROW // (len(self.palette) + 1), 1)))
        per_band = int(np.ceil(len(tasks) / n_bands))
        heights = [1.9, 1.1][:depth] * n_bands
        width = min(plot.WIDTH, max(4.5, 1 + 0.5 * per_band * (len(self.palette) + 1)))
        self.figure: Figure = plot.canvas(sum(heights) + 0.6, width)
        axes = self.figure.subplots(len(heights), squeeze=False, height_ratios=heights)
        self.bands = axes.reshape(n_bands, depth)
        self.width = 0.8 / len(self.palette)
        self.marks: list[tuple[Any, float, Any, Any]] = []
        for number, band in enumerate(self.bands):
            own = list(tasks[number * per_band : (number + 1) * per_band])
            labels = [plot.wrapped(task, int(width * 11 / per_band)) for task in own]
            for ax in band:
                ax.set_xticks(range(len(own)), labels if ax is band[-1] else [""] * len(own))
                ax.set_xlim(-0.5, per_band - 0.5)
                ax.tick_params(axis="x", length=0)
                ax.grid(axis="y", color="0.92")
            for _, row in rows[rows["task"].isin(own)].iterrows():
                offset = (list(self.palette).index(row[by]) + 0.5) * self.width - 0.4
                self.marks.append(
                    (band, own.index(row["task"]) + offset, row, self.palette[row[by]])
                )

    def label(self, *names: str) -> None:
        for band in self.bands:
            for ax, name in zip(band, names, strict=True):
                ax.set_ylabel(name)

    def violins(self, run: Run, hatch_universal: bool = False) -> None:
        errors = dict(list(run["predictions"].groupby(["model", "task"])["error"]))
        for band, at, row, colour in self.marks:
            values = errors.get((row["model"], row["task"]), pd.Series(dtype=float)).dropna().abs()
            hatch = HATCH if hatch_universal and row["feature_set"] == "universal" else None
            if len(values):
                _violin(band[0], at, values.to_numpy(), self.width * 0.9, colour, hatch)
        for band in self.bands:
            band[0].set_ylim(bottom=-0.02 * band[0].get_ylim()[1])

    def bar(self, ax: Axes, at: float, height: float, colour: Any, hatched: bool) -> Any:
        hatch = HATCH if hatched else None
        return ax.bar(at, height, self.width * 0.9, color=colour, ec="black", lw=0.5, hatch=hatch)


def _violin(
    ax: Axes, at: float, errors: np.ndarray, width: float, colour: Any, hatch: str | None
) -> None:
    low, first, median, third, high, end = np.percentile(errors, [5, 25, 50, 75, 95, 99])
    # One wild error would flatten every violin, and a density needs some spread.
    if np.ptp(body := errors[errors <= end]) > 1e-9:
        drawn: Any = ax.violinplot([body], [at], widths=width, showextrema=False)["bodies"]
        drawn[0].set(facecolor=colour, edgecolor="black", linewidth=0.5, alpha=0.85, hatch=hatch)
    ax.vlines([at, at], [low, first], [high, third], color="black", linewidth=[0.9, 3.5])
    ax.plot(at, median, "o", color="white", markeredgecolor="black", markeredgewidth=0.5)


def ablation(run: Run, models: Models) -> Iterator[Plot]:
    if models.ablation.empty or run["predictions"].empty:
        return
    groups = _Groups(models.ablation, "feature_set")
    groups.violins(run)
    groups.label("normalised absolute error")
    plot.legend(groups.figure, plot.swatches(groups.palette))
    note = f"Refitted with {models.refit}. {_VIOLINS}"
    yield Plot("ablation", "Errors with all, selected and universal features", groups.figure, note)


def methods(run: Run, models: Models) -> Iterator[Plot]:
    rows = models.methods("selected")
    if rows.empty or run["predictions"].empty:
        return
    groups = _Groups(rows, "selector", depth=2)
    groups.violins(run)
    for (_, ax), at, row, colour in groups.marks:
        total = groups.bar(ax, at, row["n_features"], colour, hatched=False)
        groups.bar(ax, at, row["n_universal"], colour, hatched=True)
        ax.bar_label(total, fmt="%d", size=7)
        ax.set_ylim(0, max(rows["n_features"].max(), 1) * 1.2)
        ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    groups.label("normalised absolute error", "features")
    plot.legend(groups.figure, [*plot.swatches(groups.palette), plot.hatched("universal")])
    note = f"{selector_tables.matching(run)} {_VIOLINS}"
    yield Plot("methods", "Errors and features by selection method", groups.figure, note)


def equal_universal(run: Run, models: Models) -> Iterator[Plot]:
    rows = models.methods("selected", "universal")
    if rows.empty or run.record.command != "train":
        return
    rows = rows.assign(pair=rows["selector"] + " " + rows["feature_set"])
    groups, palette = _Groups(rows, "pair"), plot.colours(rows["selector"])
    for (ax,), at, row, _ in groups.marks:
        universal = row["feature_set"] == "universal"
        bar = groups.bar(ax, at, row["test_r2"], palette[row["selector"]], universal)
        ax.bar_label(bar, [f"{row['n_features']:g}"], size=7)
        ax.margins(y=0.12)
    groups.label("test R²")
    plot.legend(groups.figure, [*plot.swatches(palette), plot.hatched("universal only")])
    note = f"{selector_tables.matching(run)} The number on a bar counts its features."
    yield Plot("equal_universal", selector_tables.EQUAL_UNIVERSAL, groups.figure, note)


def refits(run: Run, models: Models) -> Iterator[Plot]:
    """A figure for all features, and one for each selector with its universal set hatched."""
    if run["predictions"].empty:
        return
    parts = dict(list(models.refits.groupby("selector", sort=False)))
    names = slugs(selector or "all" for selector in parts)
    for name, (selector, rows) in zip(names, parts.items(), strict=True):
        palette = plot.colours(models.refits["refit"])
        rows = rows.assign(pair=rows["refit"] + " " + rows["feature_set"])
        groups = _Groups(rows, "pair")
        groups.marks = [(b, at, row, palette[row["refit"]]) for b, at, row, _ in groups.marks]
        groups.violins(run, hatch_universal=True)
        groups.label("normalised absolute error")
        hatch = [plot.hatched("universal only")] if selector else []
        plot.legend(groups.figure, [*plot.swatches(palette), *hatch])
        title = "Refitted models on " + (
            f"the features of {selector}" if selector else "all features"
        )
        yield Plot(f"refits_{name}", title, groups.figure, _VIOLINS)


def differences(models: Models, rows: pd.DataFrame) -> Iterator[Plot]:
    rows = rows[rows["model"].isin(models.headline["model"])]
    if rows.empty:
        return
    pairs = rows.drop_duplicates("model")
    by_task = dict(list(rows.groupby("task", sort=False)))
    figure, axes = plot.panels(list(by_task), 0.6 + 0.3 * len(pairs), most=3, sharey=True)
    labels = [f"{plot.short(p.model)}\nminus {plot.short(p.against)}" for p in pairs.itertuples()]
    for ax, own in zip(axes, by_task.values(), strict=True):
        own = own.set_index("model").reindex(pairs["model"])
        ax.axvline(0, color=GREY, linewidth=0.8)
        plot.dots(ax, range(len(own)), own["r2"], own["r2_low"], own["r2_high"])
        ax.xaxis.set_major_locator(MaxNLocator(3))
        ax.set_yticks(range(len(labels)), labels, size=7)
        ax.set_ylim(len(labels) - 0.4, -0.6)
        ax.set_xlabel("difference in test R²")
    note = "With 95% bootstrap intervals over the test set's groups."
    yield Plot("differences", "Paired differences in test R2", figure, note)


def path(run: Run) -> Iterator[Plot]:
    parts = dict(list(run["path"].groupby("selector", sort=False)))
    if not parts:
        return
    figure = plot.canvas(4.4, plot.WIDTH if len(parts) > 1 or len(run.tasks) > 4 else 4.5)
    axes = figure.subplots(2, len(parts), squeeze=False, sharex="col", sharey="row")
    palette = plot.colours(run["path"]["task"])
    for (top, bottom), (selector, rows) in zip(axes.T, parts.items(), strict=True):
        points = rows.drop_duplicates("point").set_index("point")
        points["x"] = plot.parameter_axis(bottom, points, run.path_parameters)
        rows = rows.assign(x=rows["point"].map(points["x"])).sort_values("x", kind="stable")
        for task, own in rows.groupby("task", sort=False):
            top.plot(own["x"], own["explained_variance"], ".-", color=palette[task])
            bottom.plot(own["x"], own["n_features"], ".-", color=palette[task])
        bottom.plot(rows["x"], rows["n_universal"], "--", color="black")
        for x in points.loc[points["chosen"] == 1, "x"]:
            for ax in (top, bottom):
                ax.axvline(x, color=GREY, linestyle=":")
        top.set_title(plot.short(selector))
    if run["path"]["n_features"].max() > 50:
        axes[1, 0].set_yscale("symlog", linthresh=1, linscale=0.4)
        axes[1, 0].yaxis.set_major_formatter("{x:g}")
    else:
        axes[1, 0].yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes[0, 0].set_ylabel("explained variance (training)")
    axes[1, 0].set(ylabel="features", ylim=(0, None))
    marks = [
        plot.line("universal", color="black", ls="--"),
        plot.line("chosen", color=GREY, ls=":"),
    ]
    plot.legend(figure, [*plot.swatches(palette), *marks])
    yield Plot("path", "Fit and features along the path", figure)
