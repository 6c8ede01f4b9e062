"""A lattice model's importances, interactions and data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from shapelab.report import plot, term_tables
from shapelab.report.curve_plots import largest_features
from shapelab.report.plot import BLUE, ORANGE, Plot
from shapelab.report.run import Run

_MOST_PAIRS = 15
_MOST_TRIPLES = 4
_MOST_CLASSES = 10
_CELLS = "Numbers are shown at quantiles of the data. Red raises the score, and blue lowers it."


def importance(run: Run) -> Iterator[Plot]:
    rows = term_tables.importances(run)
    if rows.empty:
        return
    shares = rows.groupby(["name", "joint"], sort=False)["share"].sum() / rows["output"].nunique()
    shown = shares.nlargest(plot.MOST_ROWS).reset_index()
    figure = plot.canvas(0.7 + 0.18 * len(shown), 5)
    ax = figure.subplots()
    ax.barh(
        range(len(shown)), shown["share"], color=[ORANGE if j else BLUE for j in shown["joint"]]
    )
    plot.name_rows(ax, shown["name"])
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_xlabel("importance")
    if shown["joint"].any():
        plot.legend(figure, plot.swatches({"feature": BLUE, "interaction": ORANGE}))
    note = term_tables.IMPORTANCE + _cut(len(shown), len(shares), "terms")
    yield Plot("importance", "Importance", figure, note)


def _cut(shown: int, total: int, what: str) -> str:
    return f" Shown: the largest {shown} of {total} {what}." if shown < total else ""


def heat_maps(run: Run) -> Iterator[Plot]:
    cells = dict(list(run["heat_maps"].groupby(["output", "term"])))
    terms = run["interactions"].sort_values("spread", ascending=False, kind="stable")
    drawn = [(t, cells[key]) for t in terms.itertuples() if (key := (t.output, t.term)) in cells]
    pairs, triples = ([each for each in drawn if bool(each[0].third) == n] for n in (False, True))
    if shown := pairs[:_MOST_PAIRS]:
        cut = _cut(len(shown), len(pairs), "pairs")
        panels = [(term.output, term, own) for term, own in shown]
        note = f"What each pair adds to its features' own curves. {_CELLS}{cut}"
        yield Plot("interactions", "Interactions", _heat_figure(panels, "value", 3), note)
        note = f"Each pair's interaction plus its two features' own curves. {_CELLS}{cut}"
        yield Plot("joint_effects", "Joint effects", _heat_figure(panels, "joint", 3), note)
    for number, (term, own) in enumerate(triples[:_MOST_TRIPLES], start=1):
        panels = [
            (f"{term.third} = {cut['third_label'].iloc[0]}", term, cut)
            for _, cut in own.groupby("slice")
        ]
        note = (
            f"What the three features add to their own curves, in slices. {_CELLS}"
            f"{_cut(_MOST_TRIPLES, len(triples), 'three-way interactions')}"
        )
        title = f"Interaction of {term.first}, {term.second} and {term.third} {term.output}".strip()
        yield Plot(f"three_way_{number}", title, _heat_figure(panels, "value", 3), note)


def _heat_figure(panels: list[tuple[str, tuple, pd.DataFrame]], column: str, most: int) -> Figure:
    """Panels on one colour scale."""
    figure, axes = plot.panels([title for title, _, _ in panels], 2.1, most)
    reach = max(cells[column].abs().max() for _, _, cells in panels) or 1
    for ax, (_, term, cells) in zip(axes, panels, strict=True):
        grid = cells.pivot(index="row", columns="column", values=column).to_numpy()
        image = ax.imshow(
            grid,
            "RdBu_r",
            vmin=-reach,
            vmax=reach,
            origin="lower",
            aspect="auto",
            interpolation="none",
        )
        _label_cells(ax, term, cells)
    figure.colorbar(image, ax=axes, label="score", shrink=min(1, 2.2 / figure.get_figheight()))
    return figure


def _label_cells(ax: Axes, term: tuple, cells: pd.DataFrame) -> None:
    for axis, place, name in ((ax.xaxis, "column", "first"), (ax.yaxis, "row", "second")):
        labels = cells.groupby(place)[f"{name}_label"].first()
        axis.set_ticks(range(len(labels)), [plot.short(label, 12) for label in labels])
        axis.set_label_text(plot.short(getattr(term, name), 26))
    ax.tick_params(length=0, labelsize=6.5)
    ax.tick_params("x", labelrotation=90)
    ax.spines[:].set_visible(False)


def histograms(run: Run) -> Iterator[Plot]:
    features, cut = largest_features(run)
    parts = {
        f: rows for f, rows in run["histograms"].groupby("feature", sort=False) if f in features
    }
    labels = run["histograms"]["label"].unique()
    if not parts or not 2 <= len(labels) <= _MOST_CLASSES:
        return
    palette = plot.colours(labels)
    figure, axes = plot.panels(list(parts), 1.5)
    for ax, rows in zip(axes, parts.values(), strict=True):
        for number, (label, colour) in enumerate(palette.items()):
            bins = rows[rows["label"] == label]
            width = 0.9 * (bins["right"] - bins["left"]) / len(palette)
            at = (bins["right"] + bins["left"]) / 2 + width * (number - (len(palette) - 1) / 2)
            ax.bar(at, bins["rows"], width, color=colour)
        ax.xaxis.set_major_locator(plot.few_ticks(rows["left"]))
    figure.supylabel("rows", size="medium")
    plot.legend(figure, plot.swatches(palette))
    yield Plot("histograms", "Each numeric feature by class", figure, cut.strip())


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
        height = plot.unit(first[None, :] + second[:, None])
        ax.plot_surface(*np.meshgrid(*grids), height, cmap="viridis", vmin=0, vmax=1)
        x_name, y_name = map(plot.short, parts)
        ax.set(title=title, xlabel=x_name, ylabel=y_name, zlim=(0, 1))
        ax.view_init(25, -125)
        ax.set_box_aspect(None, zoom=0.88)
    note = f"Each surface is rescaled to [0, 1]. Higher points to {run.record.data.positive}."
    yield Plot("surfaces", "True and recovered surfaces", figure, note)
