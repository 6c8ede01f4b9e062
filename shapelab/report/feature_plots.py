"""The figures of the tasks, and of which features are selected, how reliably and how fast."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from shapelab.report import feature_tables as tables
from shapelab.report import plot
from shapelab.report.plot import BLUE, GREY, ORANGE, Plot
from shapelab.report.run import Run
from shapelab.report.table import UNDEFINED

_MOST_FEATURES = 40


def features(run: Run) -> Iterator[Plot]:
    rows = run["features"]
    if rows.empty:
        return
    shares = rows.pivot(index="feature", columns="task", values="gain_share")
    universal = set(rows.loc[rows["role"] == "universal", "feature"])
    largest = shares.max(axis=1).sort_values(ascending=False, kind="stable").index
    kept = sorted(largest[:_MOST_FEATURES], key=lambda name: name not in universal)
    figure, ax = plot.heatmap(shares.reindex(index=kept, columns=run.tasks), "share of gain")
    if 0 < (n_universal := len(universal.intersection(kept))) < len(kept):
        ax.axhline(n_universal - 0.5, color="black")
    note = "Universal features come first, above any line. Grey: not selected for that task."
    note += plot.cut_note(len(kept), len(shares), "with the largest shares")
    yield Plot("features", "Share of gain by task", figure, note)


def stability(run: Run) -> Iterator[Plot]:
    rows = run["stability"]
    if rows.empty:
        return
    rows = rows.sort_values(["selection", "rows"], ascending=[True, False], ignore_index=True)
    single = rows["selection"] != "universal"
    figure = plot.canvas(1.1 + 0.26 * len(rows), 6)
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=[3, 1])
    for own, colour in ((rows[single], BLUE), (rows[~single], ORANGE)):
        plot.dots(left, own.index, own["stability"], own["low"], own["high"], colour)
        bars = right.barh(own.index, own["rows"].fillna(0), 0.6, color=colour)
        right.bar_label(bars, fmt="%d", padding=2, size=7)
    for at in rows.index[rows["stability"].isna()]:
        left.text(
            0.5, at, UNDEFINED, transform=left.get_yaxis_transform(), ha="center", va="center"
        )
    (marks,) = left.plot(rows["cluster_stability"], rows.index, "D", color="black", mfc="none")
    entries = [("over clusters of near-substitutes", marks)]
    if np.isfinite(mean := rows.loc[single, "stability"].mean()):
        entries.append(("mean of the single tasks", left.axvline(mean, color=GREY, ls="--")))
    plot.legend(figure, entries)
    plot.name_rows(left, tables.selection_names(rows))
    left.set_xlim(min(0, rows["low"].min() - 0.02), max(1.02, rows["high"].max() + 0.02))
    left.set(xlabel="stability, with 95% interval", xticks=np.linspace(0, 1, 6))
    right.set(xlabel="rows", xticks=[])
    right.margins(x=0.4)
    yield Plot("stability", "Stability of universal and single-task selection", figure)


def frequencies(run: Run) -> Iterator[Plot]:
    shares = tables.frequency_matrix(run)
    if shares.empty:
        return
    figure, _ = plot.heatmap(kept := shares.head(_MOST_FEATURES), "share of repeats")
    note = plot.cut_note(len(kept), len(shares), "selected most often").strip()
    yield Plot("frequencies", "Selection frequencies", figure, note)


def target_correlations(run: Run) -> Iterator[Plot]:
    if run["target_correlations"].empty:
        return
    half = run["target_correlations"].pivot(index="first", columns="second", values="spearman")
    half = half.reindex(index=run.tasks, columns=run.tasks)
    figure, _ = plot.heatmap(half.fillna(half.T).mask(np.eye(len(half)) > 0, 1), "Spearman", -1)
    note = "Over the ids that two tasks share. Grey: too few are shared, or a target is constant."
    yield Plot("target_correlations", "Correlation between targets", figure, note)


def tsne(run: Run) -> Iterator[Plot]:
    """A panel per task, because tasks that share an id would hide each other in one map."""
    rows = run["tsne"]
    parts = dict(list(rows.groupby("task", sort=False)))
    if not parts:
        return
    figure, axes = plot.panels(list(parts), 2.9 if len(parts) < 3 else 1.9)
    everything = rows.drop_duplicates(["x", "y"])
    for ax, own in zip(axes, parts.values(), strict=True):
        for points, shade in ((everything, "0.87"), (own, BLUE)):
            ax.scatter(points["x"], points["y"], 4, color=shade, linewidths=0, rasterized=True)
        ax.set_axis_off()
    note = "One map of a sample of the rows. Each panel colours one task and leaves the rest grey."
    yield Plot("tsne", "t-SNE map", figure, note)


def clusters(run: Run) -> Iterator[Plot]:
    members, pairs = run["clusters"], run["feature_correlations"]
    if members.empty or pairs.empty:
        return
    kept = members.sort_values("role", ascending=False, kind="stable").head(_MOST_FEATURES)
    kept = kept.sort_values("cluster", kind="stable")
    matrix = pairs.pivot(index="first", columns="second", values="correlation")
    matrix = matrix.reindex(index=kept["feature"], columns=kept["feature"])
    figure, ax = plot.heatmap(matrix, "mean absolute Spearman")
    start = -0.5
    for size in kept.groupby("cluster").size():
        outline = Rectangle((start, start), size, size, fill=False, edgecolor=ORANGE, linewidth=1.5)
        ax.add_patch(outline).set_clip_on(False)
        start += size
    for labels in (ax.get_xticklabels(), ax.get_yticklabels()):
        for label, role in zip(labels, kept["role"], strict=True):
            label.set_fontweight("bold" if role == "universal" else "normal")
    note = "Boxes mark the spectral clusters, and universal features are in bold."
    note += plot.cut_note(len(kept), len(members), "listed first, starting with the universal ones")
    yield Plot("clusters", "Correlation between the selected features", figure, note)


def recovery(run: Run) -> Iterator[Plot]:
    parts = dict(list(run["recovery"].groupby("selector", sort=False)))
    if not parts:
        return
    figure, axes = plot.panels(list(parts), 2.3, most=3, sharey=True)
    for ax, (selector, rows) in zip(axes, parts.items(), strict=True):
        x = plot.parameter_axis(ax, rows, ["penalty"])
        ax.vlines(x, rows["low"], rows["high"], color=BLUE)
        ax.plot(x, rows["rate"], "o", color=BLUE)
        if selector in run.published.recovery:
            ax.axhline(run.published.recovery[selector], color=ORANGE, linestyle="--")
        ax.set_ylim(-0.03, 1.03)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    axes[0].set_ylabel("exact recoveries")
    entries = [plot.line("ours, with 95% interval", color=BLUE, marker="o")]
    if run.published.recovery:
        entries.append(plot.line("published", color=ORANGE, linestyle="--"))
    plot.legend(figure, entries)
    yield Plot("recovery", "Recovery by penalty", figure)


def run_times(runs: Sequence[Run]) -> Iterator[Plot]:
    rows = tables.selection_times(runs)
    if rows.empty:
        return
    labels, palette = pd.Index(rows["run"].unique()), plot.colours(rows["selector"])
    figure = plot.canvas(1 + len(labels) * (0.15 + 0.16 * len(palette)), 5.5)
    ax, height = figure.subplots(), 0.8 / len(palette)
    for number, (selector, colour) in enumerate(palette.items()):
        own = rows[rows["selector"] == selector]
        at = labels.get_indexer(own["run"]) + (number + 0.5) * height - 0.4
        bars = ax.barh(at, own["seconds"], height * 0.9, color=colour)
        ax.bar_label(bars, fmt="%.2f", padding=2, size=7)
    plot.name_rows(ax, labels)
    ax.set_xlabel("seconds")
    ax.margins(x=0.12)
    plot.legend(figure, plot.swatches(palette))
    yield Plot("run_times", "Run time by selector", figure, tables.TIMED)
