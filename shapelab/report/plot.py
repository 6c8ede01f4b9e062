"""A figure of results, and the style and parts that all figures share."""

import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from shapelab.report.table import one_line

WIDTH = 7.0  # Inches: the text width of a two-column paper.
HATCH = "////"
MOST_ROWS = 30
# Okabe and Ito's colours, which stay distinct with colour blindness, then three of Paul Tol's.
BLUE, ORANGE, GREY = "#0072B2", "#E69F00", "#777777"
_COLOURS = [
    *(BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"),
    *("#332288", "#999933", "#882255"),
]
_STYLE = {
    "text.parse_math": False,  # A name such as $x$ is text.
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.0,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
}
_NO_STAMPS = {"png": {"Software": None}, "pdf": {"CreationDate": None}}


@dataclass
class Plot:
    name: str
    title: str
    figure: Figure
    note: str = ""

    def render(self) -> dict[str, bytes]:
        """The files' contents, by ending."""
        files = {}
        for ending, metadata in _NO_STAMPS.items():
            self.figure.savefig(buffer := BytesIO(), format=ending, metadata=metadata)
            # The layout is the slow part, and the first one suits both formats.
            self.figure.set_layout_engine("none")
            files[ending] = buffer.getvalue()
        return files


@contextmanager
def paper_style() -> Iterator[None]:
    """Build and render figures in here. A user's matplotlibrc has no effect on them."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def canvas(height: float, width: float = WIDTH) -> Figure:
    return Figure((width, height), layout="constrained")


def panels(
    titles: Sequence[str], height: float = 1.7, most: int = 4, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A titled panel per name, in rows of at most `most` that are as even as can be."""
    n_rows = math.ceil(len(titles) / most)
    n_columns = math.ceil(len(titles) / n_rows)
    figure = canvas(n_rows * height + 0.5, WIDTH if n_columns > 1 else 4.5)
    axes = list(figure.subplots(n_rows, n_columns, squeeze=False, **shared).flat)
    for ax, title in zip(axes, titles, strict=False):
        ax.set_title(wrapped(title, 76 // max(n_columns, 2)))
    for ax in axes[len(titles) :]:
        ax.remove()
    return figure, axes[: len(titles)]


def short(name: object, most: int = 36) -> str:
    """Cut from the middle, since long names tend to differ at their ends."""
    text = one_line(name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def wrapped(name: object, width: int) -> str:
    return textwrap.fill(short(name, 2 * width), width)


def colours(names: Iterable[str]) -> dict[str, Any]:
    distinct = list(dict.fromkeys(names))
    many = colormaps["turbo"](np.linspace(0, 1, len(distinct)))
    return dict(zip(distinct, _COLOURS if len(distinct) <= len(_COLOURS) else many, strict=False))


def swatches(palette: dict[str, Any]) -> list[tuple[str, Artist]]:
    return [(name, Patch(facecolor=colour)) for name, colour in palette.items()]


def hatched(label: str) -> tuple[str, Artist]:
    return label, Patch(facecolor="white", edgecolor="black", hatch=HATCH, linewidth=0.5)


def line(label: str, **style: Any) -> tuple[str, Artist]:
    return label, Line2D([], [], **style)


def legend(figure: Figure, entries: Sequence[tuple[str, Artist]]) -> None:
    labels = [short(label) for label, _ in entries]
    fit = max(int(figure.get_figwidth() / (0.35 + 0.068 * max(map(len, labels)))), 1)
    figure.set_figheight(figure.get_figheight() + 0.17 * ((len(labels) - 1) // fit))
    # Labels are set afterwards, as matplotlib can drop one that starts with an underscore.
    handles, blanks = [handle for _, handle in entries], ["-"] * len(entries)
    box = figure.legend(handles, blanks, loc="outside upper center", ncols=fit)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(label)


def name_rows(ax: Axes, names: Iterable[object]) -> None:
    """Label positions 0, 1, ... from the top down."""
    labels = [short(name) for name in names]
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.4, -0.6)


def dots(ax: Axes, at: Any, middle: Any, low: Any, high: Any, colour: Any = BLUE) -> None:
    """A dot with a horizontal interval for each position."""
    ax.hlines(at, low, high, color=colour)
    ax.plot(middle, at, "o", color=colour)
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.grid(axis="x", color="0.92")


def parameter_axis(ax: Axes, points: pd.DataFrame, parameters: list[str]) -> pd.Series:
    """Label the x axis with a parameter that tells the points apart, and return its values."""
    for name in parameters:
        x = pd.to_numeric(points[name], errors="coerce")
        if x.notna().all() and x.is_unique:
            ax.set_xlabel(short(name))
            if x.min() > 0 and x.max() / x.min() >= 15:
                ax.set_xscale("log")
                steps = (1,) if x.max() / x.min() > 100 else (1, 2, 5)
                ax.xaxis.set_major_locator(LogLocator(subs=steps, numticks=7))
                # The default labels are mathtext, which is switched off.
                ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
                ax.xaxis.set_minor_formatter(NullFormatter())
            return x
    ax.set_xlabel("point (see the table)")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return pd.Series(range(1, len(points) + 1), index=points.index)


def few_ticks(x: Any) -> MaxNLocator:
    return MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], integer=np.ptp(x) >= 2)


def heatmap(values: pd.DataFrame, label: str, least: float = 0) -> tuple[Figure, Axes]:
    """Values from `least` to 1, written in their cells where there is room."""
    n_rows, n_columns = values.shape
    cell = 0.42 if n_columns <= 11 else 0.14
    left, below = (0.07 * max(len(short(name)) for name in names) for names in values.axes)
    tall = 0.24 if n_rows <= 20 else 0.14
    figure = canvas(max(n_rows * tall, 1.3) + below + 0.4, max(n_columns * cell, 1.3) + left + 1.2)
    ax = figure.subplots()
    shades = colormaps["RdBu_r" if least < 0 else "Blues"].with_extremes(bad="0.85")
    cells = values.to_numpy(float)
    image = ax.imshow(cells, shades, vmin=least, vmax=1, aspect="auto", interpolation="none")
    figure.colorbar(image, label=label, shrink=min(1, 2.5 / (n_rows * tall)))
    ax.set_yticks(range(n_rows), map(short, values.index))
    ax.set_xticks(range(n_columns), map(short, values.columns), rotation=90 if below > cell else 0)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(cells):
        if n_columns <= 11 and np.isfinite(value):
            ink = "white" if abs(value) > 0.6 else "black"
            ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=ink, size=7)
    return figure, ax


def cut_note(shown: int, total: int, rule: str) -> str:
    return f" Shown: the {shown} of {total} features {rule}." if shown < total else ""


def unit(values: Any) -> Any:
    """The values, rescaled to run from 0 to 1."""
    return (values - values.min()) / (np.ptp(values) or 1)


def number(value: float) -> str:
    """A short tick label, as in 0.5, 2500 or 120k."""
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1e3 * size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
