"""Each feature's fitted curve, with its band and the distribution of the data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from shapelab.report import plot, term_tables
from shapelab.report.plot import BLUE, GREY, ORANGE, Plot
from shapelab.report.run import Run

MOST_PANELS = 20
_MOST_LEVELS = 12
_MOST_OUTPUTS = 10
_MOST_TASKS_ACROSS = 6
_MOST_FEATURES_DOWN = 16
# The tallest bar of a distribution takes this share of its panel.
_BAR_HEIGHT = 0.25
_BARS = "0.87"


def largest_features(run: Run) -> tuple[list[str], str]:
    """As many features as stay legible, in their own order, and a note if that is not all."""
    spreads = run["terms"].groupby("feature", sort=False)["spread"].max()
    kept = spreads.nlargest(MOST_PANELS).index
    note = plot.cut_note(len(kept), len(spreads), "whose terms vary most")
    return [name for name in spreads.index if name in kept], note


def curves(run: Run) -> Iterator[Plot]:
    features, cut = largest_features(run)
    if not features or (run["curves"].empty and run["levels"].empty):
        return
    outputs = run["terms"]["output"].unique()
    palette = plot.colours(outputs[:_MOST_OUTPUTS])
    figure, axes = plot.panels(features, 1.7 if run["levels"].empty else 2.0)
    least = np.abs([*run["curves"]["value"], *run["levels"]["value"]]).max() / 100
    for ax, feature in zip(axes, features, strict=True):
        # Otherwise the rounding noise of a flat term would fill its panel and look like a shape.
        ax.update_datalim([(0, -least), (0, least)], updatex=False)
        _draw(ax, run, feature, palette)
        ax.set_title(ax.get_title(), pad=13)
        _write_shape(ax, run, feature)
    figure.supylabel("term of the score", size="medium")
    if run.is_lattice and run.record.data.positive:
        positive = plot.short(run.record.data.positive, 80)
        figure.supxlabel(f"Higher points to {positive}", size="medium")
    if len(outputs) > 1:
        plot.legend(figure, [plot.line(name, color=colour) for name, colour in palette.items()])
    elif run["curves"]["truth"].notna().any():
        true = plot.line("true, scaled to the fitted range", color=ORANGE, linestyle="--")
        plot.legend(figure, [plot.line("fitted", color=BLUE), true])
    note = f"{term_tables.direction(run)} Each panel has its own scale. {_key(run)}{cut}"
    if len(palette) < len(outputs):
        note += f" Shown: {len(palette)} of {len(outputs)} scores."
    yield Plot("curves", "Fitted terms", figure, note)


def universal_curves(run: Run) -> Iterator[Plot]:
    """A row per universal feature and a column per task."""
    universal = run["features"].query("role == 'universal'").sort_values("order", kind="stable")
    universal = universal[universal["feature"].isin(run["terms"]["feature"])]["feature"].unique()
    features = universal[:_MOST_FEATURES_DOWN]
    cut = plot.cut_note(len(features), len(universal), "that entered first")
    n_figures = -(-len(run.tasks) // _MOST_TASKS_ACROSS) if len(features) else 0
    for number in range(n_figures):
        tasks = np.array_split(np.array(run.tasks, object), n_figures)[number]
        figure = plot.canvas(0.5 + 1.2 * len(features), min(plot.WIDTH, 1 + 2.2 * len(tasks)))
        grid = figure.subplots(len(features), len(tasks), squeeze=False, sharey="col")
        narrow = len(tasks) > 3
        for axes, task in zip(grid.T, tasks, strict=True):
            own = run.of_task(task)
            axes[0].set_title(plot.wrapped(task, 90 // max(len(tasks), 2)), pad=14)
            for ax, feature in zip(axes, features, strict=True):
                _draw(ax, own, feature, plot.colours(own["terms"]["output"].unique()), narrow)
                _write_shape(ax, own, feature, 24)
                ax.tick_params(labelsize=6.5)
        for axes, feature in zip(grid, features, strict=True):
            axes[0].set_ylabel(plot.wrapped(feature, 18))
        note = f"{term_tables.direction(run)} A task's panels share one scale. {_key(run)}{cut}"
        name = f"universal_curves_{number + 1}" if number else "universal_curves"
        yield Plot(name, "Universal features across the tasks", figure, note)


def _key(run: Run) -> str:
    sentences = ["Grey bars count the rows, and dots on a curve mark its knots."]
    if run["curves"]["low"].notna().any() or run["levels"]["low"].notna().any():
        draws = run.settings.evaluation.bootstrap
        sentences.append(f"Bands and upright lines hold the middle 95% of {draws} bootstrap fits.")
    if not run["interactions"].empty:
        sentences.append("A curve includes the mean effect of its feature's interactions.")
    if (run["levels"].groupby(["task", "output", "feature"]).size() > _MOST_LEVELS).any():
        sentences.append(f"A panel shows at most {_MOST_LEVELS} levels, the commonest.")
    return " ".join(sentences)


def _of(run: Run, table: str, feature: str) -> pd.DataFrame:
    return run[table][run[table]["feature"] == feature]


def _write_shape(ax: Axes, run: Run, feature: str, most: int = 32) -> None:
    shapes = _of(run, "terms", feature)["shape"].unique()
    text = plot.short(shapes[0], most) if len(shapes) == 1 else ""
    ax.text(0.5, 1.03, text, transform=ax.transAxes, ha="center", color=GREY, size=7)


def _draw(ax: Axes, run: Run, feature: str, palette: dict[str, str], narrow: bool = False) -> None:
    curve, levels = _of(run, "curves", feature), _of(run, "levels", feature)
    bins = _of(run, "histograms", feature).groupby(["left", "right"], as_index=False)["rows"].sum()
    places, step = _place_levels(levels, bins)
    ax.axhline(0, color="0.85", linewidth=0.8)

    counts = np.array([*bins["rows"], *places["rows"]])
    ax.bar(
        [*(bins["left"] + bins["right"]) / 2, *places["x"]],
        _BAR_HEIGHT * counts / counts.max(initial=1),
        [*(bins["right"] - bins["left"]), *[0.6 * step] * len(places)],
        transform=ax.get_xaxis_transform(),
        color=_BARS,
        zorder=0,
    )
    levels = levels.merge(places[["kind", "level", "x"]])
    for number, (output, colour) in enumerate(palette.items()):
        _draw_curve(ax, curve[curve["output"] == output], colour)
        points = levels[levels["output"] == output]
        at = points["x"] + 0.6 * step * ((number + 0.5) / len(palette) - 0.5)
        ax.vlines(at, points["low"], points["high"], color=colour, linewidth=1)
        ax.plot(at, points["value"], "D", color=colour, ms=3)
    _label_axis(ax, bins, places, step, narrow)


def _place_levels(levels: pd.DataFrame, bins: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """Levels, codes and the blank, each with an `x` to the right of any curve; and their step."""
    places = levels.groupby(["kind", "level"], sort=False, as_index=False)["rows"].max()
    places = places.loc[places["rows"].nlargest(_MOST_LEVELS).index.sort_values()]
    start, step = 0.0, 1.0
    if not bins.empty:
        start = bins["right"].max()
        step = (start - bins["left"].min()) / 6
    return places.assign(x=start + step * np.arange(1, len(places) + 1)), step


def _draw_curve(ax: Axes, curve: pd.DataFrame, colour: str) -> None:
    if curve["low"].notna().any():
        ax.fill_between(curve["x"], curve["low"], curve["high"], color=colour, alpha=0.2, lw=0)
    ax.plot(curve["x"], curve["value"], color=colour)
    knots = curve[curve["knot"] == 1]
    ax.plot(knots["x"], knots["value"], "o", color=colour, ms=2.8 if len(knots) <= 16 else 1.8)
    if curve["truth"].notna().any():
        truth = plot.unit(curve["truth"]) * np.ptp(curve["value"]) + curve["value"].min()
        ax.plot(curve["x"], truth, "--", color=ORANGE)


def _label_axis(
    ax: Axes, bins: pd.DataFrame, places: pd.DataFrame, step: float, narrow: bool
) -> None:
    ticks: list[float] = []
    if not bins.empty:
        low, high = bins["left"].min(), bins["right"].max()
        ticks = [x for x in plot.few_ticks([low, high]).tick_values(low, high) if low <= x <= high]
        if narrow and sum(len(plot.number(x)) + 1 for x in ticks) > 11:
            ticks = ticks[:: len(ticks) - 1 or 1]
        if not places.empty:
            ax.axvline(high + step / 2, color=GREY, linewidth=0.5, linestyle=":")
    names = (
        places["level"].mask(places["kind"] == "blank", "(blank)").map(lambda n: plot.short(n, 14))
    )
    ax.set_xticks([*ticks, *places["x"]], [*map(plot.number, ticks), *names])
    if ticks or len(names) * max(map(len, names), default=0) > 20:
        for label in ax.get_xticklabels()[len(ticks) :]:
            label.set(rotation=90, size=7)
